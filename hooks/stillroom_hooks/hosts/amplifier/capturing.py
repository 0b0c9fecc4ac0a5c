"""The capture module. Its handlers only take note; masking and queueing happen in the background."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from stillroom_events.hosts import OWN_AGENTS
from stillroom_events.wire.amplifier_messages import is_own_agent
from stillroom_events.wire.captures import Happening
from stillroom_hooks.actions.capture import capture, may_capture
from stillroom_hooks.hosts.amplifier.link import Event, Link
from stillroom_hooks.hosts.amplifier.messages import Reader, tool_use
from stillroom_hooks.session import Session

HOOK = "capture"
# After the reminders, so that the worker is not busy filing the very prompt that it is asked about.
PRIORITY = 80


class Capturing:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._reader = Reader()
        self._open = False
        # Applications name a child after its agent, and may also say so when it starts.
        self._restates = is_own_agent(link.own_id)

    async def start(self, event: Event) -> None:
        self._restates |= (event.get("metadata") or {}).get("agent_name") in OWN_AGENTS

    async def prompt(self, event: Event) -> None:
        if not self._open and not self._link.agent_id:
            self._link.later(HOOK, lambda session: may_capture(session, starting=True))
        self._open = True
        self._file(self._reader.at_prompt(await self._link.messages(), str(event.get("prompt") or "")))

    async def tool(self, event: Event) -> None:
        self._file(self._reader.read(await self._link.messages()), event)

    async def catch_up(self, event: Event) -> None:
        self._file(self._reader.read(await self._link.messages()))

    async def end(self, event: Event) -> None:
        # The host also ends sessions that never began, and the end of a child is not its parent's.
        if self._open:
            self._open = False
            self._file(self._reader.read(await self._link.messages()), ended=not self._link.agent_id)
        await self._link.flush()

    def _file(self, said: list[Happening], used: Event | None = None, *, ended: bool = False) -> None:
        def enqueue(session: Session) -> None:
            happenings = [*said, tool_use(used)] if used else said
            capture(session, happenings, agent_id=self._link.agent_id, ended=ended)

        if (said or used or ended) and not self._restates:
            self._link.later(HOOK, enqueue)


async def mount(coordinator: Any, config: Mapping[str, Any] | None = None) -> Callable[[], Awaitable[None]]:
    link = Link.of(coordinator, HOOK, config)
    capturing = Capturing(link)
    for event, handler in (
        ("session:start", capturing.start),
        ("prompt:submit", capturing.prompt),
        ("provider:request", capturing.catch_up),
        ("tool:post", capturing.tool),
        ("tool:error", capturing.tool),
        ("orchestrator:complete", capturing.catch_up),
        ("session:end", capturing.end),
    ):
        link.on(HOOK, event, handler, priority=PRIORITY)

    async def cleanup() -> None:
        await capturing.end({})

    return cleanup
