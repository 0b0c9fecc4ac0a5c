"""The pass that finds a wing's habits and routines again whenever its evidence has changed."""

from stillroom_palace.knowledge.lessons import habits, recurrences, requests, routines
from stillroom_palace.knowledge.lessons.work import Work
from stillroom_palace.palace import Palace
from stillroom_palace.store.queries import record

_IN_PROGRESS = 2


def catch_up(palace: Palace) -> bool:
    """Take one step, and return whether there may be more."""
    return requests.read_new(palace) or _settle_wing(palace)


def _settle_wing(palace: Palace) -> bool:
    """The search holds no write transaction, since it takes longer than one may last."""
    with palace.database.writing() as db:
        if (first := db.execute("SELECT drawer FROM unsettled WHERE due LIMIT 1").fetchone()) is None:
            return False
        wing = record.drawer(db, first["drawer"])["wing"]
        # What changes from here on is due again.
        taken = record.in_wing(db, (drawer for (drawer,) in db.execute("SELECT drawer FROM unsettled")), wing)
        marks = [(_IN_PROGRESS, drawer) for drawer in taken]
        db.executemany("UPDATE unsettled SET due = ? WHERE drawer = ?", marks)
    with palace.database.reading() as db:
        messages = requests.in_wing(db, wing, whole=True)
        work = Work(db, wing, messages)
        found_habits = habits.detect(requests.in_wing(db, wing, whole=False), work)
        found_routines = routines.detect(messages, work)
    with palace.database.writing() as db:
        recurrences.store(db, wing, "habit", found_habits)
        recurrences.store(db, wing, "routine", found_routines)
        db.executemany("DELETE FROM unsettled WHERE due = ? AND drawer = ?", marks)
    return True
