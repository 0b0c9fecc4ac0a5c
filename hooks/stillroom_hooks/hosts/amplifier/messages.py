"""Amplifier's messages and tool results as happenings."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from stillroom_events.wire.amplifier_messages import Message, outcome, spoken, typed
from stillroom_events.wire.captures import Happening, said, used_tool


class Reader:
    """Follows a session's messages, which have no ids, and returns each new one once."""

    def __init__(self) -> None:
        self._count = 0
        self._last: Message | None = None
        self._started = False
        self._prompt = ""
        self._turn = ""

    def at_prompt(self, messages: Sequence[Message], prompt: str) -> list[Happening]:
        """The prompt is taken from the context, as a transcript has it: other hooks may rewrite the event's."""
        # What precedes the first prompt was resumed or inherited: filed before, or kept out on purpose.
        left_over = self.read(messages) if self._started and self._place(messages) == self._count else []
        self._move_past(messages)
        self._started, self._prompt = True, typed(prompt)
        # Not a count, which would begin again when the session is resumed.
        self._turn = os.urandom(8).hex()
        return left_over

    def read(self, messages: Sequence[Message]) -> list[Happening]:
        if not self._started:
            return []
        happenings = []
        for message in messages[self._place(messages) :]:
            if not (text := spoken(message)):
                continue
            if self._prompt and message["role"] != "user":
                # The history was rewritten before the prompt was seen in it.
                happenings.append(said("user", self._prompt, self._turn))
            self._prompt = ""
            happenings.append(said(message["role"], text, self._turn))
        self._move_past(messages)
        return happenings

    def _move_past(self, messages: Sequence[Message]) -> None:
        self._count, self._last = len(messages), messages[-1] if messages else None

    def _place(self, messages: Sequence[Message]) -> int:
        if self._last is None or (len(messages) >= self._count and messages[self._count - 1] == self._last):
            return self._count
        # The history was rewritten. Only what follows the latest prompt is sure not to be a summary.
        prompts = (n for n, message in enumerate(messages, 1) if message.get("role") == "user")
        return max(prompts, default=len(messages))


def tool_use(event: Mapping[str, Any]) -> Happening:
    """Describe a `tool:post` event, or the `tool:error` of a tool that raised."""
    name, result = str(event.get("tool_name") or "tool"), event.get("result", {"success": False})
    if not isinstance(result, dict):
        result = {"output": result}
    output, failed = outcome(name, result, event.get("error"))
    call_id = str(event.get("tool_call_id") or "")
    return used_tool(call_id, name, event.get("tool_input"), output, failed=failed)
