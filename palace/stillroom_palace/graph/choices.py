"""The pass that turns curation's statements of choice into facts."""

from stillroom_palace.curation import statements
from stillroom_palace.graph import facts
from stillroom_palace.palace import Palace
from stillroom_palace.store.watermarks import Watermark

VERSION = 1
ORIGIN = "choices"
_READ = Watermark("choices_rules", "choices_read_to")
_SLICE_DRAWERS = 5000
_UNREAD = """
    SELECT s.*, substr(d.text, s.start + 1, s.end - s.start) AS sentence
    FROM statements s JOIN drawers d ON d.id = s.drawer
    WHERE s.drawer > ? AND s.drawer <= ? AND s.category = 'decision' AND s.firm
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
        for row in db.execute(_UNREAD, (read_to, reached)).fetchall():
            facts.add(
                db,
                f"project:{row['wing']}",
                "decided",
                f"decision:{row['sentence']}",
                origin=ORIGIN,
                wing=row["wing"],
                context=f"said by the {row['voice']}",
                valid_from=row["authored_at"],
                source=row["drawer"],
                start=row["start"],
            )
        _READ.move(db, reached)
    return reached < stated_to
