"""Cutting a wide scope down to the drawers that stand a chance, so that ranking costs the same at any size."""

import sqlite3
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from stillroom_palace.recall.search.candidates import Matches
from stillroom_palace.recall.search.signals import best

WIDE = 12_000
_BY_WORDS, _BY_MEANING, _BY_TIME, _REQUESTS = 500, 300, 300, 30
# The drawers on each side come too: they may be the question or the answer.
_AROUND = np.arange(-3, 4)
_BROUGHT_ALONG = """
    SELECT successor FROM supersessions UNION ALL SELECT earlier FROM conflicts UNION ALL SELECT later FROM conflicts
"""


def narrowed(db: sqlite3.Connection, matches: Matches, depth: int) -> Matches:
    scope, words, meaning = matches.scope, matches.words, matches.meaning
    if len(scope) <= WIDE or depth > _BY_MEANING:
        return matches
    matching = np.flatnonzero(words.held != 0)
    closest = best(np.where(meaning.known, meaning.cosine, -np.inf), _BY_MEANING)
    spoken = matching[scope.is_dialogue[matching]]
    chosen = [
        matching[best(words.mass[matching], _BY_WORDS)],
        spoken[best(words.bm25[spoken], _BY_WORDS)],
        closest[meaning.known[closest]],
        scope.places(np.array([number for (number,) in db.execute(_BROUGHT_ALONG)], int)),
    ]
    if period := matches.query.period:
        times = scope.columns.authored_at
        within = np.flatnonzero((period.start <= times) & (times < period.end))
        chosen.append(
            within[best(words.bm25[within] + meaning.cosine[within] + scope.is_dialogue[within], _BY_TIME)]
        )
    kept = np.zeros(len(scope), np.bool_)
    kept[np.clip(np.concatenate(chosen)[:, None] + _AROUND, 0, len(scope) - 1)] = True
    if not kept.any():
        return matches
    # Only these sessions need an outline, which would take longer than all the rest for the whole scope.
    sessions = scope.columns.session
    near = np.flatnonzero(np.isin(sessions, sessions[kept], kind="table"))
    matches, kept = _only(matches, near), kept[near]
    return _only(matches, np.flatnonzero(kept | _ends_of_tasks(matches, kept)))


def _only(matches: Matches, places: NDArray[np.intp]) -> Matches:
    words, meaning = matches.words, matches.meaning
    return replace(
        matches,
        scope=matches.scope.only(places),
        words=replace(
            words,
            held=words.held[places],
            mass=words.mass[places],
            bm25=words.bm25[places],
            session_bm25=words.session_bm25[places],
        ),
        meaning=replace(
            meaning,
            known=meaning.known[places],
            cosine=meaning.cosine[places],
            session_mean=meaning.session_mean[places],
        ),
    )


def _ends_of_tasks(matches: Matches, kept: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Mark the requests behind what is kept, and the replies that closed the best of them."""
    outline, drawers, words = matches.scope.outline, matches.scope.drawers, matches.words
    task = outline.task[drawers]
    requests = outline.requests[drawers] & (words.held != 0) & np.isin(task, task[kept], kind="table")
    leading = task[requests][best(words.bm25[requests], _REQUESTS)]
    return np.asarray(requests | (outline.closes[drawers] & np.isin(task, leading, kind="table")))
