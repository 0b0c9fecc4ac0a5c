"""Notes: text that a user or an agent asked to have remembered."""

from stillroom_events.errors import StillroomError
from stillroom_events.operations.filing import Remembered
from stillroom_palace.entries import Content, Kind, Origin, Skip, storable
from stillroom_palace.palace import Palace
from stillroom_palace.store import wings
from stillroom_palace.store.filing import DUPLICATE, drawer_id, slot_of


def remember(
    palace: Palace, text: str, *, wing: str | None, room: str, project: str, now: float
) -> Remembered:
    """File a note. The same words in the same room are one note, so a repeated call is harmless."""
    content = Content("note", Kind.NOTE, text, room)
    with palace.filing() as filing:
        wing = wing or wings.assign(filing.db, project)
        origin = Origin(now, record_id=f"note:{wing}:{room}")
        outcome = filing.file(content, origin, wing)
        if isinstance(outcome, Skip) and outcome.reason != DUPLICATE:
            raise StillroomError(
                f"there is nothing to remember: the note is {outcome.reason.replace('_', ' ')}"
            )
    stored = storable(text)
    return Remembered(
        drawer_id=drawer_id(slot_of(content, origin, stored), 0, 0),
        wing=wing,
        room=storable(room),
        already_stored=isinstance(outcome, Skip),
        warnings=["a secret or private passage in the note was masked"] if "[masked:" in stored else [],
    )
