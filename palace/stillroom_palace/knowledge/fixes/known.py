"""Finding the fix that an error had before, and quoting it."""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace

from stillroom_palace.knowledge.fixes import failures, quotations
from stillroom_palace.knowledge.fixes.identity import Nature
from stillroom_palace.knowledge.fixes.remedies import Mend
from stillroom_palace.model.quoting import fenced
from stillroom_palace.store.queries import record

LONGEST_REMINDER = 800
_QUOTED_STEPS = 3


def latest(rows: Sequence[sqlite3.Row], cause: bytes | None) -> sqlite3.Row | None:
    """Choose among the failures with one first line. Given a cause, steps count only if they mended that."""
    alike = [row for row in rows if cause is None or row["cause"] == cause or row["mend"] == Mend.CHANGED]
    mended = [row for row in alike if row["success"] and row["mend"] != Mend.RETRIED]
    edits = {row["change"] for row in mended if row["mend"] == Mend.EDITED}
    if len(edits) > 1 and len({row["session_id"] for row in mended}) > 1:
        # It had another reason each time, so the last one's edits would not help.
        mended = [row for row in mended if row["mend"] != Mend.EDITED and row["nature"] != Nature.VERDICT]
    return mended[-1] if mended else None


def reminder(db: sqlite3.Connection, failure: sqlite3.Row) -> tuple[str, list[str]]:
    """Return the fenced quotations of a failure's remedy, and the drawers that they cite."""
    steps = failures.steps_of(db, failure)
    left_out = len(steps) - _QUOTED_STEPS
    heading = "This error was met before. " + (
        "The command passed in this form:"
        if failure["mend"] == Mend.CHANGED and not steps
        else "The command passed after these steps:"
    )
    notes = [f"- ({left_out} more)"] if left_out > 0 else []
    # The first step answers the error, and the last ones are what made the command pass.
    quoted = [quotations.of_step(db, step) for step in (*steps[:1], *steps[1:][1 - _QUOTED_STEPS :])]
    quoted.append(replace(quotations.of_step(db, record.drawer(db, failure["success"])), speaker="passed"))
    room = LONGEST_REMINDER - len(fenced([heading, *notes, *(replace(q, text="").line() for q in quoted)]))
    # The shortest go first, so that the others get the room that they leave.
    by_length = sorted(range(len(quoted)), key=lambda n: len(quoted[n].text))
    for done, n in enumerate(by_length):
        share, text = room // (len(quoted) - done), quoted[n].text
        quoted[n] = replace(quoted[n], text=text if len(text) <= share else text[: share - 1] + "…")
        room -= len(quoted[n].text)
    first, *rest = (quotation.line() for quotation in quoted)
    return fenced([heading, first, *notes, *rest]), [quotation.drawer_id for quotation in quoted]
