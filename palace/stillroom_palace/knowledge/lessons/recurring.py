"""The pass that finds a wing's habits and routines again whenever its evidence has changed."""

from stillroom_palace.knowledge.lessons import habits, recurrences, requests, routines
from stillroom_palace.knowledge.lessons.work import Work
from stillroom_palace.palace import Palace

_OF_WING = "SELECT e.wing FROM drawers d JOIN entries e ON e.id = d.entry WHERE d.id = unsettled.drawer"
_NEXT = f"SELECT ({_OF_WING}) AS wing FROM unsettled WHERE due LIMIT 1"
_IN_PROGRESS = 2


def catch_up(palace: Palace) -> bool:
    """Take one step, and return whether there may be more."""
    return requests.read_new(palace) or _settle_wing(palace)


def _settle_wing(palace: Palace) -> bool:
    """The search holds no write transaction, since it takes longer than one may last."""
    with palace.database.writing() as db:
        if (first := db.execute(_NEXT).fetchone()) is None:
            return False
        wing = first["wing"]
        # What changes from here on is due again.
        db.execute(f"UPDATE unsettled SET due = ? WHERE ({_OF_WING}) = ?", (_IN_PROGRESS, wing))
    with palace.database.reading() as db:
        messages = requests.in_wing(db, wing, whole=True)
        work = Work(db, wing, messages)
        found_habits = habits.detect(requests.in_wing(db, wing, whole=False), work)
        found_routines = routines.detect(messages, work)
    with palace.database.writing() as db:
        recurrences.store(db, wing, "habit", found_habits)
        recurrences.store(db, wing, "routine", found_routines)
        db.execute(f"DELETE FROM unsettled WHERE due = ? AND ({_OF_WING}) = ?", (_IN_PROGRESS, wing))
    return True
