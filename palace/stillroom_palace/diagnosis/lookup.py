"""Lookup: is a known passage found, inside the budget?"""

import re
from collections.abc import Iterator, Sequence

from stillroom_events.operations.diagnosis import Category
from stillroom_events.readings import brief, category
from stillroom_palace.diagnosis import probes
from stillroom_palace.diagnosis.conditions import Condition, Trial, scored, scores
from stillroom_palace.diagnosis.examination import FEWEST, Examination
from stillroom_palace.store.queries import samples

# Spacing, quotes, dashes and the case of other letters, which a match ignores and LIKE does not.
_MAY_DIFFER = re.compile(r"(?:[^!-~]|['\"-])+")


def lookup(exam: Examination) -> Category:
    trials, own = exam.once(probes.trials), bool(exam.request.questions)
    fewest = 1 if own else FEWEST
    readings = [
        scored(
            "found",
            "Expected text returned within the budget",
            scores(trials, Trial.recall),
            reason=probes.TOO_FEW,
            fewest=fewest,
            threshold=0.7 if own else 0.85,
            next_step="`stillroom mine` what is missing, `stillroom drain`, then `stillroom search --explain` a miss",
        ),
        scored(
            "found_first",
            "The first result holds some of it",
            scores(trials, _leads),
            reason=probes.TOO_FEW,
            fewest=fewest,
            threshold=None,
        ),
    ]
    return category("lookup", readings, _misses(exam, trials))


def _leads(trial: Trial, condition: Condition) -> bool:
    return len(trial.probe.missing(trial.results[condition][:1])) < len(trial.probe.expected)


def _misses(exam: Examination, trials: Sequence[Trial]) -> Iterator[str]:
    for trial in sorted(trials, key=Trial.recall):
        if missing := trial.probe.missing(trial.results["b"]):
            asked = f"{brief(trial.probe.name, 40)}: “{brief(trial.probe.text)}”"
            yield f"{asked} missed “{brief(missing[0])}”{_whereabouts(exam, trial, missing[0])}"


def _whereabouts(exam: Examination, trial: Trial, wanted: str) -> str:
    elsewhere = [each for each in trial.results["c"] if trial.probe.wing not in (None, each.wing)]
    if holder := next((each for each in elsewhere if wanted not in trial.probe.missing([each])), None):
        return f", which the wing {holder.wing} holds"
    return ", which no drawer holds" if trial.probe.by_user and _is_absent(exam, wanted) else ""


def _is_absent(exam: Examination, text: str) -> bool:
    """Tell a gap in the palace from a miss by search. The pattern is loose, so that absence is certain."""
    exam.step()
    like = _MAY_DIFFER.sub("%", text[:200])
    with exam.palace.database.reading() as db:
        return not samples.holds(db, f"%{like}%")
