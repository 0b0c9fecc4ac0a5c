"""Crossing: does recall reach across wings, aliases and hops?"""

import sqlite3
from collections.abc import Iterator
from itertools import islice, permutations

import numpy as np
from numpy.typing import NDArray

from stillroom_events.operations.diagnosis import Category
from stillroom_palace.diagnosis import hops, probes
from stillroom_palace.diagnosis.advice import Finding, verdict
from stillroom_palace.diagnosis.conditions import Condition, Probe, Scores, ask, scored
from stillroom_palace.diagnosis.examination import FEWEST, Examination
from stillroom_palace.knowledge.graph import entities
from stillroom_palace.model import terms
from stillroom_palace.recall.search.scope import Filters, Scope
from stillroom_palace.store import drawers, keywords

# A word in more wings than this is no topic.
_MOST_WINGS = 3
_SHORTEST_TOPIC = 5
_MOST_DRAWERS_TRIED = 400
# With more passages than this under the name itself, they alone may fill the budget.
_CROWD = 5


def crossing(exam: Examination) -> Category:
    by_hops = hops.of_questions if exam.request.questions else hops.of_graph
    return verdict("crossing", [_across_wings(exam), _through_aliases(exam), *by_hops(exam)])


def _across_wings(exam: Examination) -> Finding:
    with exam.palace.database.reading() as db:
        topics = list(islice(_shared_topics(exam, db), exam.half_sample))
    scores, misses = list[Scores](), []
    for word, wings in topics:
        trial, term = ask(exam, Probe(word, word, (), None)), terms.stem(word)
        silent: dict[Condition, set[str]] = {
            condition: wings - {each.wing for each in results if term in terms.terms(each.text)}
            for condition, results in trial.results.items()
        }
        scores.append({condition: 1 - len(own) / len(wings) for condition, own in silent.items()})
        misses += [f"“{word}” in all wings brought nothing from {wing}" for wing in sorted(silent["b"])]
    found = scored(
        "across_wings",
        "Wings heard from on a topic that they share",
        scores,
        reason=f"it takes {FEWEST} topics that two or three wings share",
        threshold=0.7,
        next_step="one wing crowds out the others: ask each with `stillroom search --wing W`",
    )
    return found, misses


def _shared_topics(exam: Examination, db: sqlite3.Connection) -> Iterator[tuple[str, set[str]]]:
    """Yield words that the dialogue of a few wings holds, with those wings."""
    if len(exam.palace.catalog.wing_sizes()) < 2:
        return
    scope, tried = Scope(exam.palace.catalog, Filters()), set[str]()
    names = list(exam.palace.catalog.wings)
    for row in islice(probes.shuffled(exam, db), _MOST_DRAWERS_TRIED):
        exam.step()
        words = [
            w.lower() for w in probes.content_words(row["text"]) if w.isalpha() and len(w) >= _SHORTEST_TOPIC
        ]
        for word in exam.draw(words, count=10):
            if (term := terms.stem(word)) in tried:
                continue
            tried.add(term)
            places = scope.places(keywords.holders(db, term))
            places = places[scope.is_dialogue[places]]
            wings = {names[code] for code in np.unique(scope.columns.wing[places])}
            if 2 <= len(wings) <= _MOST_WINGS and row["wing"] in wings and not _has_copies(scope, places):
                yield word, wings
                break


def _has_copies(scope: Scope, places: NDArray[np.intp]) -> bool:
    """Search shows a text once, however many wings hold it."""
    columns = scope.columns
    texts = list(zip(columns.vector[places].tolist(), columns.chars[places].tolist(), strict=True))
    return len(set(texts)) < len(set(zip(texts, columns.wing[places].tolist(), strict=True)))


def _through_aliases(exam: Examination) -> Finding:
    scope = Scope(exam.palace.catalog, Filters(exam.wing))
    with exam.palace.database.reading() as db:
        pairs = [pair for names in entities.aliased_names(db) for pair in permutations(names[:10], 2)]
        found = (
            probe
            for pair in exam.draw(pairs, count=_MOST_DRAWERS_TRIED)
            if (probe := _renamed(exam, db, scope, *pair))
        )
        chosen = list(islice(found, exam.half_sample))
    scores, misses = list[Scores](), []
    for probe in chosen:
        asked, written = terms.of_name(probe.name), terms.of_name(probe.expected[0])
        held = {
            condition: [terms.terms(each.text) for each in results]
            for condition, results in ask(exam, probe).results.items()
        }
        scores.append(
            {c: any(written <= own and not asked <= own for own in each) for c, each in held.items()}
        )
        if not scores[-1]["b"]:
            misses.append(f"“{probe.text}” brought no drawer that says “{probe.expected[0]}” instead")
    reading = scored(
        "through_aliases",
        "Drawers found by another name",
        scores,
        reason="no name in a drawer has an alias; `stillroom kg-alias` adds one",
        fewest=1,
        threshold=0.7,
        next_step="search by the name that the drawer uses; `stillroom kg-query NAME` lists its aliases",
    )
    return reading, misses


def _renamed(
    exam: Examination, db: sqlite3.Connection, scope: Scope, asked: str, written: str
) -> Probe | None:
    """Ask by one name for what was written only under the other."""
    exam.step()
    under_asked, under_written = (
        scope.places(keywords.holders(db, *terms.of_name(name))) for name in (asked, written)
    )
    places = np.setdiff1d(under_written, under_asked)
    places = places[scope.is_dialogue[places]]
    for row in drawers.by_number(db, scope.drawers[places[:1]]).values():
        others = [
            word
            for word in probes.content_words(row["text"])
            if not terms.terms(word) & terms.of_name(written)
        ]
        crowded = (scope.columns.wing[under_asked] == scope.columns.wing[places[0]]).sum() > _CROWD
        hint = exam.draw(others, count=2) if crowded else []
        return Probe(asked, " ".join([asked, *hint]), (written,), row["wing"])
    return None
