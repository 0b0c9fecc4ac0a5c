"""Which hall or file an entry lies in, and what curation knows of it."""

import sqlite3
from dataclasses import dataclass

from stillroom_palace.store.drawers import iso
from stillroom_palace.transfer.markdown import names, notation

LONGEST_IN_A_HALL = 800

_CATEGORY = """(
    SELECT a.category FROM drawers d JOIN appraisals a ON a.drawer = d.id
    WHERE d.entry = e.id AND a.category IS NOT NULL ORDER BY a.importance DESC, d.part LIMIT 1
)"""
# A note that a person wrote into a hall stays in it.
_AS_WRITTEN = " ".join(
    f"WHEN e.kind = 'note' AND e.source_file LIKE '%/{hall}.md' THEN '{hall}'" for hall in names.HALLS
)
HALL = f"""CASE {_AS_WRITTEN}
    WHEN e.kind = 'note' AND e.source_file LIKE '%/user.md' THEN 'preferences'
    WHEN EXISTS (SELECT 1 FROM drawers d JOIN preferences p ON p.drawer = d.id WHERE d.entry = e.id)
        THEN 'preferences'
    ELSE CASE {_CATEGORY}
        WHEN 'decision' THEN 'facts' WHEN 'architecture' THEN 'facts' WHEN 'dependency' THEN 'facts'
        WHEN 'lesson_learned' THEN 'discoveries' WHEN 'resolved_blocker' THEN 'discoveries'
        WHEN 'pattern' THEN 'advice' WHEN 'blocker' THEN 'events'
        ELSE iif(e.kind IN ('note', 'file'), 'facts', 'events') END
END"""
_PLACE = f"""
    SELECT e.wing, e.room, e.role, e.kind, e.tool, e.authored_at, e.chars, first.drawer_id, first.text,
           {HALL} AS hall, {_CATEGORY} AS category
    FROM entries e JOIN drawers first ON first.entry = e.id WHERE e.id = ? ORDER BY first.part LIMIT 1
"""
IN_ORDER = f"""
    SELECT e.id, e.room, {HALL} AS hall FROM entries e
    WHERE e.wing = ? AND EXISTS (SELECT 1 FROM drawers WHERE entry = e.id)
    ORDER BY e.room, hall, e.authored_at, e.source_line, e.id
"""
# Without the uses, which would change the tree at every search.
JUDGED = """
    SELECT 'standing' AS type, drawer_id, 0 AS used_at, 0 AS uses, rating, pinned
    FROM drawers d JOIN standing s ON s.drawer = d.id WHERE d.entry = ? AND (rating OR pinned) ORDER BY part
"""
_SUCCESSOR = """
    SELECT later.entry FROM drawers d JOIN drawers later ON later.id = coalesce(
        (SELECT successor FROM supersessions WHERE drawer = d.id ORDER BY start),
        (SELECT successor FROM outdated WHERE drawer = d.id)
    ) WHERE d.entry = ? ORDER BY d.part LIMIT 1
"""


@dataclass(frozen=True)
class Place:
    wing: str
    room: str
    role: str
    kind: str
    tool: str | None
    authored_at: float
    chars: int
    # Of the entry's first drawer.
    drawer_id: str
    text: str
    hall: str
    category: str | None

    @property
    def day(self) -> str:
        return iso(self.authored_at)[:10]

    @property
    def has_own_file(self) -> bool:
        return self.chars > LONGEST_IN_A_HALL

    @property
    def heading(self) -> str:
        """One lower-case word, which GitHub and Obsidian turn into the same anchor."""
        return f"{self.day}-{self.role}-{self.drawer_id}"

    @property
    def hall_path(self) -> str:
        return f"{names.room_path(self.wing, self.room)}/{self.hall}.md"

    @property
    def address(self) -> str:
        if not self.has_own_file:
            return f"{self.hall_path}#{self.heading}"
        name = "-".join(filter(None, [self.day, names.slug(self.text), self.drawer_id]))
        return f"{names.room_path(self.wing, self.room)}/drawers/{name}.md"

    def link(self, here: str, label: str | None = None) -> str:
        return notation.link(label or self.day, self.address, here)


def of_entry(db: sqlite3.Connection, entry: int) -> Place:
    return Place(**db.execute(_PLACE, (entry,)).fetchone())


def of_drawer(db: sqlite3.Connection, drawer_id: str) -> Place:
    (entry,) = db.execute("SELECT entry FROM drawers WHERE drawer_id = ?", (drawer_id,)).fetchone()
    return of_entry(db, entry)


def successor(db: sqlite3.Connection, entry: int) -> Place | None:
    row = db.execute(_SUCCESSOR, (entry,)).fetchone()
    return of_entry(db, row[0]) if row else None
