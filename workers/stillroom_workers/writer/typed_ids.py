"""Making whole the ids in a call, so that no handler sees a prefix. An argument's name says what it takes."""

import sqlite3
from typing import Any

from stillroom_events import ids
from stillroom_events.errors import NotFound
from stillroom_events.operations import browsing, erasure, recall, upkeep
from stillroom_events.operations.base import Operation, Reach
from stillroom_palace.store import tombstones
from stillroom_palace.store.queries import ids as stored
from stillroom_workers.writer.handlers.call import Call

_KINDS = {
    "drawer_id": "drawer",
    "drawer_ids": "drawer",
    "around": "drawer",
    "keep": "drawer",
    "session": "session",
    "conflict_id": "conflict",
}
# Their `session` names an event log.
_OF_THE_LOG = (browsing.FEED, upkeep.GARDEN)
# Their `session` is a filter, which may match nothing.
_FILTERED = (recall.SEARCH, browsing.DRAWERS)


def resolved(
    call: Call, operation: Operation[Any, Any], arguments: dict[str, Any]
) -> tuple[dict[str, Any], list[str]]:
    """Return the arguments with whole ids, and warnings."""
    names = {name for name in _KINDS if arguments.get(name)}
    # A caller's own session is new to the palace at first.
    if operation in _OF_THE_LOG or "session" in operation.marked(Reach.RECORDS):
        names.discard("session")
    if not names:
        return arguments, []
    request, whole, warnings = operation.parse(arguments), dict(arguments), []
    with call.palace.database.reading() as db:
        for name in names:
            kind, typed = _KINDS[name], getattr(request, name)
            # A page lists what is left of its ids. An erasure also looks in queues and palaces set aside,
            # and `get` on the server.
            may_be_absent = isinstance(typed, list) or operation in (erasure.FORGET, recall.GET)
            if isinstance(typed, list):
                whole[name] = [_whole(db, kind, each, may_be_absent=may_be_absent) for each in typed]
                continue
            try:
                whole[name] = _whole(db, kind, typed, may_be_absent=may_be_absent)
            except NotFound as unknown:
                if kind != "session" or operation not in _FILTERED:
                    raise
                warnings.append(str(unknown))
    return whole, warnings


def _whole(db: sqlite3.Connection, kind: str, typed: str, *, may_be_absent: bool) -> str:
    start, beginning = ids.bare(typed), stored.BEGINNING[kind]
    # A host's id may itself look dressed.
    if start != typed and typed in beginning(db, typed, 1):
        return typed
    # To forget a session twice must not take another whose id it begins.
    if forgotten := next((name for name in (typed, start) if tombstones.has_name(db, kind, name)), None):
        return forgotten
    if found := ids.meant(kind, typed, beginning(db, start, ids.NAMED + 1)):
        return found
    # A conflict is derived, and its handler catches up first.
    if may_be_absent or kind == "conflict":
        return start
    raise stored.unknown(db, kind, start)
