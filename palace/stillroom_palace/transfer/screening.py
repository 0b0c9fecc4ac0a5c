"""Keeping out the tool calls that touch an excluded path, and their results, whichever session made them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from stillroom_events.exclusion import Exclusion, calls
from stillroom_palace.model.entries import Content, Kind, Origin, Skip

EXCLUDED = Skip("excluded")
_MOST_OPEN_CALLS = 1000


class Screen:
    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self.patterns = patterns
        self._exclusion = Exclusion(patterns)
        self._state: dict[str, Any] = {}
        self._allowed: dict[str, str] = {}

    def follow(self, state: dict[str, Any]) -> None:
        """Keep the refused calls in a cursor's state, since a result may come with a later read."""
        self._state = state

    def passed(self, item: Content | Skip, origin: Origin) -> Content | Skip:
        if not self._exclusion or isinstance(item, Skip) or item.role != "tool":
            return item
        # The output of a user's own command has no id, and follows it.
        call_id, cwd = item.call_id or "", origin.cwd or origin.project or "/"
        refused: list[str] = self._state.setdefault("excluded_calls", [])
        if item.is_result:
            call = self._allowed.pop(call_id, item.target or "")
            if call_id in refused:
                return EXCLUDED
            if item.kind not in (Kind.OUTPUT, Kind.ERROR):
                return item
            output = calls.without_excluded(self._exclusion, item.text, call, cwd)
            return replace(item, text=output) if output or not item.text else EXCLUDED
        if call_id in refused:
            refused.remove(call_id)
        if not self._touches(item, cwd):
            self._allowed[call_id] = item.text if item.kind is Kind.CALL else ""
            return item
        refused[:] = [*refused[-_MOST_OPEN_CALLS:], call_id]
        # The reader's note of an open call holds its command, and is saved with the cursor.
        self._state.get("calls", {}).pop(call_id, None)
        return EXCLUDED

    def _touches(self, call: Content, cwd: str) -> bool:
        if call.kind is Kind.EDIT:
            paths = [call.target] if call.target else []
            paths += calls.patched_files(call.text)
            return any(calls.touches(self._exclusion, f"path: {path}", path, cwd) for path in paths)
        return call.kind is Kind.CALL and calls.touches(self._exclusion, call.text, call.target or "", cwd)
