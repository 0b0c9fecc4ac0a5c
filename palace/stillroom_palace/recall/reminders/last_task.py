"""The reminder for a session that opens by taking up what the one before it finished."""

import math
import re
import sqlite3
from dataclasses import replace

from stillroom_palace.knowledge.curation.speech import own_words
from stillroom_palace.knowledge.language.phrasing import is_english, words_of
from stillroom_palace.model.quoting import inert
from stillroom_palace.palace import Palace
from stillroom_palace.recall.briefing import left_off, sessions, task
from stillroom_palace.recall.briefing.items import Scope
from stillroom_palace.recall.reminders.memories import InContext, Recollection
from stillroom_palace.recall.reminders.subject import content
from stillroom_palace.recall.search import spans
from stillroom_palace.recall.search.scope import Filters
from stillroom_palace.recall.search.scope import Scope as Drawers
from stillroom_palace.store import keywords

# A prompt names its subject at its start.
_OPENING_CHARS = 300
_FEWEST_SHARED, _LEAST_SHARE = 2, 0.25
_FEW_DRAWERS, _RARE = 30, 0.02
# It is one text and not the best of thousands, so a few words in common are no chance.
_CONFIDENCE = 0.75
_LONG_WORD = 5
_RESUMES = re.compile(
    r"\b(?:(?:pick up )?where (?:did )?we (?:left|leave) off|where were we|(?:last|previous) session)\b", re.I
)
_GAP = " […] "


def recollect(
    palace: Palace, db: sqlite3.Connection, wing: str, prompt: str, known: InContext, room: int
) -> Recollection | None:
    """Quote the report that ended the branch's last task, if the session's first prompt is about that task."""
    opening = own_words(prompt)[:_OPENING_CHARS]
    about, resumes = _subject(opening), _RESUMES.search(opening)
    if not (resumes or len(about) >= _FEWEST_SHARED) or not known.session_id or known.has_replied(db):
        return None
    scope = Scope(db, wing, known.branch)
    before = left_off.last_here(
        scope, [each for each in sessions.recent(scope) if each.id != known.session_id]
    )
    if before is None or (last := task.last(scope, before.id)).report is None:
        return None
    shared = about & words_of("\n".join(item.quotation.text for item in last.told))
    is_about_it = len(shared) >= max(_FEWEST_SHARED, _LEAST_SHARE * len(about))
    if resumes:
        takes_it_up = is_about_it or len(about) < _FEWEST_SHARED
    else:
        takes_it_up = is_about_it and _has_a_rare_one(palace, scope, before.id, shared)
    if not takes_it_up:
        return None
    asked, report = last.told[0].quotation, last.report.quotation
    # "Reverted." says nothing without its request.
    needed = [] if asked is report or about & words_of(report.text) else [asked]
    each = room // (len(needed) + 1)
    quoted = [replace(one, text=_bearing_on(about, one.text, each)) for one in (*needed, report)]
    return Recollection(_CONFIDENCE, [report.drawer_id], [] if report.drawer_id in known.shown else quoted)


def _has_a_rare_one(palace: Palace, scope: Scope, session_id: str | None, words: frozenset[str]) -> bool:
    """Any two tasks of a project share its everyday words. A long session does not make its own subject one."""
    own = ((session_id, -math.inf, math.inf),) if session_id else ()
    drawers = Drawers(palace.catalog, Filters(scope.wing, hidden=own))
    most = max(_FEW_DRAWERS, _RARE * len(drawers))
    return any(len(drawers.places(keywords.holders(scope.db, word))) <= most for word in words)


def _subject(opening: str) -> frozenset[str]:
    """Outside English the words that name nothing are not known, but most of them are short."""
    shortest = 0 if is_english(opening) else _LONG_WORD
    return frozenset(word for word in content(words_of(_RESUMES.sub("", opening))) if len(word) >= shortest)


def _bearing_on(about: frozenset[str], report: str, room: int) -> str:
    """Keep the sentences that hold most of the subject, in their own order."""
    said = [inert(report[span.start : span.end]) for span in spans.of(report, dialogue=True)]
    chosen: set[int] = set()
    for n in sorted(range(len(said)), key=lambda n: -len(about & words_of(said[n]))):
        if not chosen or sum(len(said[each]) + len(_GAP) for each in chosen) + len(said[n]) <= room:
            chosen.add(n)
    joined = "".join((" " if n - 1 in chosen else _GAP) + said[n] for n in sorted(chosen))
    return joined.removeprefix(_GAP).strip()[:room]
