"""What came of an earlier request: the reply that closed its turn."""

import math
import sqlite3

import numpy as np

from stillroom_palace.model import passages, terms
from stillroom_palace.model.quoting import inert
from stillroom_palace.recall.reminders.memories import Knowledge
from stillroom_palace.recall.reminders.quotable import Reading
from stillroom_palace.recall.reminders.subject import content
from stillroom_palace.recall.search import currency
from stillroom_palace.recall.search.scope import Scope
from stillroom_palace.store import drawers

# "Done, and the checks pass" adds nothing to the request.
_FEWEST_NEW_WORDS = 3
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


def closing(
    db: sqlite3.Connection, scope: Scope, request: sqlite3.Row, knowledge: Knowledge
) -> sqlite3.Row | None:
    """Return the first drawer of the reply, if that says something new and still holds."""
    row: sqlite3.Row | None = db.execute(_CLOSING, dict(request)).fetchone()
    if row is None or row["superseded_by"] or row["outdated"] or row["rewound"]:
        return None
    # A turn that was cut off ends in narration.
    reading = Reading(db, row)
    passage = reading.passage(0, len(row["text"]))
    if reading.work_followed or passage is None or passage.start:
        return None
    # The scope leaves out the session's own turns, and knows the echoes of a replaced decision.
    place = scope.places(np.array([row["id"]]))
    if not len(place) or currency.replacements(db, scope, math.inf, place):
        return None
    said = terms.terms(row["text"])
    is_news = len(content(said) - terms.terms(request["text"])) >= _FEWEST_NEW_WORDS
    return row if is_news and not knowledge.holds(row["entry"], said) else None


def opening(reply: sqlite3.Row, room: int) -> str:
    return passages.split(inert(reply["text"]), room)[0].strip()
