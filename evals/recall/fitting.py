"""Fitting weights to examples, by Newton's method."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from evals.recall.examples import Example

Array = NDArray[np.floating]
StageWeights = dict[str, dict[str, float]]

# The sets hold no ratings, lone identifiers or drawers without a vector, and too few whole sessions to judge.
# Their questions were drawn from short texts of a few kinds, which `kind` and `focus` would only learn back.
_BY_HAND = (
    "kind",
    "focus",
    "exact",
    "decay",
    "feedback",
    "period",
    "session",
    "theme",
    "dialogue_without_vector",
    "other_without_vector",
)
_STEPS = 12
# Many unanswerable questions are about real parts of a project. The gate's further tests stop most of these.
_PASSING = 0.25
# To doubt a good answer costs more than to pass a poor one, which its reader will see for what it is.
_DOUBT_COSTS = 2.25


def stage_weights(
    sets: Sequence[Sequence[Example]], start: Mapping[str, Mapping[str, float]], pull: float = 4.0
) -> StageWeights:
    """Minimise a listwise softmax loss, in which each set counts the same. `pull` draws weights towards `start`."""
    usable = [found for examples in sets if (found := [each for each in examples if each.gold.any()])]
    names, total = list(usable[0][0].signals), sum(map(len, usable))
    lists = [
        (
            np.column_stack([each.signals[name] for name in names]),
            each.gold,
            total / len(usable) / len(examples),
        )
        for examples in usable
        for each in examples
    ]
    prior = np.array([start.get(stage, {}).get(name, 0.0) for stage, name in names])
    stiffness = np.array([1e9 if stage in _BY_HAND or name in _BY_HAND else pull for stage, name in names])
    weights = prior.copy()
    for _ in range(_STEPS):
        slope, curve = stiffness * (weights - prior), np.diag(stiffness)
        for signals, gold, share in lists:
            scores = signals @ weights
            chances = _softmax(scores)
            mean = chances @ signals
            slope += share * (mean - _softmax(scores[gold]) @ signals[gold])
            curve += share * ((signals.T * chances) @ signals - np.outer(mean, mean))
        weights -= 0.7 * np.linalg.solve(curve, slope)
    fitted: StageWeights = {}
    for (stage, name), weight in zip(names, weights.tolist(), strict=True):
        fitted.setdefault(stage, {})[name] = round(weight, 2) + 0.0
    return fitted


def answered_weights(
    sets: Sequence[Sequence[Example]], start: Mapping[str, float], pull: float = 2.0
) -> dict[str, float]:
    """Fit a logistic regression in which each set, and each of its two classes, counts the same."""
    names = list(sets[0][0].answered)
    groups = [
        group
        for examples in sets
        for answerable in (True, False)
        if (group := [each for each in examples if each.question.answerable == answerable])
    ]
    every = [each for group in groups for each in group]
    signals = np.array([[each.answered[name] for name in names] for each in every])
    truth = np.array([each.question.answerable for each in every])
    shares = np.array([1 / len(group) for group in groups for _ in group])
    shares *= np.where(truth, _DOUBT_COSTS / shares[truth].sum(), 1 / shares[~truth].sum())
    shares *= len(every) / (_DOUBT_COSTS + 1)
    prior = np.array([start.get(name, 0.0) for name in names])
    weights = np.zeros(len(names))
    # Left free, `words` learns that a writer's unanswerable questions are the shorter ones, whatever the model.
    stiffness = np.array([{"base": 1e-6, "words": 1e9}.get(name, pull) for name in names])
    for _ in range(_STEPS):
        chances = 1 / (1 + np.exp(-signals @ weights))
        curve = (signals.T * (shares * chances * (1 - chances))) @ signals + np.diag(stiffness)
        slope = signals.T @ (shares * (chances - truth)) + stiffness * (weights - prior)
        weights -= np.linalg.solve(curve, slope)
    return {name: round(weight, 2) for name, weight in zip(names, weights.tolist(), strict=True)}


def reminder_weights(sets: Sequence[Sequence[Example]], start: Mapping[str, float]) -> dict[str, float]:
    """Move the gate's base until a set share of the unanswerable questions would pass.

    The other weights stay. Fitted to questions that are worded so like their answers, they miss real prompts.
    """
    unanswerable = (each for examples in sets for each in examples if not each.question.answerable)
    odds = [sum(start[name] * value for name, value in each.reminder.items()) for each in unanswerable]
    return {**start, "base": round(start["base"] - float(np.quantile(odds, 1 - _PASSING)), 1)}


def _softmax(scores: Array) -> Array:
    raised = np.exp(scores - scores.max())
    return np.asarray(raised / raised.sum())
