"""Dissonance: are conflicting statements both shown, and flagged?"""

import sqlite3

from stillroom_events.operations.diagnosis import Category
from stillroom_events.readings import brief, category, reading, share
from stillroom_palace.diagnosis import disagreements, probes
from stillroom_palace.diagnosis.conditions import Probe, Trial, ask, scored, scores
from stillroom_palace.diagnosis.disagreements import Pair, Side
from stillroom_palace.diagnosis.examination import Examination
from stillroom_palace.knowledge.graph import rivals
from stillroom_palace.store.queries import changes

_DECIDED = """
    SELECT 1 FROM supersessions WHERE drawer IN (:earlier, :later)
    UNION ALL SELECT 1 FROM settlements WHERE earlier = :earlier_id AND later = :later_id
"""
_NONE = "no two statements were found to disagree"
_SAY_WHICH = "`stillroom forget` the wrong side, or `stillroom remember` what holds now and what it replaces"


def dissonance(exam: Examination) -> Category:
    with exam.palace.database.reading() as db:
        known = [
            Pair(row[0], Side(*row[1:4]), Side(*row[4:])) for row in changes.open_conflicts(db, exam.wing)
        ]
        found, listed = disagreements.find(exam, db), {pair.drawers for pair in known}
        unnoticed = [pair for pair in found if pair.drawers not in listed and not _is_decided(db, pair)]
        rivalries, stated = rivals.among_stated(db, exam.wing, exam.now)
    pairs = exam.draw(known + unnoticed, lambda pair: pair.earlier.drawer_id + pair.later.drawer_id)
    trials = [ask(exam, _probe(exam, pair)) for pair in pairs]
    unflagged = [pair for pair, trial in zip(pairs, trials, strict=True) if not _is_flagged(pair, trial)]
    readings = [
        share(
            "noticed",
            "Disagreements that curation knows of",
            len(found) - len(unnoticed),
            len(found),
            reason=_NONE,
            threshold=0.8,
            next_step=_SAY_WHICH,
        ),
        scored(
            "both_shown",
            "Open conflicts with both sides returned",
            scores(trials, lambda trial, condition: trial.recall(condition) == 1),
            reason="no conflict is open" if found else _NONE,
            fewest=1,
            threshold=0.8,
            next_step="`stillroom check` shows both sides, and `stillroom settle` ends the conflict",
        ),
        share(
            "flagged",
            "Open conflicts that the results point out",
            len(pairs) - len(unflagged),
            len(pairs),
            reason="no conflict is open" if found else _NONE,
            sampled=len(pairs) < len(known) + len(unnoticed),
            threshold=0.8,
            next_step=_SAY_WHICH,
        ),
        reading(
            "rival_facts",
            "Matters with two stated facts that both hold",
            len(rivalries) if stated > 1 else None,
            unit="count",
            better="lower",
            sample=stated,
            threshold=0,
            reason="it takes two facts from `stillroom kg-add`",
            next_step="end the wrong one with `stillroom kg-invalidate SUBJECT PREDICATE OBJECT`",
        ),
    ]
    examples = [rivals.described(rivalry) for rivalry in rivalries[:2]]
    examples += [f"not flagged: {_quoted(pair)}" for pair in unflagged[:3]]
    examples += [
        f"not both shown: {_quoted(p)}" for p, trial in zip(pairs, trials, strict=True) if trial.recall() < 1
    ]
    return category("dissonance", readings, examples)


def _is_decided(db: sqlite3.Connection, pair: Pair) -> bool:
    sides = {"earlier": pair.earlier.drawer, "later": pair.later.drawer}
    ids = {"earlier_id": pair.earlier.drawer_id, "later_id": pair.later.drawer_id}
    return db.execute(_DECIDED, sides | ids).fetchone() is not None


def _probe(exam: Examination, pair: Pair) -> Probe:
    """Ask as someone who knows of the earlier side only."""
    sides = tuple(probes.passage(exam, side.sentence) for side in (pair.earlier, pair.later))
    return Probe(pair.earlier.drawer_id, probes.cue(pair.earlier.sentence), sides, pair.wing)


def _is_flagged(pair: Pair, trial: Trial) -> bool:
    ids = {pair.earlier.drawer_id, pair.later.drawer_id}
    return any(each.drawer_id in ids and ids.intersection(each.conflicts_with) for each in trial.results["b"])


def _quoted(pair: Pair) -> str:
    return " against ".join(
        f"“{brief(side.sentence)}” [{side.drawer_id}]" for side in (pair.earlier, pair.later)
    )
