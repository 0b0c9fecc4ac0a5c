"""Paging through drawers, and counting them by day."""

import json
import sqlite3
from collections import Counter
from contextlib import suppress

import numpy as np

from stillroom_events import times
from stillroom_events.operations.browsing import DrawerPage, Drawers, ListedDrawer
from stillroom_palace.palace import Palace
from stillroom_palace.recall.search.scope import Filters, Scope
from stillroom_palace.store import drawers
from stillroom_palace.store.queries import columns, conversation

# Every time zone's midnight falls on a multiple of this.
_QUARTER_HOUR_S = 900
_RATINGS = {1: "useful", -1: "not-useful"}


def days(palace: Palace, wing: str | None) -> dict[str, int]:
    moments = Scope(palace.catalog, Filters(wing)).columns.authored_at
    quarters, sizes = np.unique(moments // _QUARTER_HOUR_S, return_counts=True)
    counted: Counter[str] = Counter()
    for quarter, size in zip(quarters.tolist(), sizes.tolist(), strict=True):
        # An imported time at the very edge of the calendar may have no local date.
        with suppress(ValueError, OverflowError):
            counted[times.day(quarter * _QUARTER_HOUR_S)] += size
    return dict(counted)


def page(palace: Palace, request: Drawers) -> DrawerPage:
    with palace.database.reading() as db:
        if request.around:
            middle = drawers.by_id(db, request.around)
            numbers = conversation.thread(db, middle)
            start = max(0, numbers.index(middle["id"]) - request.limit // 2)
        else:
            numbers, start = _newest_first(palace, db, request), 0
        if request.offset is not None:
            start = request.offset
        listed = _listed(db, numbers[start : start + request.limit])
    return DrawerPage(drawers=listed, offset=start, total=len(numbers))


def _newest_first(palace: Palace, db: sqlite3.Connection, request: Drawers) -> list[int]:
    among: set[int] | None = None
    if request.drawer_ids:
        among = {row["id"] for row in columns.named(db, map(str.lower, request.drawer_ids))}
    if request.pinned:
        pinned = {number for (number,) in db.execute("SELECT drawer FROM standing WHERE pinned")}
        among = pinned if among is None else among & pinned
    only = None if among is None else tuple(among)
    scope = Scope(palace.catalog, Filters(request.wing, request.room, session=request.session, among=only))
    # The parts of one entry share its time, and the stable sort keeps them in reading order.
    numbers: list[int] = scope.drawers[np.argsort(-scope.columns.authored_at, kind="stable")].tolist()
    return numbers


def _listed(db: sqlite3.Connection, numbers: list[int]) -> list[ListedDrawer]:
    rows = drawers.by_number(db, numbers)
    query = "SELECT * FROM standing WHERE drawer IN (SELECT value FROM json_each(?))"
    standings = {
        row["drawer"]: {"pinned": row["pinned"], "rating": _RATINGS.get(row["rating"]), "uses": row["uses"]}
        for row in db.execute(query, (json.dumps(numbers),))
    }
    untouched = {"pinned": False, "rating": None, "uses": 0}
    return [
        ListedDrawer.model_validate(drawers.fields(rows[number]) | standings.get(number, untouched))
        for number in numbers
        if number in rows
    ]
