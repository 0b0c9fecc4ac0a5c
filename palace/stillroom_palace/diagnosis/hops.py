"""Recall by hop depth: of the user's questions, or of chains of facts that no single drawer spells out."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from stillroom_events.operations.graph import Traverse
from stillroom_events.operations.recall import Drawer
from stillroom_events.readings import brief
from stillroom_palace.diagnosis import probes
from stillroom_palace.diagnosis.advice import Finding
from stillroom_palace.diagnosis.conditions import Scores, Trial, scored, scores
from stillroom_palace.diagnosis.examination import FEWEST, Examination
from stillroom_palace.diagnosis.retrieval import flat, unstructured
from stillroom_palace.knowledge.graph import entities
from stillroom_palace.knowledge.graph.facts import HOLDS, IN_WING
from stillroom_palace.knowledge.graph.traversal import HUBS, traverse
from stillroom_palace.knowledge.graph.vocabulary import takes_value
from stillroom_palace.model import terms
from stillroom_palace.store import keywords
from stillroom_palace.store.queries import turns

DEPTHS = (1, 2, 3)
_FACTS = f"SELECT wing, subject_id, predicate, object_id FROM dated_facts WHERE {IN_WING} AND {HOLDS}"
# Nobody asks for these by name.
_UNNAMED = ("drawer", "cluster", "decision")
_MOST_STARTS, _MOST_ENDS = 200, 5

Links = dict[str, set[str]]


@dataclass(frozen=True)
class _Chains:
    start: str
    wing: str | None
    # For each depth, an entity that is that many facts away and no fewer.
    ends: dict[int, str]


def of_questions(exam: Examination) -> Iterator[Finding]:
    # One hop is a lookup, and is judged there.
    for depth, threshold in zip(DEPTHS, (None, 0.5, 0.3), strict=True):
        trials = [each for each in exam.once(probes.trials) if min(max(each.probe.hops, 1), 3) == depth]
        reading = scored(
            f"hops_{depth}",
            f"Expected text returned, {_hops(depth)} away",
            scores(trials, Trial.recall),
            reason=f"no question has `min_hops: {depth}`",
            fewest=1,
            threshold=threshold,
            next_step="search takes one step at a time: `stillroom remember` the conclusion in one note",
        )
        misses = [
            f"{trial.probe.name} ({_hops(depth)}) missed “{brief(missing[0])}”"
            for trial in trials
            if (missing := trial.probe.missing(trial.results["b"]))
        ]
        yield reading, misses


def of_graph(exam: Examination) -> Iterator[Finding]:
    found: dict[int, list[Scores]] = {depth: [] for depth in DEPTHS}
    misses: dict[int, list[str]] = {depth: [] for depth in DEPTHS}
    with exam.palace.database.reading() as db:
        chosen = list(islice(_chains(exam, db), exam.half_sample))
    for chains in chosen:
        asked, walked = entities.plain_name(chains.start), _walked(exam, chains)
        alone, by_vector = unstructured(exam, asked), flat(exam, asked)
        for depth, end in chains.ends.items():
            found[depth].append({"b": end in walked[depth], "c": _names(alone, end)})
            if by_vector is not None:
                found[depth][-1]["a"] = _names(by_vector, end)
            if end not in walked[depth]:
                misses[depth].append(f"{_hops(depth)} from {brief(chains.start)} did not reach {brief(end)}")
    for depth, threshold in zip(DEPTHS, (0.9, 0.7, 0.5), strict=True):
        reading = scored(
            f"hops_{depth}",
            f"Entities reached, {_hops(depth)} away",
            found[depth],
            reason=f"it takes {FEWEST} chains of {_hops(depth)} in the graph",
            threshold=threshold,
            next_step=f"the walk ends at its limit: `stillroom traverse NAME --max-hops {depth} --limit 500`",
        )
        yield reading, misses[depth]


def _chains(exam: Examination, db: sqlite3.Connection) -> Iterator[_Chains]:
    by_wing = _links(exam, db)
    starts = [(name, wing) for wing, links in by_wing.items() for name in links if not _is_session(name)]
    for start, wing in exam.draw(starts, count=_MOST_STARTS):
        exam.step()
        seen, ring, ends = {start}, {start}, {}
        for depth in DEPTHS:
            ring = {
                other for name in ring for own in {wing, None} for other in by_wing[own].get(name, ())
            } - seen
            seen |= ring
            for _, end in exam.draw(((start, end) for end in ring), count=_MOST_ENDS):
                if depth == 1 or not _said_together(db, start, end):
                    ends[depth] = end
                    break
        if ends and terms.of_name(entities.plain_name(start)):
            yield _Chains(start, wing, ends)


def _links(exam: Examination, db: sqlite3.Connection) -> dict[str | None, Links]:
    """Read each wing's graph from the facts themselves, so that the walk is not its own judge."""
    aliases = entities.canonical_ids(db)
    by_wing: dict[str | None, Links] = {None: {}}
    for wing, subject, predicate, object in db.execute(_FACTS, {"wing": exam.wing, "at": exam.now}):
        one, other = aliases.get(subject, subject), aliases.get(object, object)
        types = {entities.type_of(one), entities.type_of(other)}
        if not takes_value(subject, predicate) and types.isdisjoint((*HUBS, *_UNNAMED)):
            links = by_wing.setdefault(wing, {})
            links.setdefault(one, set()).add(other)
            links.setdefault(other, set()).add(one)
    return by_wing


def _said_together(db: sqlite3.Connection, start: str, end: str) -> bool:
    """If one drawer names both, a single lookup would do."""
    wanted = terms.of_name(entities.plain_name(start))
    if not _is_session(end):
        return bool(len(keywords.holders(db, *wanted, *terms.of_name(entities.plain_name(end)))))
    own = set(turns.drawers_of(db, entities.plain_name(end)))
    return not own.isdisjoint(keywords.holders(db, *wanted).tolist())


def _walked(exam: Examination, chains: _Chains) -> dict[int, set[str]]:
    """Return what `traverse` names at each depth, with its default limit and within the budget."""
    limit, room = Traverse.model_fields["limit"].default, exam.request.max_chars
    reached: dict[int, set[str]] = defaultdict(set)
    exam.step()
    with exam.palace.database.reading() as db:
        walk = traverse(
            db, chains.start, wing=chains.wing, max_hops=max(chains.ends), limit=limit, at=exam.now
        )
        for node in walk.nodes:
            room -= len(node.name)
            for depth in range(node.hops, max(DEPTHS) + 1) if room >= 0 else ():
                reached[depth].add(entities.canonical(db, entities.normalise(node.name)))
    return reached


def _names(results: Sequence[Drawer], entity: str) -> bool:
    name = entities.plain_name(entity)
    if _is_session(entity):
        return any(each.session_id == name for each in results)
    return any(terms.of_name(name) <= terms.terms(each.text) for each in results)


def _is_session(entity: str) -> bool:
    return entities.type_of(entity) == "session"


def _hops(depth: int) -> str:
    return f"{depth} hop{'s' * (depth > 1)}"
