"""The project-context module: the coordination files at the start, and the curator at the end."""

import asyncio
import time
from collections.abc import Mapping
from typing import Any

from stillroom_events import deadlines
from stillroom_events.wire import channel
from stillroom_hooks.actions import curator
from stillroom_hooks.actions.coordination import project_context
from stillroom_hooks.hosts.amplifier.link import Event, Link
from stillroom_hooks.hosts.amplifier.recalling import BRIEFING_PRIORITY, COMPACTIONS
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
        if not await link.ask(_curator_is_due):
            return
        spawn = link.coordinator.get_capability("session.spawn")
        agents = link.coordinator.config.get("agents") or {}
        if spawn is None or CURATOR not in agents:
            # The session stays on the curator's list.
            reason = "no_curator" if spawn else "no_spawn"
            await link.ask(lambda session: curator.note_skipped(session, reason))
            return
        await link.ask(curator.note_delegated)
        curating = spawn(
            agent_name=CURATOR,
            instruction=curator.INSTRUCTION,
            parent_session=link.coordinator.session,
            agent_configs=agents,
        )
        await asyncio.wait_for(curating, _CURATOR_S)


def _curator_is_due(session: Session) -> bool:
    if not curator.is_wanted(session):
        return False
    # The session's last words are still on the queue.
    deadline = time.monotonic() + _FILING_S
    while _pending_jobs(session) and time.monotonic() < deadline:
        time.sleep(0.05)
    return curator.is_due(session)


def _pending_jobs(session: Session) -> int:
    status = channel.call(
        session.home, "status", {}, settings={}, start_s=deadlines.COLD_START_S, silence_s=deadlines.ANSWER_S
    )
    return int(status["queue"]["pending"])


async def mount(coordinator: Any, config: Mapping[str, Any] | None = None) -> None:
    link = Link.of(coordinator, HOOK, config)
    coordinating = Coordinating(link)
    link.on(HOOK, "prompt:submit", coordinating.prompt, priority=BRIEFING_PRIORITY)
    link.on(HOOK, "session:end", coordinating.end, priority=_END_PRIORITY)
    for event in COMPACTIONS:
        link.on(HOOK, event, coordinating.compacted, priority=BRIEFING_PRIORITY)
