"""Noticing that the palace's file is damaged, and keeping the snapshots that make up for it."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, palace_mark, snapshots
from stillroom_palace.palace import Palace
from stillroom_palace.transfer.recovery import log
from stillroom_workers.events import EventLog, describe
from stillroom_workers.queueing.middleware import is_damage


@contextmanager
def noticed(home: Home) -> Iterator[None]:
    """Leave word for the hooks and the doctor, and give the caller the remedy."""
    try:
        yield
    except (sqlite3.DatabaseError, StillroomError) as error:
        # Another program's database can be damaged too, and its reader says so in its own words.
        is_ours = isinstance(error, sqlite3.DatabaseError) or home.palace in str(error)
        if not (is_ours and is_damage(error)):
            raise
        palace_mark.note_damage(home, str(error))
        raise StillroomError(palace_mark.DAMAGED) from error


def check_log(home: Home) -> None:
    """Before the palace is opened, which would drop all that follows the damage."""
    if log.read(home.palace).is_damaged:
        palace_mark.note_damage(home, "part of its write-ahead log cannot be read")
        raise StillroomError(palace_mark.DAMAGED)


def keep_snapshot(home: Home, palace: Palace, events: EventLog, now: float) -> None:
    """A palace that is damaged, or stands in for a lost one, must not push the good snapshots out."""
    if palace_mark.damage(home) or palace_mark.is_lost(home, palace.id):
        return
    try:
        with noticed(home):
            if snapshots.is_due(home, now) and palace.catalog.wing_sizes():
                snapshots.take(home, now)
    except (OSError, sqlite3.Error, StillroomError) as error:
        with suppress(OSError):
            events.problem("chore_failed", chore="snapshot", reason=describe(error))
