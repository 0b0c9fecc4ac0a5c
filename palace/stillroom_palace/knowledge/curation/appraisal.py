"""Giving drawers their category, importance and tags."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

from stillroom_palace.knowledge.curation import findings
from stillroom_palace.knowledge.curation.speech import Speech, is_speech
from stillroom_palace.knowledge.language import cues, rubric, tagging, wording
from stillroom_palace.knowledge.language.rubric import Category
from stillroom_palace.model.entries import Kind
from stillroom_palace.palace import Palace
from stillroom_palace.store.filing import Filing
from stillroom_palace.store.queries.record import numbered

BATCH = 300
_INSTALL = re.compile(
    r"(?:^|&& |; )(?:(?:npm|pnpm|yarn|bun|uv|poetry|cargo|bundle) add|npm i(?:nstall)?|(?:uv )?pip3? install|go get)"
    r"(?: -[DgU]| --[a-z-]*dev)* [\"']?[@a-zA-Z]"
)
# Of several categories in one drawer, the first of these is its own. The user's outright decision beats all.
_PRECEDENCE = (
    Category.RESOLVED_BLOCKER,
    Category.LESSON_LEARNED,
    Category.BLOCKER,
    Category.DECISION,
    Category.ARCHITECTURE,
    Category.DEPENDENCY,
    Category.PATTERN,
)
# A copy of a decision that was replaced brings it back, and so is no mere copy.
_DUPLICATES = """
    SELECT drawer FROM likenesses l WHERE drawer IN (SELECT value FROM json_each(?)) AND predicate = 'duplicates'
    AND NOT EXISTS (SELECT 1 FROM supersessions s WHERE s.drawer = l.other)
"""
_IS_RESOLVED = "SELECT min(resolver IS NOT NULL) FROM loose_ends WHERE drawer = ? AND NOT closes"


def appraise(palace: Palace, drawer_numbers: Iterable[int]) -> int:
    """Appraise those of the drawers that have no importance yet, and return how many they were."""
    numbers, added = sorted({int(number) for number in drawer_numbers}), 0
    lacking = "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT drawer FROM appraisals)"
    for start in range(0, len(numbers), BATCH):
        with palace.filing() as filing:
            batch = filing.db.execute(lacking, (json.dumps(numbers[start : start + BATCH]),)).fetchall()
            added += record(filing, [number for (number,) in batch])
    return added


def record(filing: Filing, numbers: Iterable[int]) -> int:
    """Appraise drawers, replacing what was recorded of them."""
    db = filing.db
    rows = sorted(numbered(db, set(numbers)), key=lambda row: (row["entry"], row["id"]))
    listed = (json.dumps([row["id"] for row in rows]),)
    copies = {drawer for (drawer,) in db.execute(_DUPLICATES, listed)}
    appraised, tagged = [], []
    for _, group in groupby(rows, key=lambda row: row["entry"]):
        parts = list(group)
        found, explicit = _categories(db, parts[0])
        for row in parts:
            by_user = row["id"] in explicit
            ranked = filter(found[row["id"]].__contains__, _PRECEDENCE)
            category = Category.DECISION if by_user else next(ranked, None)
            importance = rubric.importance(
                category, boosted=_boosted(db, row, category), user_explicit=by_user
            )
            appraised.append((row["id"], category, rubric.DUPLICATE if row["id"] in copies else importance))
            tagged += [(tag, row["id"]) for tag in tagging.tags(row["text"], category, row["target"])]
    db.executemany("INSERT OR REPLACE INTO appraisals VALUES (?, ?, ?)", appraised)
    db.execute("DELETE FROM tags WHERE drawer IN (SELECT value FROM json_each(?))", listed)
    db.executemany("INSERT INTO tags VALUES (?, ?)", tagged)
    return len(rows)


def _categories(db: sqlite3.Connection, row: sqlite3.Row) -> tuple[dict[int, set[Category]], set[int]]:
    """Return the categories in each drawer of an entry, and the drawers in which the user decides outright."""
    found: dict[int, set[Category]] = defaultdict(set)
    explicit: set[int] = set()
    if not is_speech(row["kind"], row["role"]):
        # What a tool printed or fetched is nobody's statement. Only a command that was run says something.
        if row["kind"] == Kind.CALL and _INSTALL.search(row["target"] or ""):
            found[row["id"]].add(Category.DEPENDENCY)
        return found, explicit
    if db.execute("SELECT 1 FROM unremarkable WHERE drawer = ?", (row["id"],)).fetchone():
        return found, explicit
    speech = Speech.of(db, row["entry"], row["kind"], row["role"])
    for start, end in speech.own_sentences():
        if category := cues.category(speech.text[start:end]):
            found[speech.span(start, end).drawer].add(category)
    if row["agent_id"] is None:
        for statement in findings.statements(speech.text, row["kind"], row["role"]):
            if _decides(statement, speech.text, row["kind"]):
                drawer = speech.span(statement.start, statement.end).drawer
                found[drawer].add(Category.DECISION)
                if statement.voice == "user" and statement.reading.firm:
                    explicit.add(drawer)
    return found, explicit


def _decides(statement: findings.Statement, text: str, kind: str) -> bool:
    if statement.reading.category is not wording.Category.DECISION:
        return False
    # A note, or the reason for refusing a tool call, is meant to last even as a bare order.
    is_loose = kind == Kind.MESSAGE and statement.voice == "user" and not statement.reading.firm
    return not (is_loose and wording.is_task_order(text[statement.start : statement.end]))


def _boosted(db: sqlite3.Connection, row: sqlite3.Row, category: Category | None) -> bool:
    if category is Category.BLOCKER:
        return not db.execute(_IS_RESOLVED, (row["id"],)).fetchone()[0]
    return category is not None and bool(cues.BOOSTS[category].search(row["text"].lower()))
