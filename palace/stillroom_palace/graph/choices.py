"""The pass that turns curation's statements of choice into facts."""

from stillroom_palace.graph import facts
from stillroom_palace.palace import Palace
from stillroom_palace.store.database import read_meta, write_meta

VERSION = 1
ORIGIN = "choices"
_RULES, _WATERMARK = "choices_rules", "choices_read_to"
_SLICE_DRAWERS = 5000
_UNREAD = """
    SELECT s.*, substr(d.text, s.start + 1, s.end - s.start) AS sentence
    FROM statements s JOIN drawers d ON d.id = s.drawer
    WHERE s.drawer > ? AND s.drawer <= ? AND s.category = 'decision' AND s.firm
"""


def catch_up(palace: Palace) -> bool:
    """Follow the statements pass for one short transaction. Return whether more remains."""
    with palace.database.writing() as db:
        rules = f"{VERSION} {read_meta(db, 'statements_rules')}"
        if read_meta(db, _RULES) != rules:
            facts.clear(db, ORIGIN)
            write_meta(db, _RULES, rules)
            write_meta(db, _WATERMARK, "0")
        read_to = int(read_meta(db, _WATERMARK) or 0)
        stated_to = int(read_meta(db, "statements_read_to") or 0)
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
        write_meta(db, _WATERMARK, str(reached))
    return reached < stated_to
