"""Reminders for a prompt or a reply: the two entries most likely to hold what it needs."""

import math
import sqlite3
from collections.abc import Iterator, Set
from dataclasses import replace
from datetime import datetime
from functools import cache

from stillroom_palace.index import scripts
from stillroom_palace.index.embedding import Embedder
from stillroom_palace.knowledge.curation.speech import voice_of
from stillroom_palace.model import terms
from stillroom_palace.model.entries import Kind
from stillroom_palace.palace import Palace
from stillroom_palace.recall.reminders import gate, replies, subject
from stillroom_palace.recall.reminders.excerpts import Excerpts
from stillroom_palace.recall.reminders.memories import (
    MOST_MEMORIES,
    InContext,
    Knowledge,
    Recollection,
    Silence,
)
from stillroom_palace.recall.reminders.quotable import ASKED, Part, Passage, Reading
from stillroom_palace.recall.reminders.subject import Subject
from stillroom_palace.recall.search.packing import repeats
from stillroom_palace.recall.search.query import understand
from stillroom_palace.recall.search.ranking import Ranking, rank
from stillroom_palace.recall.search.scope import Scope

_DEPTH = 24
# A prompt that is typed in every session would otherwise fill the whole depth with its own copies.
_COPIES = 3
# Reading an entry in its conversation is most of the wait, and only two are quoted.
_MOST_ENTRIES = 6
# What the gate finds close counts in the order too, as a reminder has room for so little.
_GATES_SAY = 0.5


def recollect(
    palace: Palace, wing: str, text: str, known: InContext, max_chars: int, embedder: Embedder | None
) -> Recollection | Silence:
    query = understand(text, datetime.now().astimezone())
    with palace.database.reading() as db:
        knowledge = known.knowledge(db)
        if (about := subject.of(query, knowledge)) is None:
            return "no_subject"
        by_words_alone = not scripts.is_readable(query.text, embedder)
        scope = Scope(palace.catalog, known.everything_else(wing))
        model = None if by_words_alone else embedder
        ranking = rank(palace, db, scope, query, model, depth=_DEPTH, tool_texts=0, copies=_COPIES)
        if ranking is None:
            return "no_match"
        found = _quotable(db, scope, ranking, about, knowledge)
    if not found.passages:
        return "nothing_to_quote"
    quotable = {index: (passage.part, found.text(index)) for index, passage in found.passages.items()}
    odds = gate.odds(scope, ranking.spans, about, quotable, by_words_alone=by_words_alone)
    confidence = 1 / (1 + math.exp(-odds.max()))
    # Any of the best matches may hold an answer. What comes unasked must earn its own place.
    bar = gate.NEVER + 1 if about.asks and not about.is_at_hand and not by_words_alone else 0
    least = min(odds[list(quotable)].max(), bar)
    found = replace(found, ranking=replace(ranking, scores=ranking.scores + _GATES_SAY * odds.clip(-8, 20)))
    contenders = found.contenders({found.entry(index) for index in quotable if odds[index] >= least})
    leaders = [found.row(own[0]) for own in contenders[:MOST_MEMORIES]]
    candidate_ids = [row["drawer_id"] for row in leaders]
    new = [
        own
        for own in contenders
        if not knowledge.holds(found.entry(own[0]), ranking.spans.spans[own[0]].terms)
    ]
    # Once the best answer has been given, working down the list would only add noise.
    if not new or any(row["entry"] in knowledge.entries for row in leaders):
        return Recollection(confidence, candidate_ids, [])
    return Recollection(confidence, candidate_ids, found.best_of(new, max_chars, known.branch))


def _quotable(
    db: sqlite3.Connection, scope: Scope, ranking: Ranking, about: Subject, knowledge: Knowledge
) -> Excerpts:
    wanted, spans = gate.parts_wanted(about, ranking.spans), ranking.spans
    found = Excerpts(ranking, {}, {})
    entries: set[int] = set()
    for index, passage in _passages(db, ranking, wanted, entries):
        if passage.part in (*ASKED, Part.REMARK) and found.row(index)["kind"] == Kind.MESSAGE:
            if (entry := int(spans.entry[index])) not in found.outcomes:
                found.outcomes[entry] = replies.closing(db, scope, found.row(index), knowledge)
            if found.outcomes[entry] is not None:
                # A remark that drew a real answer was a request after all.
                passage = replace(passage, part=Part.REQUEST)
            elif passage.part in ASKED:
                if not (about.wants_own_words and passage.part is Part.REQUEST):
                    continue
                passage = replace(passage, part=Part.REMARK)
        found.passages[index] = passage
        entries.add(found.entry(index))
    return found


def _passages(
    db: sqlite3.Connection, ranking: Ranking, wanted: Set[Part], taken: Set[int]
) -> Iterator[tuple[int, Passage]]:
    """Yield what may be quoted of each span that says something, best first, until enough entries are taken."""
    spans, stale, asked = ranking.spans, _stale(ranking), terms.terms(ranking.spans.matches.query.text)
    reading = cache(lambda place: Reading(db, spans.rows[place]))
    for index in ranking.order.tolist():
        span, place = spans.spans[index], int(spans.place[index])
        row = spans.rows[place]
        if len(taken) >= _MOST_ENTRIES and row["entry"] not in taken:
            continue
        # An earlier asking of the same thing matches perfectly, and tells nothing.
        if index in stale or spans.rating[index] < 0 or repeats(span.terms, asked):
            continue
        if Part.FINDING not in wanted and voice_of(row["kind"], row["role"]) != "user":
            continue
        if (passage := reading(place).passage(span.start, span.end)) is None or passage.part not in wanted:
            continue
        # "Done, all checks pass" was true for a moment.
        if passage.part is Part.RULE or subject.content(
            terms.terms(row["text"][passage.start : passage.end])
        ):
            yield index, passage


def _stale(ranking: Ranking) -> set[int]:
    """Return the replaced spans, and those beside one that match less well: its reason, or a "got it"."""
    spans, matched = ranking.spans, ranking.scores - ranking.parts["currency"]
    return {
        other
        for index in ranking.replaced
        for other in spans.holding(int(spans.place[index]), None)
        if matched[other] <= matched[index]
    }
