"""What both kinds of reminder share: the result, and what a session knows already."""

import json
import math
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from stillroom_palace.model import terms
from stillroom_palace.model.quoting import Quotation, disputed, fenced
from stillroom_palace.recall.search import spans
from stillroom_palace.recall.search.packing import repeats
from stillroom_palace.recall.search.scope import Filters
from stillroom_palace.store.forks import Stretch

# Why there is nothing to weigh.
Silence = Literal["no_subject", "no_match", "nothing_to_quote"]

MOST_MEMORIES = 2
_LATEST = 40
_LATEST_SAID = """
    SELECT text FROM entries e JOIN drawers d ON d.entry = e.id
    WHERE session_id = ? AND agent_id IS NULL AND authored_at BETWEEN ? AND ? ORDER BY authored_at DESC LIMIT ?
"""
_LATEST_TALK = _LATEST_SAID.replace("AND agent_id", "AND kind IN ('message', 'plan') AND agent_id")
_HAS_REPLIED = """
    SELECT 1 FROM entries WHERE session_id = ? AND authored_at BETWEEN ? AND ? AND role != 'user' LIMIT 1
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
    branch: str | None = None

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
        talk = [row[0] for stretch in self._turns for row in db.execute(_LATEST_TALK, (*stretch, _LATEST))]
        # A compaction leaves a summary, so the session goes on from before it.
        replied = any(db.execute(_HAS_REPLIED, (name, 0, last)).fetchone() for name, _, last in self._turns)
        return Knowledge({row["entry"] for row in shown}, said, talk, replied)


@dataclass(frozen=True)
class Knowledge:
    entries: set[int]
    said: list[frozenset[str]]
    talk: list[str]
    is_under_way: bool

    def talk_before(self, prompt: str) -> frozenset[str]:
        """Return the terms of the latest conversation. The prompt itself may have been filed already."""
        return frozenset[str]().union(*(terms.terms(text) for text in self.talk if text not in prompt))

    def add(self, text: str) -> None:
        self.said.append(terms.terms(text))

    def holds(self, entry: int, span_terms: frozenset[str]) -> bool:
        return entry in self.entries or any(repeats(span_terms, other) for other in self.said)


def quotation(row: sqlite3.Row, text: str, branch: str | None = None) -> Quotation:
    """`branch` is the one that the reader is on."""
    speaker = "subagent" if row["agent_id"] and row["role"] == "assistant" else row["role"]
    if row["role"] == "tool":
        speaker = f"{row['tool'] or 'tool'} {row['kind']}"
    if row["role"] == "file":
        speaker = f"file {row['source_file']}:{row['source_line']}"
    if branch and row["branch"] and row["branch"] != branch:
        speaker += f" on branch {row['branch']}"
    if row["superseded_by"]:
        speaker += f" (in part superseded by {row['superseded_by']})"
    elif row["resolved_by"]:
        speaker += f" (later resolved in {row['resolved_by']})"
    return Quotation(row["drawer_id"], row["authored_at"], disputed(speaker, row["rivals"]), text)


def reminder_text(memories: Sequence[Quotation]) -> str:
    return fenced(memory.line() for memory in memories)
