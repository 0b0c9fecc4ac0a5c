"""What both kinds of reminder share: the result, and what a session knows already."""

import math
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from stillroom_palace.model import terms
from stillroom_palace.model.entries import Kind
from stillroom_palace.model.quoting import Quotation, disputed, fenced
from stillroom_palace.recall.search import spans
from stillroom_palace.recall.search.packing import repeats
from stillroom_palace.recall.search.scope import Filters
from stillroom_palace.store.forks import Stretch
from stillroom_palace.store.queries import columns
from stillroom_palace.store.queries.conversation import has_replied, last_texts

# Why there is nothing to weigh.
Silence = Literal["no_subject", "no_match", "nothing_to_quote"]

MOST_MEMORIES = 2
_LATEST = 40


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
        shown = columns.named(db, self.shown)
        texts = [row["text"] for row in shown[-_LATEST:]]
        texts += [text for stretch in self._turns for text in last_texts(db, stretch, _LATEST)]
        said = [span.terms for text in texts for span in spans.of(text, dialogue=True)]
        talk = [text for stretch in self._turns for text in last_texts(db, stretch, _LATEST, talk=True)]
        return Knowledge({row["entry"] for row in shown}, said, talk, self.has_replied(db))

    def has_replied(self, db: sqlite3.Connection) -> bool:
        """A compaction leaves a summary, so the session goes on from before it."""
        return any(has_replied(db, name, last) for name, _, last in self._turns)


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
    if row["kind"] == Kind.PLAN:
        speaker = "plan"
    if branch and row["branch"] and row["branch"] != branch:
        speaker += f" on branch {row['branch']}"
    if row["superseded_by"]:
        speaker += f" (in part superseded by {row['superseded_by']})"
    elif row["resolved_by"]:
        speaker += f" (later resolved in {row['resolved_by']})"
    speaker = disputed(speaker, row["rivals"])
    return Quotation(row["drawer_id"], row["authored_at"], speaker, text, row["author"])


def reminder_text(memories: Sequence[Quotation]) -> str:
    return fenced(memory.line() for memory in memories)
