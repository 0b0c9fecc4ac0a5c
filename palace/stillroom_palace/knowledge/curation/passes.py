"""Curation's passes, in the order in which they run."""

import time

from stillroom_palace.knowledge.curation import likeness, sessions, statements, supersession
from stillroom_palace.palace import Palace


def catch_up(palace: Palace) -> bool:
    """Take one short step, and return whether there may be more."""
    return read_new(palace) or sessions.catch_up(palace) or likeness.catch_up(palace)


def while_scouts_read(palace: Palace) -> bool:
    """Curate what has been read so far, in place of waiting for them."""
    return statements.would_wait(palace) and sessions.catch_up(palace)


def read_until(palace: Palace, deadline: float) -> None:
    """Read new statements for a caller who is waiting, up to a time on the monotonic clock."""
    while statements.catch_up(palace) and time.monotonic() < deadline:
        pass


def read_new(palace: Palace) -> bool:
    """Take a step of the part that waits for no session's end, which is all that a briefing needs."""
    return statements.catch_up(palace) or supersession.catch_up(palace)
