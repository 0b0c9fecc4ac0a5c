"""The days on which a session went on after the day it began."""

import heapq
import math
import sqlite3
from collections.abc import Iterator
from datetime import datetime, time
from itertools import groupby

from stillroom_events import times
from stillroom_palace.store.queries import turns

_SPEAKERS = ("user", "assistant")


def resumptions(db: sqlite3.Connection, wing: str, since: float, until: float) -> Iterator[sqlite3.Row]:
    """Yield each such day's first prompt, or else its first reply. The days are the caller's, the latest first."""
    spoken = (turns.newest_first(db, wing, role, since, until) for role in _SPEAKERS)
    messages = heapq.merge(*spoken, key=lambda row: -row["authored_at"])
    for day, rows in groupby(messages, key=lambda row: times.local(row["authored_at"]).date()):
        midnight = (times.on_clock(datetime.combine(day, time())).timestamp(), -math.inf)
        found = []
        for session_id in dict.fromkeys(row["session_id"] for row in rows):
            if not turns.messages(db, wing, session_id, "user", "before", midnight):
                continue
            firsts = (
                row
                for role in _SPEAKERS
                for row in turns.messages(db, wing, session_id, role, "after", midnight)
            )
            first = next(row for row in firsts if times.local(row["authored_at"]).date() == day)
            if since <= first["authored_at"] < until:
                found.append(first)
        yield from sorted(found, key=lambda row: -row["authored_at"])
