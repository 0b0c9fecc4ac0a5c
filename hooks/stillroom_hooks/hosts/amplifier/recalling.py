"""The briefing and interject modules, on the few events whose injections Amplifier delivers."""

from collections.abc import Mapping
from typing import Any

from stillroom_events.wire.amplifier_messages import OWN_TOOL, spoken, typed
from stillroom_hooks.actions.briefing import briefing
from stillroom_hooks.actions.fixes import remedy
from stillroom_hooks.actions.interject import before_tool, interject, note_compaction, on_completion
from stillroom_hooks.hosts.amplifier.link import Event, Link
from stillroom_hooks.hosts.amplifier.messages import tool_use
from stillroom_hooks.session import Session

# The briefing comes first, so that no reminder repeats it.
BRIEFING_PRIORITY, INTERJECT_PRIORITY = 15, 20
COMPACTIONS = ("context:compaction", "context:post_compact")


async def mount_briefing(coordinator: Any, config: Mapping[str, Any] | None = None) -> None:
    link = Link.of(coordinator, "briefing", config)
    due = True

    async def brief(event: Event) -> str:
        nonlocal due
        if link.agent_id or not due:
            return ""
        due = False
        return await link.ask(briefing)

    async def compacted(event: Event) -> None:
        nonlocal due
        due = True

    link.on("briefing", "prompt:submit", brief, priority=BRIEFING_PRIORITY)
    for event in COMPACTIONS:
        link.on("briefing", event, compacted, priority=BRIEFING_PRIORITY)


class Interjecting:
    """A child has a context of its own: a reminder spent there would never reach the main one."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._reply = ""

    async def prompt(self, event: Event) -> str:
        if self._link.agent_id:
            return ""
        reply, self._reply = self._reply, ""

        def remind(session: Session) -> str:
            on_prompt = interject(session, "prompt_submit", typed(str(event.get("prompt") or "")))
            # The host discards an injection at the end of a turn, so that one comes now.
            on_reply = on_completion(session, reply, forced=False) if reply else ""
            return "\n".join(filter(None, (on_prompt, on_reply)))

        return await self._link.ask(remind)

    async def tool(self, event: Event) -> str:
        agent_id, name = self._link.agent_id, event.get("tool_name")
        if name == OWN_TOOL:
            return ""

        def remind(session: Session) -> str:
            fix = remedy(session, tool_use(event), agent_id) if name == "bash" else ""
            return fix or ("" if agent_id else before_tool(session, event.get("tool_input")))

        return await self._link.ask(remind)

    async def turn_end(self, event: Event) -> None:
        replies = [message for message in await self._link.messages() if message.get("role") == "assistant"]
        self._reply = spoken(replies[-1]) if replies else ""

    async def compacted(self, event: Event) -> None:
        if not self._link.agent_id:
            await self._link.ask(note_compaction)


async def mount_interject(coordinator: Any, config: Mapping[str, Any] | None = None) -> None:
    link = Link.of(coordinator, "interject", config)
    interjecting = Interjecting(link)
    for event, handler in (
        ("prompt:submit", interjecting.prompt),
        ("tool:post", interjecting.tool),
        ("orchestrator:complete", interjecting.turn_end),
        *((name, interjecting.compacted) for name in COMPACTIONS),
    ):
        link.on("interject", event, handler, priority=INTERJECT_PRIORITY)
