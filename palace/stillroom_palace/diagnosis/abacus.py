"""Abacus: how many tokens does a grounded answer cost?"""

from collections.abc import Callable, Sequence

import numpy as np

from stillroom_events.operations.diagnosis import Category, Reading
from stillroom_events.readings import Z, brief, category, reading
from stillroom_palace.diagnosis import probes
from stillroom_palace.diagnosis.conditions import Condition, Trial, beside
from stillroom_palace.diagnosis.examination import FEWEST, Examination
from stillroom_palace.model.quoting import estimate_tokens

_TOKENS_A_CHAR = 0.3
# Returns the tokens that a search cost, and how much of an answer they bought.
Bill = Callable[[Trial, Condition], tuple[float, float]]


def abacus(exam: Examination) -> Category:
    trials, budget = exam.once(probes.trials), exam.request.max_chars * _TOKENS_A_CHAR
    if len(trials) < (1 if exam.request.questions else FEWEST):
        return category("abacus", [], reason=probes.TOO_FEW)
    readings = [
        _price(
            "tokens_per_answer",
            "Tokens returned for each grounded answer",
            trials,
            _returned,
            threshold=round(2 * budget),
            next_step="searches spend the budget and miss: begin with the Lookup's examples",
        ),
        _price(
            "tokens_to_answer",
            "Tokens read until the answer is there",
            trials,
            _read_first,
            threshold=round(budget / 2),
            next_step="answers come late: `stillroom rate ID not-useful` moves down what comes before them",
        ),
    ]
    examples = [
        f"{trial.probe.name}: “{brief(trial.probe.text)}” cost {tokens:,.0f} tokens and brought no answer"
        for trial in trials
        if not trial.recall() and (tokens := _returned(trial, "b")[0])
    ]
    examples += [
        f"{trial.probe.name}: the answer to “{brief(trial.probe.text)}” came after {tokens:,.0f} tokens"
        for trial in trials
        if (tokens := _read_first(trial, "b")[0]) > budget / 2
    ]
    return category("abacus", readings, examples)


def _returned(trial: Trial, condition: Condition) -> tuple[float, float]:
    return sum(estimate_tokens(each.text) for each in trial.results[condition]), trial.recall(condition)


def _read_first(trial: Trial, condition: Condition) -> tuple[float, float]:
    """Count up to the result that completes what was found. A miss is not counted."""
    results, tokens = trial.results[condition], 0
    never_found = trial.probe.missing(results)
    for count, result in enumerate(results if trial.recall(condition) else (), 1):
        tokens += estimate_tokens(result.text)
        if trial.probe.missing(results[:count]) == never_found:
            return tokens, 1
    return 0, 0


def _price(
    name: str, label: str, trials: Sequence[Trial], bill: Bill, *, threshold: float, next_step: str
) -> Reading:
    prices, errors = dict[Condition, float](), {}
    for condition in set.intersection(*(set(trial.results) for trial in trials)):
        tokens, answers = np.array([bill(trial, condition) for trial in trials], float).T
        if answers.sum():
            prices[condition] = tokens.sum() / answers.sum()
            # Each probe's pull on the ratio, from which its error follows.
            errors[condition] = (tokens - prices[condition] * answers) / answers.sum()
    found = reading(
        name,
        label,
        prices.get("b"),
        unit="tokens",
        better="lower",
        sample=len(trials),
        threshold=threshold,
        next_step=next_step,
        reason="no answer was grounded, so none has a price",
        margin=Z * float(np.linalg.norm(errors.get("b", 0))),
    )

    def noise(other: Condition) -> float:
        # Tested as answers a token, whose error stays small where a condition has hardly any answers.
        apart = errors["b"] / prices["b"] ** 2 - errors[other] / prices[other] ** 2
        return Z * float(np.linalg.norm(apart)) * prices["b"] * prices[other]

    if "b" in prices:
        found.conditions = beside(prices, noise)
    return found
