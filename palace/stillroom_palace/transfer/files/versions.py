"""Keeping a file's passages in step with the file: new ones are filed, and those that left are outdated."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import repeat
from pathlib import Path

from stillroom_palace.model import terms
from stillroom_palace.model.entries import Content, Kind, Origin, Skip, storable, well_formed
from stillroom_palace.store import forgotten_lines
from stillroom_palace.store.filing import DUPLICATE, FORGOTTEN, Filed, Filing
from stillroom_palace.transfer.files.structure import Passage

_STORED = """
    SELECT d.id, d.entry, d.text, d.id IN (SELECT drawer FROM outdated) AS outdated
    FROM entries e CROSS JOIN drawers d ON d.entry = e.id WHERE e.kind = 'file' AND e.source_file = ?
"""
# '0' is the character after '/'.
_CURRENT_BELOW = """
    SELECT DISTINCT e.source_file FROM entries e CROSS JOIN drawers d ON d.entry = e.id
    WHERE e.kind = 'file' AND e.source_file > :folder || '/' AND e.source_file < :folder || '0'
    AND d.id NOT IN (SELECT drawer FROM outdated)
"""
_ANY_BELOW = (
    "SELECT 1 FROM entries WHERE kind = 'file' AND source_file > ?1 || '/' AND source_file < ?1 || '0'"
)
# The share of their words that two passages must have in common for one to be a version of the other.
_ALIKE = 0.3
_MOST_COMPARISONS = 250_000


def is_current(db: sqlite3.Connection, path: str, version: bytes) -> bool:
    query = "SELECT 1 FROM file_versions WHERE path = ? AND version = ?"
    return db.execute(query, (path, version)).fetchone() is not None


def doubt(db: sqlite3.Connection, path: str) -> None:
    """Have the next mine compare this file with its passages, even if it has not changed."""
    db.execute("DELETE FROM file_versions WHERE path = ?", (path,))


def update(
    filing: Filing, origin: Origin, wing: str, room: str, passages: Iterable[Passage], version: bytes
) -> Skip | None:
    """Make these the current passages of the file that `origin` names. It counts as stored if any of them was."""
    db, path = filing.db, origin.source_file or ""
    before = db.execute(_STORED, (path,)).fetchall()
    known = {row["text"].strip(): row for row in before}
    kept: set[int] = set()
    outcomes: list[Filed | Skip] = []
    for passage, remainder in _with_remainders(filing, passages, wing, path):
        cited = Origin(origin.authored_at, f"file:{path}", source_file=path, source_line=passage.line)
        content = Content("file", Kind.FILE, passage.text, room)
        row = known.get(storable(passage.text, "tool").strip()) if known else None
        if row is None and remainder:
            row = known.get(remainder.text.strip())
            if row or not filing.has_had(content, cited):
                content = replace(content, text=remainder.text)
                cited = replace(cited, source_line=remainder.line)
        if row is None:
            outcomes.append(filing.file(content, cited, wing) if content.text else Skip(FORGOTTEN))
        elif row["id"] not in kept:
            kept.add(row["id"])
            db.execute("UPDATE entries SET source_line = ? WHERE id = ?", (cited.source_line, row["entry"]))
            db.execute("DELETE FROM outdated WHERE drawer = ?", (row["id"],))
    was_current = {row["id"]: row["text"] for row in before if not row["outdated"]}
    if left := {drawer: text for drawer, text in was_current.items() if drawer not in kept}:
        arrived = {drawer: text for drawer, text in _current(db, path).items() if drawer not in was_current}
        _outdate(db, left, arrived)
    doubt(db, path)
    # A file with a forgotten passage is compared at each mine, which then gives the same reason.
    if Skip(FORGOTTEN) not in outcomes:
        db.execute("INSERT INTO file_versions VALUES (?, ?)", (path, version))
    if any(isinstance(outcome, Filed) for outcome in outcomes):
        return None
    return Skip(FORGOTTEN if Skip(FORGOTTEN) in outcomes else DUPLICATE)


def _with_remainders(
    filing: Filing, passages: Iterable[Passage], wing: str, path: str
) -> Iterator[tuple[Passage, Passage | None]]:
    """Pair each passage that has forgotten lines with what is left of it.

    The cuts are those of the file as it is. Cutting what is left would move passages that lost nothing.
    """
    if not (scopes := filing.barring_scopes(wing, path)):
        yield from zip(passages, repeat(None))
        return
    passages = list(passages)
    texts = [storable(passage.text, "tool") for passage in passages]
    remainders = forgotten_lines.without(filing.db, texts, scopes)
    for passage, text, remainder in zip(passages, texts, remainders, strict=True):
        left, blank = forgotten_lines.trimmed(remainder)
        yield passage, None if remainder == text else Passage(left, passage.line + blank)


def withdraw(db: sqlite3.Connection, path: str) -> None:
    """Outdate all of a file that is gone, or no longer holds text."""
    _outdate(db, _current(db, path), {})
    doubt(db, path)


def move(db: sqlite3.Connection, old: str, new: str, wing: str) -> None:
    query = "UPDATE entries SET source_file = ? WHERE kind = 'file' AND source_file = ? AND +wing = ?"
    if db.execute(query, (new, old, wing)).rowcount:
        doubt(db, old)
        doubt(db, new)


def any_below(db: sqlite3.Connection, folder: Path) -> bool:
    return db.execute(_ANY_BELOW, (str(folder).rstrip("/"),)).fetchone() is not None


def current_below(db: sqlite3.Connection, folder: Path) -> list[str]:
    return [path for (path,) in db.execute(_CURRENT_BELOW, {"folder": well_formed(str(folder)).rstrip("/")})]


def _current(db: sqlite3.Connection, path: str) -> dict[int, str]:
    return {row["id"]: row["text"] for row in db.execute(_STORED, (path,)) if not row["outdated"]}


def _outdate(db: sqlite3.Connection, left: Mapping[int, str], arrived: Mapping[int, str]) -> None:
    if len(left) * len(arrived) > _MOST_COMPARISONS:
        arrived = {}
    words = {drawer: terms.terms(text) for drawer, text in arrived.items()}
    for drawer, text in left.items():
        own = terms.terms(text)
        shares = ((len(own & other) / max(len(own | other), 1), new) for new, other in words.items())
        share, closest = max(shares, default=(0, None))
        successor = closest if share >= _ALIKE else None
        db.execute("INSERT INTO outdated VALUES (?, ?)", (drawer, successor))
        db.execute("UPDATE outdated SET successor = ? WHERE successor = ?", (successor, drawer))
