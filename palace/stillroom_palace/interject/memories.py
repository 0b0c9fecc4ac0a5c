"""What both kinds of reminder share: the result, and what a session knows already."""

import json
import math
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

from stillroom_palace import terms
from stillroom_palace.quoting import Quotation, disputed, fenced
from stillroom_palace.retrieval import spans
from stillroom_palace.retrieval.packing import repeats
from stillroom_palace.retrieval.scope import Filters
from stillroom_palace.store.forks import Stretch

MOST_MEMORIES = 2
_LATEST = 40
_LATEST_SAID = """
    SELECT text FROM entries e JOIN drawers d ON d.entry = e.id
    WHERE session_id = ? AND agent_id IS NULL AND authored_at BETWEEN ? AND ? ORDER BY authored_at DESC LIMIT ?
"""


@dataclass(frozen=True)
class Recollection:
    confidence: float
    candidate_ids: list[str]
    # Empty if the session has it all in its context.
    memories: list[Quotation]


@dataclass(frozen=True)
class InContext:
    session_id: str | None
    compacted_at: float
    shown: Sequence[str]
    # Its turns that are stored under other sessions, if it is a fork.
    inherited: Sequence[Stretch] = ()

    @property
    def _turns(self) -> tuple[Stretch, ...]:
        if self.session_id is None:
            return ()
        return (Stretch(self.session_id, self.compacted_at, math.inf), *self.inherited)

    def everything_else(self, wing: str) -> Filters:
        return Filters(wing, hidden=self._turns)

    def knowledge(self, db: sqlite3.Connection) -> "Knowledge":
        """The same words may be filed under other ids, so the latest texts are compared too."""
        shown = db.execute(
            "SELECT entry, text FROM drawers WHERE drawer_id IN (SELECT value FROM json_each(?))",
            (json.dumps(list(self.shown)),),
        ).fetchall()
        own = [row for stretch in self._turns for row in db.execute(_LATEST_SAID, (*stretch, _LATEST))]
        said = [span.terms for row in shown[-_LATEST:] + own for span in spans.of(row["text"], dialogue=True)]
        return Knowledge({row["entry"] for row in shown}, said)


@dataclass(frozen=True)
class Knowledge:
    entries: set[int]
    said: list[frozenset[str]]

    def add(self, text: str) -> None:
        self.said.append(terms.terms(text))

    def holds(self, entry: int, span_terms: frozenset[str]) -> bool:
        return entry in self.entries or any(repeats(span_terms, other) for other in self.said)


def quotation(row: sqlite3.Row, text: str) -> Quotation:
    speaker = "subagent" if row["agent_id"] and row["role"] == "assistant" else row["role"]
    if row["role"] == "tool":
        speaker = f"{row['tool'] or 'tool'} {row['kind']}"
    if row["role"] == "file":
        speaker = f"{'outdated ' if row['outdated'] else ''}file {row['source_file']}:{row['source_line']}"
    if row["superseded_by"]:
        speaker += f" (in part superseded by {row['superseded_by']})"
    elif row["outdated"] and row["role"] != "file":
        speaker += " (in part no longer true)"
    elif row["resolved_by"]:
        speaker += f" (later resolved in {row['resolved_by']})"
    return Quotation(row["drawer_id"], row["authored_at"], disputed(speaker, row["rivals"]), text)


def reminder_text(memories: Sequence[Quotation]) -> str:
    return fenced(memory.line() for memory in memories)
