"""What a briefing is made of, and reading it from entries."""

import sqlite3
from dataclasses import dataclass
from enum import StrEnum

from stillroom_events import times
from stillroom_palace.model.quoting import Quotation
from stillroom_palace.store.queries import conversation

# Drawers read from each end of a long entry: more than any quotation can hold.
_EDGE_PARTS = 4
TRUNKS = ("main", "master")


class Section(StrEnum):
    LEFT_OFF = "Where work left off"
    ELSEWHERE = "Work on another branch"
    PINNED = "Pinned by the user"
    DECIDED = "Decisions and notes (newest first; a later one may overrule an earlier)"
    PREFERRED = "Standing preferences, as the user put them"
    EVERYWHERE = "The user's rules for every project"
    LESSONS = "Lessons from what kept happening here"
    FACTS = "Current facts"
    OPEN = "Left open at the time"
    DIARY = "Agents' diaries"


@dataclass(frozen=True, slots=True)
class Scope:
    """The wing being briefed on, and the branch that is checked out, if that is known."""

    db: sqlite3.Connection
    wing: str
    branch: str | None = None

    def is_here(self, branch: str | None) -> bool:
        return not (branch and self.branch) or branch == self.branch


@dataclass(frozen=True, slots=True)
class Item:
    section: Section
    quotation: Quotation
    # The most that it deserves, however much room there is.
    tokens: int
    # Its place in the record, for items with the same time.
    position: tuple[int, int]
    # A diary entry or a stated fact has an id of its own, which no drawer has.
    is_drawer: bool = True
    branch: str | None = None
    is_headless: bool = False

    def line(self) -> str:
        line = self.quotation.line()
        if not self.is_drawer:
            line = line.replace(f" [{self.quotation.drawer_id}]", "", 1)
        return line if self.quotation.authored_at else line.replace(times.shown(0), "undated", 1)


def text_of(db: sqlite3.Connection, entry: sqlite3.Row) -> str:
    """Return an entry's text, without the middle if it is very long."""
    if entry["chars"] <= len(entry["text"]):
        return str(entry["text"])
    parts = conversation.parts(db, entry["entry"], _EDGE_PARTS)
    return "".join(("" if n == 0 or n - 1 in parts else " […] ") + parts[n] for n in parts)


def quote(section: Section, entry: sqlite3.Row, speaker: str, text: str, tokens: int, start: int = 0) -> Item:
    quotation = Quotation(entry["drawer_id"], entry["authored_at"], speaker, text, entry["author"])
    return Item(
        section, quotation, tokens, (entry["entry"], start), True, entry["branch"], bool(entry["headless"])
    )
