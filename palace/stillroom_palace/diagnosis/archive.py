"""Archive: are answers about the past right, and does every fact have a source?"""

import sqlite3
from collections.abc import Iterator

from stillroom_events.operations.diagnosis import Category
from stillroom_events.operations.graph import KgQuery
from stillroom_events.readings import brief, share
from stillroom_palace.diagnosis import probes
from stillroom_palace.diagnosis.advice import Finding, verdict
from stillroom_palace.diagnosis.conditions import Condition, Probe, Trial, ask, scored, scores
from stillroom_palace.diagnosis.examination import Examination
from stillroom_palace.diagnosis.graph_sample import MOST_FACTS
from stillroom_palace.knowledge.graph import entities, queries
from stillroom_palace.knowledge.graph.facts import IN_WING
from stillroom_palace.knowledge.graph.vocabulary import STATED, takes_value
from stillroom_palace.model import terms
from stillroom_palace.store.drawers import iso
from stillroom_palace.store.queries import changes, record

# A successor's start is a second witness of when a fact ended. The garden's facts describe drawers, and have no past.
_FACTS = f"""
    SELECT f.*, (SELECT s.valid_from FROM facts s WHERE s.fact_id = substr(f.superseded_by, 6)) AS succeeded_at
    FROM dated_facts f WHERE {IN_WING} AND subject_id NOT GLOB 'drawer:*' AND subject_id NOT GLOB 'cluster:*'
    ORDER BY f.id DESC LIMIT {MOST_FACTS}
"""
_MOMENT_S = 0.5


def archive(exam: Examination) -> Category:
    with exam.palace.database.reading() as db:
        facts = db.execute(_FACTS, {"wing": exam.wing}).fetchall()
        replaced = changes.last_replaced(db, exam.wing)
        findings = [
            _as_of(exam, db, facts),
            _provenance(facts),
            _cited(facts),
            _sources_agree(exam, db, facts),
        ]
    findings.insert(1, _current_leads(exam, replaced))
    return verdict("archive", findings)


def _as_of(exam: Examination, db: sqlite3.Connection, facts: list[sqlite3.Row]) -> Finding:
    """Ask as `kg-query --as-of` does, on each side of a fact's start and of its end."""
    limit, wrong = KgQuery.model_fields["limit"].default, []
    ended = [fact for fact in facts if _end(fact) is not None]
    dated = [fact for fact in facts if _end(fact) is None and fact["valid_from"] is not None]
    chosen = [fact for group in (ended, dated) for fact in exam.draw(group, lambda fact: fact["fact_id"])]
    for fact in chosen:
        exam.step()
        # A project has too many facts to ask by, and a value has no name.
        name = fact["object" if entities.type_of(fact["subject"]) == "project" else "subject"]
        named = queries.named(db, name, fact["wing"])
        for at, holds in _moments(fact):
            answer = queries.about(db, named, fact["wing"], at, limit, fact["predicate"])
            if holds != any(each.fact_id == fact["fact_id"] for each in answer):
                wrong.append(f"as of {iso(at)}, {_triple(fact)} is {'missing' if holds else 'wrongly given'}")
                break
    found = share(
        "as_of",
        "Facts given for just the time that they held",
        len(chosen) - len(wrong),
        len(chosen),
        reason="the graph has no dated facts yet",
        sampled=len(chosen) < len(ended) + len(dated),
        threshold=0.95,
        next_step="`stillroom kg-timeline NAME` shows its dates; `kg-invalidate` ends a fact, and `--limit` shows more",
    )
    return found, wrong


def _end(fact: sqlite3.Row) -> float | None:
    return min((at for at in (fact["ended_at"], fact["succeeded_at"]) if at is not None), default=None)


def _moments(fact: sqlite3.Row) -> Iterator[tuple[float, bool]]:
    start, end = fact["valid_from"], _end(fact)
    for edge in (edge for edge in (start, end) if edge is not None):
        for at in (edge - _MOMENT_S, edge):
            yield at, (start is None or start <= at) and (end is None or at < end)


