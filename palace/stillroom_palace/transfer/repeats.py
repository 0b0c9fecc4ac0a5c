"""The values that each session has had masked. They are held in memory alone, and learnt again from transcripts."""

from collections import OrderedDict
from contextlib import closing
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from stillroom_events.masking.repeats import without
from stillroom_palace.model.entries import Content, Kind, Origin, masked
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.transfer.reading.base import Record, Source

_MOST_SESSIONS, _MOST_VALUES = 500, 1000


class Repeats:
    def __init__(self) -> None:
        # By session, each value and when it first came.
        self._values: OrderedDict[str, dict[str, float]] = OrderedDict()
        self._followed: set[Path] = set()

    def catch_up(self, path: Path, source: Source, offset: int) -> None:
        """Learn from the part of a transcript that an earlier worker has filed."""
        if offset and source.is_history and path not in self._followed:
            cursor = Cursor()
            with closing(source.read(path, cursor)) as items:
                for item in takewhile(lambda _: cursor.offset <= offset, items):
                    self.learn(item)
        self._followed.add(path)

    def learn(self, record: object) -> None:
        if not isinstance(record, Record) or not (session := record.origin.session_id):
            return
        found: set[str] = set()
        for content in record.contents:
            if isinstance(content, Content) and content.kind not in (Kind.FILE, Kind.NOTE):
                found.update(content.secrets)
                masked(content.text, content.speaker, found)
        if not found:
            return
        known = self._values.setdefault(session, {})
        self._values.move_to_end(session)
        for value in sorted(found)[: max(0, _MOST_VALUES - len(known))]:
            known[value] = min(record.origin.authored_at, known.get(value, record.origin.authored_at))
        if len(self._values) > _MOST_SESSIONS:
            self._values.popitem(last=False)
            self._followed.clear()

    def hidden(self, content: Content, origin: Origin) -> Content:
        """Only what came earlier counts, so that reading a transcript again gives the same text."""
        known = self._values.get(origin.session_id or "", {})
        if not (values := [value for value, since in known.items() if since <= origin.authored_at]):
            return content
        return replace(
            content,
            text=without(masked(content.text, content.speaker), values),
            target=content.target and without(content.target, values),
            room=without(content.room, values),
        )

    def withhold(self, cursor: Cursor) -> None:
        """A cursor keeps the commands that wait for their results."""
        calls = cursor.state.get("calls")
        for call_id, (tool, target, *rest) in calls.items() if isinstance(calls, dict) else ():
            values = (value for known in self._values.values() for value in known)
            cursor.state["calls"][call_id] = (tool, target and without(target, values), *rest)


REPEATS = Repeats()
