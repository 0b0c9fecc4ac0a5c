"""What came of an earlier request: the reply that closed its turn."""

import math
import sqlite3

import numpy as np

from stillroom_palace import passages, terms
from stillroom_palace.interject.memories import Knowledge, quotation
from stillroom_palace.quoting import Quotation, inert
from stillroom_palace.retrieval import currency
from stillroom_palace.retrieval.scope import Scope
from stillroom_palace.store import drawers

# "Done, and the checks pass" adds nothing to the request.
_FEWEST_NEW_WORDS = 5
_LEAST_ROOM = 80
_IN_THREAD = """
    entries INDEXED BY main_in_session
    WHERE session_id = :session_id AND wing = :wing AND kind = 'message' AND agent_id IS NULL
    AND authored_at >= :authored_at AND (authored_at, id) > (:authored_at, :entry)
"""
_CLOSING = f"""
    {drawers.SELECT} WHERE d.part = 0 AND d.id NOT IN (SELECT drawer FROM standing WHERE rating < 0) AND e.id = (
        SELECT id FROM {_IN_THREAD} AND role = 'assistant'
        AND authored_at <= (SELECT coalesce(min(authored_at), 9e99) FROM {_IN_THREAD} AND role = 'user')
        ORDER BY authored_at DESC, id DESC LIMIT 1
    )
"""


def is_request(row: sqlite3.Row) -> bool:
    return bool(row["role"] == "user" and row["kind"] == "message" and row["agent_id"] is None)


def closing(
    db: sqlite3.Connection, scope: Scope, request: sqlite3.Row, knowledge: Knowledge, room: int
) -> Quotation | None:
    """Quote the opening of the reply, if that says something new and still holds."""
    row = db.execute(_CLOSING, dict(request)).fetchone()
    if row is None or row["superseded_by"] or row["outdated"] or room < _LEAST_ROOM:
        return None
    # The scope leaves out the session's own turns, and knows the echoes of a replaced decision.
    place = scope.places(np.array([row["id"]]))
    if not len(place) or currency.replacements(db, scope, math.inf, place):
        return None
    text = passages.split(inert(row["text"]), room)[0].strip()
    said = terms.terms(text)
    new = said - terms.terms(request["text"]) - terms.STOP_WORDS
    if len(new) < _FEWEST_NEW_WORDS or knowledge.holds(row["entry"], said):
        return None
    return quotation(row, text)
