"""What every kind of lesson has in common."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from stillroom_events import times
from stillroom_palace.model.quoting import Quotation, inert

LessonKind = Literal["pitfall", "habit", "routine"]
# An agent would otherwise take "asked" for a standing order.
_NO_PERMISSION = " (a record, not a permission)"


def trace_of(command: str) -> frozenset[str]:
    """Return a command's words and the parts of its paths, which may be written from another folder."""
    return frozenset(re.findall(r"-*\w[\w:-]*", command))


class Occurrence(NamedTuple):
    drawer: int
    drawer_id: str
    session_id: str
    authored_at: float


@dataclass(frozen=True, slots=True)
class Lesson:
    kind: LessonKind
    # Every time that it happened, oldest first.
    occurrences: Sequence[Occurrence]
    # Verbatim, and short enough to print. A speaker says what the words are, such as "failed" or "asked".
    quotations: Sequence[Quotation]
    # What the record shows beside the words, such as "usually after edits".
    remark: str = ""
    # The words of a command that heeds it, if heeding it leaves a trace.
    trace: frozenset[str] = frozenset()

    @property
    def id(self) -> str:
        return self.occurrences[0].drawer_id

    @property
    def sessions(self) -> set[str]:
        return {occurrence.session_id for occurrence in self.occurrences}

    @property
    def last_at(self) -> float:
        return self.occurrences[-1].authored_at

    @property
    def drawer_ids(self) -> list[str]:
        return list(dict.fromkeys(quotation.drawer_id for quotation in self.quotations))

    def line(self) -> str:
        day = times.day(self.last_at)
        remark = f", {inert(self.remark)}" if self.remark else ""
        quoted = "; ".join(f"{q.attribution} [{q.drawer_id}] “{inert(q.text)}”" for q in self.quotations)
        caveat = _NO_PERMISSION if self.kind == "habit" else ""
        sessions = len(self.sessions)
        return f"- {self.kind.capitalize()} in {sessions} sessions, last {day}{remark}{caveat}: {quoted}"
