"""Lookup: is a known passage found, inside the budget?"""

from stillroom_events.operations.diagnosis import Category
from stillroom_events.readings import brief, category
from stillroom_palace.diagnosis import probes
from stillroom_palace.diagnosis.conditions import FEWEST, scored
from stillroom_palace.diagnosis.examination import Examination


def lookup(exam: Examination) -> Category:
    trials, own = exam.once(probes.trials), bool(exam.request.questions)
    found = scored(
        "found",
        "Expected text returned within the budget",
        trials,
        reason=f"it takes {FEWEST} full sentences of dialogue, notes or files",
        fewest=1 if own else FEWEST,
        threshold=0.7 if own else 0.85,
        next_step="run `stillroom drain`, then `stillroom search --explain` on an example",
    )
    examples = [
        f"{trial.probe.name}: “{brief(trial.probe.text)}” did not bring “{brief(missing[0])}”"
        for trial in trials
        if (missing := trial.probe.missing(trial.results["b"]))
    ]
    return category("lookup", [found], examples)
