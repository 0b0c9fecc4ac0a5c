"""The pass that turns curation's statements of choice into facts."""

import sqlite3

from stillroom_palace.knowledge.curation import statements, turns
from stillroom_palace.knowledge.graph import facts, withdrawals
from stillroom_palace.palace import Palace
from stillroom_palace.store.watermarks import Watermark

VERSION = 1
ORIGIN = "choices"
_READ = Watermark("choices_rules", "choices_read_to")
_SLICE_DRAWERS = 5000
_UNREAD = """
    SELECT s.*, e.role, substr(d.text, s.start + 1, s.end - s.start) AS sentence
    FROM statements s CROSS JOIN drawers d ON d.id = s.drawer CROSS JOIN entries e ON e.id = d.entry
    WHERE s.drawer > ? AND s.drawer <= ? AND s.category = 'decision' AND s.firm
"""
_MESSAGES = f"""
    SELECT {turns.COLUMNS} FROM drawers d CROSS JOIN entries e ON e.id = d.entry
    WHERE d.id > ? AND d.id <= ? AND d.part = 0 AND e.kind = 'message' AND e.agent_id IS NULL
"""


def catch_up(palace: Palace) -> bool:
    """Follow the statements pass for one short transaction. Return whether more remains."""
    with palace.database.writing() as db:
        rules = f"{VERSION} {statements.READ.rules(db)}"
        if _READ.adopt(db, rules):
            facts.clear(db, ORIGIN)
        read_to = _READ.position(db)
        stated_to = statements.READ.position(db)
        if read_to >= stated_to:
            return False
        reached = min(stated_to, read_to + _SLICE_DRAWERS)
        _add(db, read_to, reached)
        for drawer in _answered(db, read_to, reached):
            db.execute("DELETE FROM facts WHERE source = ? AND +origin = ?", (drawer, ORIGIN))
            _add(db, drawer - 1, drawer)
        # Not sooner: in a rebuild, what was withdrawn would come back until its fact is found again.
        if reached == stated_to:
            withdrawals.refresh(db)
        _READ.move(db, reached)
    return reached < stated_to


def _answered(db: sqlite3.Connection, read_to: int, reached: int) -> list[int]:
    """Return the drawers, read earlier, whose proposal one of the new messages may have accepted."""
    return [
        drawer
        for message in db.execute(_MESSAGES, (read_to, reached)).fetchall()
        for proposer in statements.proposers(db, message, read_to + 1)
        for (drawer,) in db.execute("SELECT id FROM drawers WHERE entry = ?", (proposer["entry"],))
    ]


def _add(db: sqlite3.Connection, after: int, through: int) -> None:
    for row in db.execute(_UNREAD, (after, through)).fetchall():
        is_accepted = (row["role"], row["voice"]) == ("assistant", "user")
        facts.add(
            db,
            f"project:{row['wing']}",
            "decided",
            f"decision:{row['sentence']}",
            origin=ORIGIN,
            wing=row["wing"],
            context=f"{'accepted' if is_accepted else 'said'} by the {row['voice']}",
            valid_from=row["authored_at"],
            source=row["drawer"],
            start=row["start"],
        )
