"""The project-context module: the coordination files at the start, and the curator at the end."""

import asyncio
import time
from collections.abc import Mapping
from typing import Any

from stillroom_events import channel, log
from stillroom_hooks.amplifier.link import Event, Link
from stillroom_hooks.amplifier.recalling import BRIEFING_PRIORITY, COMPACTIONS
from stillroom_hooks.briefing import ANSWER_S, COLD_START_S
from stillroom_hooks.capture import may_capture
from stillroom_hooks.coordination import project_context
from stillroom_hooks.session import Session

HOOK = "coordination"
CURATOR = "palace:curator"
# After the capture of the session's end.
_END_PRIORITY = 90
_FILING_S = 5.0
_CURATOR_S = 180.0


class Coordinating:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._due = True
        self._began = False

    async def prompt(self, event: Event) -> str:
        self._began = True
        # A briefing holds the files already.
        if self._link.agent_id or "briefing" in self._link.hooks or not self._due:
            return ""
        self._due = False
        return await self._link.ask(project_context)

    async def compacted(self, event: Event) -> None:
        self._due = True

    async def end(self, event: Event) -> None:
        link, began, self._began = self._link, self._began, False
        if link.agent_id or not began:
            return
        await link.flush()
        if not await link.ask(_wants_curator):
            return
        spawn = link.coordinator.get_capability("session.spawn")
        agents = link.coordinator.config.get("agents") or {}
        if spawn is None or CURATOR not in agents:
            reason = "no_curator" if spawn else "no_spawn"
            await link.ask(lambda session: _emit(session, "curator_skipped", ok=False, reason=reason))
            return
        instruction = await link.ask(_hand_over)
        curating = spawn(
            agent_name=CURATOR,
            instruction=instruction,
            parent_session=link.coordinator.session,
            agent_configs=agents,
        )
        await asyncio.wait_for(curating, _CURATOR_S)


def _wants_curator(session: Session) -> bool:
    return session.config.flag("curator_delegated", False) and may_capture(session)


def _hand_over(session: Session) -> str:
    """Let the worker file the session's last words, and return the curator's instruction."""
    deadline = time.monotonic() + _FILING_S
    while _pending_jobs(session) and time.monotonic() < deadline:
        time.sleep(0.05)
    instruction = f"Session {session.id} has ended. Curate it, and then clear it from the sessions awaiting you."
    _emit(session, "curator_delegated", prompt_preview=log.preview(instruction))
    return instruction


def _pending_jobs(session: Session) -> int:
    status = channel.call(session.home, "status", {}, settings={}, start_s=COLD_START_S, silence_s=ANSWER_S)
    return int(status["queue"]["pending"])


def _emit(session: Session, event: str, *, ok: bool = True, **data: Any) -> None:
    if session.config.emits(HOOK):
        log.append(session.home, log.record(HOOK, event, session.id, ok, None, data))


async def mount(coordinator: Any, config: Mapping[str, Any] | None = None) -> None:
    link = Link.of(coordinator, HOOK, config)
    coordinating = Coordinating(link)
    link.on(HOOK, "prompt:submit", coordinating.prompt, priority=BRIEFING_PRIORITY)
    link.on(HOOK, "session:end", coordinating.end, priority=_END_PRIORITY)
    for event in COMPACTIONS:
        link.on(HOOK, event, coordinating.compacted, priority=BRIEFING_PRIORITY)
