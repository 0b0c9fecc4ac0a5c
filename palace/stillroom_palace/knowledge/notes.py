"""Notes: text that a user or an agent asked to have remembered."""

import time

from stillroom_events.errors import StillroomError
from stillroom_events.operations.filing import Remembered
from stillroom_palace.knowledge.curation import passes, speech, supersession
from stillroom_palace.knowledge.language import everywhere
from stillroom_palace.model.entries import Content, Kind, Origin, Skip, storable
from stillroom_palace.palace import Palace
from stillroom_palace.store import former_wings, wings
from stillroom_palace.store.filing import DUPLICATE, drawer_id, slot_of
from stillroom_palace.store.queries import decided

_READING_S = 2.0
_LONGEST_RULE = 600


def remember(
    palace: Palace, text: str, *, wing: str | None, room: str, project: str, now: float
) -> Remembered:
    """File a note. The same words in the same room are one note, so a repeated call is harmless.

    Once a note has been superseded or withdrawn, its words are a return to it, and are filed again.
    """
    if wing is None and _is_for_every_project(text):
        wing = everywhere.WING
    note = _file(palace, text, wing, room, project, now)
    if note.already_stored:
        # What superseded it may have been filed a moment ago.
        passes.read_until(palace, time.monotonic() + _READING_S)
        supersession.weigh(palace, note.wing)
        note = _file(palace, text, wing, room, project, now)
    return note


def _is_for_every_project(text: str) -> bool:
    """All of the note would be told everywhere, so each of its sentences must say so."""
    said = speech.own_sentences(text, Kind.NOTE, "note")
    rules = [everywhere.is_rule(text[each.start : each.end], each.heading) for each in said]
    return bool(rules) and all(rules) and len(text) <= _LONGEST_RULE


def _file(palace: Palace, text: str, wing: str | None, room: str, project: str, now: float) -> Remembered:
    content, stored = Content("note", Kind.NOTE, text, room), storable(text)
    with palace.filing() as filing:
        wing = wing or wings.assign(filing.db, project)
        # The note may have been filed under a name that the wing had before.
        origins = [
            Origin(now, record_id=f"note:{name}:{room}") for name in former_wings.names_of(filing.db, wing)
        ]
        origin = next((each for each in origins if filing.has_had(content, each)), origins[0])
        while decided.had_ended(filing.db, slot_of(content, origin, stored), now):
            origin = Origin(now, record_id=f"again:{origin.record_id}")
        filing.allow_again(content, origin)
        outcome = filing.file(content, origin, wing)
        if isinstance(outcome, Skip) and outcome.reason != DUPLICATE:
            raise StillroomError(
                f"there is nothing to remember: the note is {outcome.reason.replace('_', ' ')}"
            )
    return Remembered(
        drawer_id=drawer_id(slot_of(content, origin, stored), 0, 0),
        wing=wing,
        room=storable(room),
        already_stored=isinstance(outcome, Skip),
        warnings=["a secret or private text in the note was masked"] if "[masked:" in stored else [],
    )
