"""Scoring probes under three conditions: A is flat vector search, B the full search, C that without structure."""

import math
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from stillroom_events.operations.diagnosis import Conditions, Reading
from stillroom_events.operations.recall import Drawer
from stillroom_events.readings import Z, rounded, share
from stillroom_palace.diagnosis.examination import FEWEST, Examination
from stillroom_palace.diagnosis.retrieval import flat, piped, unstructured

Condition = Literal["a", "b", "c"]
# How well one probe did under each condition, from 0 to 1.
Scores = dict[Condition, float]
# Editors put these in a typed question, where the palace has plain ones.
_PLAIN_SIGNS = str.maketrans("‘’“”–—", "''\"\"--")


@dataclass(frozen=True)
class Probe:
    # How an example names it.
    name: str
    text: str
    expected: tuple[str, ...]
    # Where it is asked. None is every wing.
    wing: str | None
    hops: int = 1
    # A user's question may expect a file's name. A derived probe expects text alone.
    by_user: bool = False

    def missing(self, results: Sequence[Drawer]) -> list[str]:
        shown = [folded(each.text) for each in results]
        if self.by_user:
            shown += [folded(each.source_file or "") for each in results if each.role == "file"]
        return [wanted for wanted in self.expected if not any(folded(wanted) in text for text in shown)]


@dataclass(frozen=True)
class Trial:
    probe: Probe
    # Without the model, A is absent.
    results: dict[Condition, Sequence[Drawer]]

    def recall(self, condition: Condition = "b") -> float:
        return 1 - len(self.probe.missing(self.results[condition])) / len(self.probe.expected)


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN_SIGNS).casefold().split())


def ask(exam: Examination, probe: Probe) -> Trial:
    results: dict[Condition, Sequence[Drawer]] = {
        "b": piped(exam, probe.text, probe.wing),
        "c": unstructured(exam, probe.text),
    }
    if (by_vector := flat(exam, probe.text)) is not None:
        results["a"] = by_vector
    return Trial(probe, results)


def scores(trials: Iterable[Trial], score: Callable[[Trial, Condition], float]) -> list[Scores]:
    return [{condition: score(trial, condition) for condition in trial.results} for trial in trials]


def scored(
    name: str,
    label: str,
    probes: Sequence[Scores],
    *,
    reason: str,
    threshold: float | None,
    next_step: str | None = None,
    fewest: int = FEWEST,
) -> Reading:
    """Return the mean score under B, with the other conditions beside it."""
    found = share(
        name,
        label,
        sum(each["b"] for each in probes),
        len(probes),
        reason=reason,
        fewest=fewest,
        sampled=True,
        threshold=threshold,
        next_step=next_step,
    )

    def noise(other: Condition) -> float:
        # McNemar's test: only the probes on which two conditions differ say anything.
        return Z * math.hypot(*(each["b"] - each[other] for each in probes)) / len(probes)

    if found.value is not None:
        conditions = set.intersection(*map(set, probes))
        found.conditions = beside({own: fmean(each[own] for each in probes) for own in conditions}, noise)
    return found


def beside(values: Scores, noise: Callable[[Condition], float]) -> Conditions:
    """`noise` gives the largest difference between B and another condition that chance could explain."""
    a, b, c = values.get("a"), values["b"], values.get("c")
    found = Conditions(
        a=rounded(a),
        b=rounded(b),
        c=rounded(c),
        b_minus_a=None if a is None else rounded(b - a),
        b_minus_c=None if c is None else rounded(b - c),
    )
    if a is not None and abs(b - a) <= noise("a"):
        found.within_noise.append("b_minus_a")
    if c is not None and abs(b - c) <= noise("c"):
        found.within_noise.append("b_minus_c")
    return found
