"""What a briefing is made of, and reading it from entries."""

import sqlite3
from dataclasses import dataclass
from enum import StrEnum

from stillroom_palace.model.quoting import Quotation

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

    def rows(self, query: str, **values: object) -> list[sqlite3.Row]:
        return self.db.execute(query, {"wing": self.wing, "branch": self.branch, **values}).fetchall()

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
        return line if self.quotation.authored_at else line.replace("1970-01-01 00:00", "undated", 1)


def latest(
    db: sqlite3.Connection,
    wing: str,
    kind: str,
    role: str,
    limit: int,
    session_id: str | None = None,
    *,
    headless: bool | None = None,
) -> list[sqlite3.Row]:
    """Return entries of the main conversation with their first drawer, newest first. None was rewound."""
    index, in_session = (
        ("main_in_session", "AND e.session_id = :session") if session_id else ("main_in_wing", "")
    )
    query = f"""
        SELECT e.id, e.role, e.kind, e.session_id, e.authored_at, e.tool, e.target, e.call_id, e.chars,
               e.branch, e.headless, d.drawer_id, d.part, d.text
        FROM entries e INDEXED BY {index} CROSS JOIN drawers d ON d.entry = e.id AND d.part = 0
        WHERE e.wing = :wing AND e.kind = :kind AND e.role = :role AND e.agent_id IS NULL {in_session}
        AND NOT e.rewound AND e.headless = coalesce(:headless, e.headless)
        ORDER BY e.authored_at DESC, e.id DESC LIMIT :limit
    """
    values = {"wing": wing, "kind": kind, "role": role, "limit": limit, "session": session_id}
    return db.execute(query, {**values, "headless": headless}).fetchall()


def moment(entry: sqlite3.Row) -> tuple[float, int]:
    return entry["authored_at"], entry["id"]


def text_of(db: sqlite3.Connection, entry: sqlite3.Row) -> str:
    """Return an entry's text, without the middle if it is very long."""
    if entry["chars"] <= len(entry["text"]):
        return str(entry["text"])
    query = "SELECT part, text FROM drawers WHERE entry = ? ORDER BY part {} LIMIT ?"
    parts = {
        row["part"]: row["text"]
        for order in ("ASC", "DESC")
        for row in db.execute(query.format(order), (entry["id"], _EDGE_PARTS))
    }
    return "".join(("" if n == 0 or n - 1 in parts else " […] ") + parts[n] for n in sorted(parts))


def quote(section: Section, entry: sqlite3.Row, speaker: str, text: str, tokens: int, start: int = 0) -> Item:
    quotation = Quotation(entry["drawer_id"], entry["authored_at"], speaker, text)
    return Item(
        section, quotation, tokens, (entry["id"], start), True, entry["branch"], bool(entry["headless"])
    )
