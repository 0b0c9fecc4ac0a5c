"""OpenCode: the payloads that our plugin, `stillroom/hosts/opencode_plugin.js`, makes for both its versions.

They name no transcript. Its one database holds every project, and would be read whole at each turn.
"""

from __future__ import annotations

from stillroom_events.wire.captures import said, used_tool
from stillroom_events.wire.opencode_messages import is_headless, outcome, prompt_text, tool_name
from stillroom_hooks import hosts
from stillroom_hooks.hosts import Event, Host, required, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stillroom_hooks.hosts import Payload


def _read(name: str, payload: Payload) -> Event:
    own_id, parent_id = required(payload, "session_id"), text(payload, "parent_id")
    event = Event(
        session_id=parent_id or own_id,
        agent_id=own_id if parent_id else None,
        project=required(payload, "directory"),
        source=text(payload, "source"),
        heard=name != "reply" and payload.get("heard") is not False,
        headless=is_headless(payload.get("permission")),
    )
    if name == "prompt":
        event.happening = said("user", prompt_text(text(payload, "text")), text(payload, "id"))
    elif name == "reply":
        event.happening = said("assistant", text(payload, "text"), text(payload, "id"))
    elif name == "tool" and isinstance(state := payload.get("state"), dict):
        tool, arguments = text(payload, "tool"), state.get("input")
        output, failed = outcome(tool, state)
        event.happening = used_tool(
            text(payload, "id"), tool_name(tool, arguments), arguments, output, failed=failed
        )
        # An error is a command that was refused or interrupted. One that fails has an exit code.
        event.is_command = tool in ("bash", "shell") and state.get("status") != "error"
    return event


HOST = Host(
    name="opencode",
    events={
        "start": hosts.START,
        "prompt": hosts.PROMPT,
        "tool": hosts.AFTER_TOOL,
        "reply": hosts.STOP,
        "end": hosts.END,
    },
    read=_read,
    reply=lambda name, context, notice: {"context": context, "notice": notice},
)
