"""Reading drawers back."""

import json
import sqlite3
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from stillroom_events.errors import NotFound
from stillroom_events.operations.recall import Drawer, Opened, SupersededPart

# The ids of the drawers in open conflict with `d`, between commas.
RIVALS = """(
    SELECT group_concat(drawer_id) FROM drawers WHERE id IN (
        SELECT later FROM conflicts WHERE earlier = d.id UNION ALL SELECT earlier FROM conflicts WHERE later = d.id
    )
) AS rivals"""
SELECT = f"""
    SELECT d.id, d.drawer_id, d.text, d.entry, d.part, e.wing, e.room, e.role, e.kind, e.session_id,
           e.agent_id, e.source_file, e.source_line, e.authored_at, e.tool, e.target, e.call_id,
           e.branch, e.headless, e.rewound, e.author,
           (SELECT category FROM appraisals WHERE drawer = d.id) AS category,
           d.id IN (SELECT drawer FROM outdated) OR d.id IN (SELECT drawer FROM withdrawn) AS outdated,
           (SELECT json_group_array(tag) FROM tags WHERE drawer = d.id) AS tags,
           (SELECT later.drawer_id FROM supersessions s JOIN drawers later ON later.id = s.successor
            WHERE s.drawer = d.id) AS superseded_by,
           (SELECT json_group_array(json_array(c.start, c.end, later.drawer_id))
            FROM supersessions s JOIN claims c USING (drawer, start) JOIN drawers later ON later.id = s.successor
            WHERE s.drawer = d.id) AS superseded_spans,
           {RIVALS},
           (SELECT later.drawer_id FROM loose_ends l JOIN drawers later ON later.id = l.resolver
            WHERE l.drawer = d.id AND later.id != d.id) AS resolved_by
    FROM entries e JOIN drawers d ON d.entry = e.id
"""


def iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds")


def fields(row: sqlite3.Row) -> dict[str, Any]:
    return {
        **dict(row),
        "authored_at": iso(row["authored_at"]),
        "tags": json.loads(row["tags"]),
        "superseded_parts": superseded_parts(row),
        "conflicts_with": sorted(row["rivals"].split(",")) if row["rivals"] else [],
    }


def superseded_parts(row: sqlite3.Row, echoes: Iterable[tuple[int, int, str]] = ()) -> list[SupersededPart]:
    """Return the replaced sentences, or none if they are the whole drawer. An echo is a span and its successor."""
    text, spans = row["text"], [tuple(span) for span in json.loads(row["superseded_spans"])]
    spans += [
        echo for echo in echoes if not any(echo[0] < end and start < echo[1] for start, end, _ in spans)
    ]
    rest = text
    for start, end, _ in spans:
        rest = rest[:start] + " " * (end - start) + rest[end:]
    if not any(map(str.isalnum, rest)):
        return []
    return [
        SupersededPart(text=text[start:end].strip(), superseded_by=by) for start, end, by in sorted(spans)
    ]


def as_drawer(row: sqlite3.Row) -> Drawer:
    return Drawer.model_validate(fields(row))


def last_number(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(id), 0) FROM drawers").fetchone()[0])


def tagged(db: sqlite3.Connection, tag: str) -> list[int]:
    return [drawer for (drawer,) in db.execute("SELECT drawer FROM tags WHERE tag = ?", (tag.casefold(),))]


def by_number(db: sqlite3.Connection, numbers: Iterable[int]) -> dict[int, sqlite3.Row]:
    wanted = json.dumps([int(number) for number in numbers])
    rows = db.execute(f"{SELECT} WHERE d.id IN (SELECT value FROM json_each(?))", (wanted,))
    return {row["id"]: row for row in rows}


def by_id(db: sqlite3.Connection, drawer_id: str) -> sqlite3.Row:
    row: sqlite3.Row | None = db.execute(f"{SELECT} WHERE d.drawer_id = ?", (drawer_id.lower(),)).fetchone()
    if row is None:
        raise NotFound(f"there is no drawer {drawer_id!r}")
    return row


def thread_of(row: sqlite3.Row) -> str:
    """Return the condition for the entries of a drawer's conversation. Its parameters are the row's columns."""
    # A note has no session: its only neighbours are its other parts.
    return "e.session_id = :session_id AND e.agent_id IS :agent_id" if row["session_id"] else "e.id = :entry"


def with_neighbours(db: sqlite3.Connection, drawer_id: str, count: int) -> Opened:
    row = by_id(db, drawer_id)

    def side(comparison: str, order: str) -> list[Drawer]:
        query = f"""
            {SELECT} WHERE {thread_of(row)} AND e.authored_at {comparison}= :authored_at
            AND (e.authored_at, e.id, d.part) {comparison} (:authored_at, :entry, :part)
            ORDER BY e.authored_at {order}, e.id {order}, d.part {order} LIMIT :count
        """
        return [as_drawer(found) for found in db.execute(query, {**dict(row), "count": count})]

    return Opened(drawer=as_drawer(row), before=side("<", "DESC")[::-1], after=side(">", "ASC"))
