"""Closets: each wing's and room's short summary, made of places in its drawers."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from stillroom_events.operations.upkeep import Excerpt, Summary
from stillroom_palace.palace import Palace
from stillroom_palace.store.queries import record, summaries, tool_calls
from stillroom_palace.upkeep import timeline
from stillroom_palace.upkeep.pace import Pace
from stillroom_palace.upkeep.spans import Span, first_line, opening
from stillroom_palace.upkeep.summary import Summariser

WHOLE_WING = ""
# By count and not by age, so that a wing left alone for a year keeps its summary.
_TURNS, _CALLS, _DECISIONS = 1000, 20_000, 300
_EACH = 3
_ROOMS_AT_ONCE = 40


def refresh(palace: Palace, wing: str, room: str | None, pace: Pace) -> Iterator[int]:
    """Rewrite the closets of a wing, or of one room. Yield how many each short transaction stored."""
    with pace.reading(palace) as db:
        closets = _Chooser(db, wing, pace).closets(room)
        if room is None:
            for (emptied,) in db.execute("SELECT DISTINCT room FROM closets WHERE wing = ?", (wing,)):
                closets.setdefault(emptied, [])
    rooms = list(closets)
    for first in range(0, len(rooms), _ROOMS_AT_ONCE):
        pace.step()
        batch = rooms[first : first + _ROOMS_AT_ONCE]
        with palace.database.writing() as db:
            for name in batch:
                _store(db, wing, name, closets[name])
        yield sum(bool(closets[name]) for name in batch)


def read(db: sqlite3.Connection, wing: str | None, room: str | None) -> Summary:
    rows = summaries.closet(db, wing, room or WHOLE_WING)
    spans = [Span(row["chosen_as"], row, row["start"], row["end"]) for row in rows]
    rooms = (
        "SELECT room FROM closets WHERE wing = ? AND room != '' GROUP BY room ORDER BY count(*) DESC, room"
    )
    return Summary(
        excerpts=[Excerpt(**span.fields()) for span in spans],
        rooms=[] if room else [name for (name,) in db.execute(rooms, (wing,))],
    )


def _store(db: sqlite3.Connection, wing: str, room: str, spans: Sequence[Span]) -> None:
    db.execute("DELETE FROM closets WHERE wing = ? AND room = ?", (wing, room))
    rows = [(wing, room, place, s.kind, s.drawer["id"], s.start, s.end) for place, s in enumerate(spans)]
    # A drawer may have gone since it was read.
    db.executemany(
        "INSERT INTO closets VALUES (?, ?, ?, ?, ?, ?, ?)", [r for r in rows if record.exists(db, r[4])]
    )


class _Chooser:
    def __init__(self, db: sqlite3.Connection, wing: str, pace: Pace) -> None:
        self._db, self._wing, self._pace = db, wing, pace
        turns = [*self._latest("message", "user"), *self._latest("message", "assistant")]
        self._summariser = Summariser(turns, pace)
        self._answers = _closing_answers(turns)
        self._talk_rooms = {turn["room"] for turn in turns}
        pinned = record.numbered(db, (n for (n,) in db.execute("SELECT drawer FROM standing WHERE pinned")))
        pinned.sort(key=lambda row: -row["authored_at"])
        self._kept = [opening("pinned", row) for row in pinned if row["wing"] == wing]
        self._kept += [opening("note", row) for row in self._latest("note", "note")]
        self._decisions = [
            span for span in timeline.decisions(db, wing, _DECISIONS) if not span.drawer["superseded_by"]
        ]
        self._calls: dict[str, list[sqlite3.Row]] = defaultdict(list)
        for call in tool_calls.latest(db, wing, _CALLS):
            self._calls[call["room"]].append(call)

    def closets(self, only: str | None) -> dict[str, list[Span]]:
        rooms = self._talk_rooms | self._calls.keys() | {span.drawer["room"] for span in self._kept}
        return {room: self._closet(room) for room in ([only] if only else [WHOLE_WING, *sorted(rooms)])}

    def _closet(self, room: str) -> list[Span]:
        def here(spans: Sequence[Span]) -> list[Span]:
            return [span for span in spans if room in (WHOLE_WING, span.drawer["room"])]

        self._pace.step()
        choose, sentences = self._summariser.choose, self._summariser.sentences
        is_talk = room == WHOLE_WING or room in self._talk_rooms
        chosen = _one_a_drawer(here(self._kept))[: _EACH if is_talk else 2 * _EACH]
        for role in ("user", "assistant"):
            decided = [span for span in here(self._decisions) if span.drawer["role"] == role]
            chosen += choose(decided, _EACH if role == "user" else 1, chosen)
        if is_talk:
            chosen += choose(here(sentences("asked")), _EACH + 1, chosen)
            outcomes = [span for span in here(sentences("said")) if span.drawer["id"] in self._answers]
            chosen += choose(outcomes, _EACH, chosen)
        elif calls := self._calls.get(room):
            if room == (calls[0]["tool"] or "").lower() and calls[0]["target"]:
                chosen += self._most_used(calls)
            else:
                chosen += self._requests_behind(calls)
                chosen += choose(sentences("said", room), _EACH, chosen) if "." in room else []
        return _one_a_drawer(chosen)

    def _most_used(self, calls: Sequence[sqlite3.Row]) -> list[Span]:
        """A tool's room is summed up by what it was given most often."""
        latest = {call["target"]: call["id"] for call in reversed(calls)}
        common = Counter(call["target"] for call in calls).most_common(2 * _EACH)
        return [self._call(latest[target]) for target, _ in common]

    def _requests_behind(self, calls: Sequence[sqlite3.Row]) -> list[Span]:
        """A file's room is summed up by why it was changed, or else why it was read."""
        found: list[Span] = []
        for call in ([call for call in calls if call["kind"] == "edit"] or calls)[:50]:
            if found and found[-1].drawer["authored_at"] <= call["authored_at"]:
                continue
            request = timeline.request(self._db, self._wing, call["session_id"], before=call["authored_at"])
            found += [opening("asked", request)] if request else []
            if len(found) == _EACH:
                break
        return found or [self._call(calls[0]["id"])]

    def _call(self, entry: int) -> Span:
        return first_line("call", record.drawer(self._db, record.parts(self._db, entry, 1)[0]["id"]))

    def _latest(self, kind: str, role: str) -> list[sqlite3.Row]:
        return summaries.latest(self._db, self._wing, kind, role, _TURNS)


def _closing_answers(turns: Sequence[sqlite3.Row]) -> set[int]:
    """Of the assistant's messages in one turn, the last tells the outcome; the others report progress."""
    ordered = sorted(turns, key=lambda turn: (turn["session_id"] or "", turn["authored_at"], turn["id"]))
    runs = groupby(ordered, key=lambda turn: (turn["session_id"], turn["role"]))
    return {list(run)[-1]["id"] for (_, role), run in runs if role == "assistant"}


def _one_a_drawer(spans: Sequence[Span]) -> list[Span]:
    first: dict[int, Span] = {}
    for span in spans:
        first.setdefault(span.drawer["id"], span)
    return list(first.values())
