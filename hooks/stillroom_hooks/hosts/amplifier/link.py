"""What the modules of one Amplifier session share, and the one way that their handlers run."""

import asyncio
import logging
import os
import shlex
import sysconfig
import time
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from amplifier_core import HookResult

from stillroom_events import deadlines
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home
from stillroom_events.wire.amplifier_messages import OWN_TOOL, Message
from stillroom_hooks.hosts.amplifier.options import as_settings
from stillroom_hooks.session import Session, log_failure

T = TypeVar("T")
Event = Mapping[str, Any]
Handler = Callable[[Event], Awaitable[str | None]]

HOST = "amplifier"
_CAPABILITY = "stillroom.link"
_FLUSH_S = 30.0
# Masking competes for the interpreter's lock, so it waits until the host is likely to be awaiting its model.
_HEAD_START_S = 0.015
# Between two injections that the host joins.
_JOINT = 2
# A child names only its parent, which may be a child too.
_running: WeakValueDictionary[str, "Link"] = WeakValueDictionary()


class Link:
    """One Amplifier session's tie to the palace. Making one touches neither disk nor worker."""

    def __init__(self, coordinator: Any) -> None:
        self.coordinator = coordinator
        self.own_id: str = coordinator.session_id
        parent_id = coordinator.parent_id
        parent = _running.get(parent_id) if parent_id else None
        # A child's work belongs to the session that the user began.
        self.session_id: str = parent.session_id if parent else parent_id or self.own_id
        self.agent_id = self.own_id if parent_id else None
        self._parent: Link | None = parent
        self.settings: dict[str, Any] = {}
        self.hooks: set[str] = set()
        self._injected: tuple[object, int] = (None, 0)
        # One thread keeps captures in order. It starts with the first, and Python waits for it at exit.
        self._background = ThreadPoolExecutor(1, "stillroom")
        self._latest: asyncio.Future[None] | None = None

    @classmethod
    def of(cls, coordinator: Any, hook: str, config: Mapping[str, Any] | None) -> "Link":
        """Return the session's link, with one more module's settings. They hold for all the modules."""
        link = coordinator.get_capability(_CAPABILITY)
        if not isinstance(link, cls) or link.own_id != coordinator.session_id:
            link = cls(coordinator)
            coordinator.register_capability(_CAPABILITY, link)
        link.hooks.add(hook)
        link.settings.update(as_settings(hook, config or {}))
        return link

    @property
    def project(self) -> str:
        # Read late: an application may name the folder after mounting.
        named = self.coordinator.get_capability("session.working_dir")
        return os.path.abspath(named or (self._parent.project if self._parent else os.getcwd()))

    async def messages(self) -> list[Message]:
        context = self.coordinator.get("context")
        return list(await context.get_messages()) if context else []

    def on(self, hook: str, event: str, handler: Handler, *, priority: int) -> None:
        """Register a handler, which returns the text to inject, if any."""

        async def handle(name: str, data: Event) -> HookResult:
            _running[self.own_id] = self
            try:
                text = _without_the_command(await handler(data) or "")
                if text and self._fits(hook, text, data):
                    return HookResult(
                        action="inject_context",
                        context_injection=text,
                        # Quotations must not gain the standing of the system prompt.
                        context_injection_role="user",
                        # A stored one would land between a call and its result, which providers reject.
                        ephemeral=name == "tool:post",
                    )
            except Exception as error:  # noqa: BLE001 - a hook never harms a session
                self._background.submit(self._report, hook, error)
            return HookResult(action="continue")

        self.coordinator.hooks.register(event, handle, priority=priority, name=f"stillroom-{hook}-{event}")

    async def ask(self, question: Callable[[Session], T]) -> T:
        """Run shared hook logic, which blocks, off the event loop."""
        project = self.project
        answer = asyncio.to_thread(lambda: question(self._session(project)))
        return await asyncio.wait_for(answer, deadlines.HOOK_S)

    def later(self, hook: str, work: Callable[[Session], object]) -> None:
        """Run shared hook logic in the background, in the order given."""
        project, due = self.project, time.monotonic() + _HEAD_START_S

        def run() -> None:
            time.sleep(max(0.0, due - time.monotonic()))
            try:
                work(self._session(project))
            except Exception as error:  # noqa: BLE001 - nobody is waiting to be told
                self._report(hook, error)

        self._latest = asyncio.get_running_loop().run_in_executor(self._background, run)

    async def flush(self) -> None:
        if self._latest:
            await asyncio.wait([self._latest], timeout=_FLUSH_S)

    def _session(self, project: str) -> Session:
        return Session(Home(), HOST, self.session_id, project, self.settings)

    def _fits(self, hook: str, text: str, data: Event) -> bool:
        """Exceeding the host's limit would fail the turn. One event's injections count together."""
        limit, (event, used) = self.coordinator.injection_size_limit, self._injected
        size = len(text.encode(errors="replace")) + (used if event == data.get("timestamp") else 0)
        if limit is not None and size > limit:
            self.later(hook, lambda session: session.skipped(hook, "injection_size_limit", limit=limit))
            return False
        self._injected = (data.get("timestamp"), size + _JOINT)
        return True

    def _report(self, hook: str, error: Exception) -> None:
        # Other exceptions may quote the event, which is not masked yet.
        readable = isinstance(error, StillroomError | OSError)
        detail = (readable and str(error)) or type(error).__name__
        logging.getLogger("stillroom").warning("Stillroom's %s hook failed: %s", hook, detail)
        log_failure(Home(), hook, self.session_id, detail, self.settings)


def _without_the_command(text: str) -> str:
    """A bundle puts no `stillroom` on the PATH. Only our own advice is reworded, and never a quotation."""
    if text.startswith("Stillroom warning: "):
        command = shlex.quote(os.path.join(sysconfig.get_path("scripts"), "stillroom"))
        return text.replace("`stillroom ", f"`{command} ")
    return text.replace("`stillroom get ID` shows more.\n", f"The `{OWN_TOOL}` tool's `get` shows more.\n")
