"""The pass that turns curation's statements of choice into facts."""

import sqlite3

from stillroom_palace.knowledge.curation import statements
from stillroom_palace.knowledge.graph import facts, withdrawals
from stillroom_palace.palace import Palace
from stillroom_palace.store.queries import record
from stillroom_palace.store.watermarks import Watermark

VERSION = 1
ORIGIN = "choices"
_READ = Watermark("choices_rules", "choices_read_to")
_SLICE_DRAWERS = 5000
_DECISIONS = "SELECT * FROM statements WHERE drawer > ? AND drawer <= ? AND category = 'decision' AND firm"


def catch_up(palace: Palace) -> bool:
    """Follow the statements pass for one short transaction. Return whether more remains."""
    with palace.database.writing() as db:
        rules = f"{VERSION} {statements.READ.rules(db)}"
        if _READ.adopt(db, rules):
            facts.clear(db, ORIGIN)
        stated_to = statements.READ.position(db)
        if not (taken := _READ.take(db, _SLICE_DRAWERS, stated_to)):
            return False
        read_to, reached = taken
        _add(db, read_to, reached)
        for drawer in _answered(db, read_to, reached):
            db.execute("DELETE FROM facts WHERE source = ? AND +origin = ?", (drawer, ORIGIN))
            _add(db, drawer - 1, drawer)
        # Not sooner: in a rebuild, what was withdrawn would come back until its fact is found again.
        if reached == stated_to:
            withdrawals.refresh(db)
    return reached < stated_to


def _answered(db: sqlite3.Connection, read_to: int, reached: int) -> list[int]:
    """Return the drawers, read earlier, whose proposal one of the new messages may have accepted."""
    messages = record.heads(db, read_to, reached, spoken=True).fetchall()
    return [
        part["id"]
        for proposer in statements.proposers(db, messages, read_to)
        for part in record.parts(db, proposer["entry"])
    ]


def _add(db: sqlite3.Connection, after: int, through: int) -> None:
    for row in db.execute(_DECISIONS, (after, through)).fetchall():
        said = record.drawer(db, row["drawer"])
        is_accepted = (said["role"], row["voice"]) == ("assistant", "user")
        facts.add(
            db,
            f"project:{row['wing']}",
            "decided",
            f"decision:{said['text'][row['start'] : row['end']]}",
            origin=ORIGIN,
            wing=row["wing"],
            context=f"{'accepted' if is_accepted else 'said'} by the {row['voice']}",
            valid_from=row["authored_at"],
            source=row["drawer"],
            start=row["start"],
        )
