"""The reminder for a session that opens by taking up what the one before it finished."""

import sqlite3
from dataclasses import replace

from stillroom_palace.knowledge.curation.speech import own_words
from stillroom_palace.knowledge.language.phrasing import words_of
from stillroom_palace.model.entries import Kind
from stillroom_palace.model.quoting import inert
from stillroom_palace.recall.briefing import task
from stillroom_palace.recall.briefing.items import Scope
from stillroom_palace.recall.reminders.memories import InContext, Recollection
from stillroom_palace.recall.reminders.subject import content
from stillroom_palace.recall.search import spans
from stillroom_palace.store.queries.conversation import latest

# A prompt names its subject at its start.
_OPENING_CHARS = 300
_FEWEST_SHARED, _LEAST_SHARE = 2, 0.25
# It is one text and not the best of thousands, so a few words in common are no chance.
_CONFIDENCE = 0.75
_GAP = " […] "


def recollect(
    db: sqlite3.Connection, wing: str, prompt: str, known: InContext, room: int
) -> Recollection | None:
    """Quote the report that ended the branch's last task, if the session's first prompt shares its words."""
    about = content(words_of(own_words(prompt)[:_OPENING_CHARS]))
    if len(about) < _FEWEST_SHARED or not known.session_id or known.has_replied(db):
        return None
    scope = Scope(db, wing, known.branch)
    for reply in latest(db, wing, Kind.MESSAGE, "assistant", 1, headless=False):
        for item in task.last(scope, reply["session_id"]).report if scope.is_here(reply["branch"]) else ():
            report = item.quotation
            if len(about & words_of(report.text)) >= max(_FEWEST_SHARED, _LEAST_SHARE * len(about)):
                new = [replace(report, text=_bearing_on(about, report.text, room))]
                return Recollection(
                    _CONFIDENCE, [report.drawer_id], [] if report.drawer_id in known.shown else new
                )
    return None


def _bearing_on(about: frozenset[str], report: str, room: int) -> str:
    """Keep the sentences that hold most of the subject, in their own order."""
    said = [inert(report[span.start : span.end]) for span in spans.of(report, dialogue=True)]
    chosen: set[int] = set()
    for n in sorted(range(len(said)), key=lambda n: -len(about & words_of(said[n]))):
        if not chosen or sum(len(said[each]) + len(_GAP) for each in chosen) + len(said[n]) <= room:
            chosen.add(n)
    joined = "".join((" " if n - 1 in chosen else _GAP) + said[n] for n in sorted(chosen))
    return joined.removeprefix(_GAP).strip()[:room]