def _current_leads(exam: Examination, replaced: list[sqlite3.Row]) -> Finding:
    rows = exam.draw(replaced, lambda row: row["drawer_id"], exam.half_sample)
    trials = [
        ask(exam, Probe(row["drawer_id"], probes.cue(row["sentence"]), (row["successor"],), row["wing"]))
        for row in rows
    ]
    found = scored(
        "current_leads",
        "New decisions returned ahead of the old",
        scores(trials, _successor_leads),
        reason="no decision has been replaced",
        fewest=1,
        threshold=0.9,
        next_step="`stillroom pin` the current decision",
    )
    misses = [trial.probe for trial in trials if not _successor_leads(trial, "b")]
    return found, [
        f"“{brief(probe.text)}” did not put {probe.expected[0]} before {probe.name}" for probe in misses
    ]


def _successor_leads(trial: Trial, condition: Condition) -> bool:
    old, [new] = trial.probe.name, trial.probe.expected
    return [each.drawer_id for each in trial.results[condition] if each.drawer_id in (old, new)][:1] == [new]


def _provenance(facts: list[sqlite3.Row]) -> Finding:
    """A stated fact has its provenance in that it was stated, so only a derived one needs a drawer."""
    derived = [fact for fact in facts if fact["origin"] != STATED]
    lacking = [fact for fact in derived if fact["drawer_id"] is None]
    found = share(
        "provenance",
        "Derived facts whose source drawer opens",
        len(derived) - len(lacking),
        len(derived),
        reason="no fact has been derived yet",
        threshold=1,
        next_step="run `stillroom rebuild`, which derives them again",
    )
    return found, [f"{_triple(fact)} has no source" for fact in lacking]


def _cited(facts: list[sqlite3.Row]) -> Finding:
    # `fact-set` takes no source.
    stated = [f for f in facts if f["origin"] == STATED and not takes_value(f["subject_id"], f["predicate"])]
    cited = sum(fact["drawer_id"] is not None for fact in stated)
    label, reason = "Stated facts that also cite a drawer", "no fact has been stated with `stillroom kg-add`"
    return share("stated_with_source", label, cited, len(stated), reason=reason), []


def _sources_agree(exam: Examination, db: sqlite3.Connection, facts: list[sqlite3.Row]) -> Finding:
    sourced = [fact for fact in facts if fact["drawer_id"]]
    chosen = exam.draw(sourced, lambda fact: fact["fact_id"], exam.request.sample * 5)
    wrong = [fact for fact in chosen if not _bears_out(db, fact)]
    found = share(
        "sources_agree",
        "Sources that mention what their fact says",
        len(chosen) - len(wrong),
        len(chosen),
        reason="no fact has a source",
        sampled=len(chosen) < len(sourced),
        threshold=0.95,
        next_step="read the source with `stillroom get ID`; `stillroom kg-invalidate` ends a fact that is wrong",
    )
    return found, [f"{fact['drawer_id']} does not mention {_triple(fact)}" for fact in wrong]


def _bears_out(db: sqlite3.Connection, fact: sqlite3.Row) -> bool:
    source = record.drawer(db, fact["source"])
    if (
        entities.type_of(fact["subject"]) == "session"
        and fact["subject"] != f"session:{source['session_id']}"
    ):
        return False
    if entities.type_of(fact["object"]) == "project":
        return bool(fact["object"] == f"project:{source['wing']}") or fact["origin"] == STATED
    named = terms.of_name(entities.plain_name(fact["object_id"]))
    words = f"{source['target'] or ''} {record.text(db, source['entry'])}"
    return 2 * len(named & terms.terms(words)) >= len(named)


def _triple(fact: sqlite3.Row) -> str:
    return f"“{brief(fact['subject'], 50)} {fact['predicate']} {brief(fact['object'])}”"
