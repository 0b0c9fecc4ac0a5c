"""The scorecard."""

from collections.abc import Iterator

from stillroom.render.text import Result, counted, renders, when

_LABEL, _INDENT = 50, " " * 4
_LEGEND = (
    "A: flat vector search. B: the full pipeline. C: the pipeline without its structure.",
    "A difference marked ~ is within the noise.",
)


@renders("diagnose", "measure")
def diagnose(result: Result) -> Iterator[str]:
    where = f"wing {result['wing']}" if result["wing"] else "all wings"
    yield f"{counted(result['drawers'], 'drawer')} in {where}; budget {result['max_chars']:,} characters."
    yield result["questions"]["note"]
    if earlier := result["compared_with"]:
        yield f"Compared with {when(earlier['measured_at'])}, at {counted(earlier['drawers'], 'drawer')}."
        yield from (f"Not comparable in full: {difference}." for difference in earlier["differences"])
    for category in result["categories"]:
        yield from _category(category)
    if any(reading["conditions"] for category in result["categories"] for reading in category["readings"]):
        yield from ("", *_LEGEND)


def _category(category: Result) -> Iterator[str]:
    yield f"\n{category['number']} {category['title']}: {_verdict(category)}"
    yield f"  {category['question']}"
    if not category["readings"]:
        yield f"{_INDENT}{category['reason']}"
    for reading in category["readings"]:
        yield from _reading(reading)
    yield from (
        f"{_INDENT}e.g. {example}" for example in category["examples"] if category["status"] == "weak"
    )


def _verdict(category: Result) -> str:
    status, readings = str(category["status"]), category["readings"]
    taken = sum(reading["value"] is not None for reading in readings)
    if status == "good" and taken < len(readings):
        return f"good, on {taken} of {len(readings)} readings"
    return status.upper() if status == "weak" else status


def _reading(reading: Result) -> Iterator[str]:
    unit, label = reading["unit"], f"{'  ! ' if reading['weak'] else _INDENT}{reading['label']:<{_LABEL}}"
    if reading["value"] is None:
        yield f"{label} not measurable: {reading['reason']}"
        return
    line = f"{label} {_amount(reading['value'], unit):>6}  n={reading['sample']:,}"
    if reading["weak"]:
        limit = "at least" if reading["better"] == "higher" else "at most"
        line += f"  (should be {limit} {_amount(reading['threshold'], unit)})"
    yield line + _earlier(reading["earlier"], unit)
    if conditions := reading["conditions"]:
        values = [f"{name.upper()} {_amount(conditions[name], unit)}" for name in "abc"]
        differences = [
            f"B−{name.upper()} {'~' * (key in conditions['within_noise'])}{_amount(change, unit, '+')}"
            for name in "ac"
            if (change := conditions[key := f"b_minus_{name}"]) is not None
        ]
        yield f"{_INDENT}  {'  '.join(values + differences)}"
    if reading["next_step"]:
        yield f"{_INDENT}  → {reading['next_step']}"


def _earlier(earlier: Result | None, unit: str) -> str:
    if earlier is None:
        return ""
    if earlier["value"] is None:
        return "  not measured before"
    return f"  was {_amount(earlier['value'], unit)}: {earlier['verdict']}"


def _amount(value: float | None, unit: str, sign: str = "") -> str:
    if value is None:
        return "not measurable"
    if unit == "share":
        return f"{value:{sign}.{1 if 0 < abs(value) < 0.01 or 0.99 < value < 1 else 0}%}"
    return f"{value:{sign},.0f}"
