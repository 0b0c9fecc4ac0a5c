"""Making readings, and a category's verdict from them. Both the worker and its caller take readings."""

from collections.abc import Iterable, Sequence

from stillroom_events.operations.diagnosis import Better, Category, CategoryName, Reading, Unit

CATEGORIES: dict[CategoryName, str] = {
    "lookup": "Is a known drawer found, inside the budget?",
    "crossing": "Does recall reach across wings, aliases and hops?",
    "dissonance": "Are conflicting statements both shown, and flagged?",
    "threshold": "Did everything come in whole, and only once?",
    "missing-room": "Is what belongs together linked?",
    "archive": "Are answers about the past right, and does every fact have a source?",
    "abacus": "How many tokens does a grounded answer cost?",
    "blueprint": "Does the graph keep to its vocabulary?",
    "handshake": "Does memory reach the model?",
}
# For a 95% interval.
Z = 1.96
_EXAMPLES, _EXAMPLE_CHARS = 5, 240


def reading(
    name: str,
    label: str,
    value: float | None,
    *,
    unit: Unit,
    sample: int,
    better: Better | None = None,
    threshold: float | None = None,
    next_step: str | None = None,
    reason: str | None = None,
    margin: float | None = None,
) -> Reading:
    """`next_step` is kept only if the value is beyond the threshold, and `reason` only if there is none."""
    weak = False
    if value is not None and threshold is not None:
        weak = value < threshold if better == "higher" else value > threshold
    return Reading(
        name=name,
        label=label,
        value=rounded(value),
        unit=unit,
        better=better,
        sample=sample,
        threshold=threshold,
        weak=weak,
        margin=None if value is None else rounded(margin),
        reason=reason if value is None else None,
        next_step=next_step if weak else None,
    )


def share(
    name: str,
    label: str,
    part: float,
    whole: int,
    *,
    reason: str,
    fewest: int = 1,
    sampled: bool = False,
    better: Better | None = "higher",
    threshold: float | None = None,
    next_step: str | None = None,
) -> Reading:
    """With fewer than `fewest` in the whole there is no value, and `reason` says why."""
    value = part / whole if whole >= max(fewest, 1) else None
    # Agresti and Coull's interval, which does not shrink to nothing at 0% and 100%.
    middle = (part + Z**2 / 2) / (whole + Z**2)
    return reading(
        name,
        label,
        value,
        unit="share",
        sample=whole,
        better=better,
        threshold=threshold,
        next_step=next_step,
        reason=reason,
        margin=Z * (middle * (1 - middle) / (whole + Z**2)) ** 0.5 if sampled else None,
    )


def category(
    name: CategoryName, readings: Sequence[Reading], examples: Iterable[str] = (), reason: str | None = None
) -> Category:
    """It is weak if any reading is, and not measurable if none that has a threshold has a value."""
    weak = [each for each in readings if each.weak]
    measured = any(each.value is not None and each.threshold is not None for each in readings)
    reason = reason or next((each.reason for each in readings if each.reason), "there is too little to judge")
    shown: dict[str, None] = {}
    for example in examples:
        shown[brief(example, _EXAMPLE_CHARS)] = None
        if len(shown) == _EXAMPLES:
            break
    return Category(
        number=list(CATEGORIES).index(name) + 1,
        name=name,
        title=name.replace("-", " ").capitalize(),
        question=CATEGORIES[name],
        status="weak" if weak else "good" if measured else "not measurable",
        reason=None if measured else reason,
        next_step=weak[0].next_step if weak else None,
        examples=list(shown),
        readings=list(readings),
    )


def brief(text: str, chars: int = 70) -> str:
    line = " ".join(text.split())
    return line if len(line) <= chars else f"{line[: chars - 1]}…"


def rounded(value: float | None) -> float | None:
    return None if value is None else round(float(value), 3) + 0.0
