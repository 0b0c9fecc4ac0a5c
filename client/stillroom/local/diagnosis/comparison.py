"""Setting an earlier run's readings beside this one's."""

import json
import math
from collections.abc import Callable, Iterator
from datetime import datetime

from pydantic import ValidationError

from stillroom_events.errors import StillroomError
from stillroom_events.operations.base import first_problem
from stillroom_events.operations.diagnosis import Category, Comparison, Earlier, Reading, Scorecard
from stillroom_events.readings import rounded

Affects = Callable[[Category, Reading], bool]


def parse(content: bytes) -> Scorecard:
    problem = "it is not the output of `stillroom diagnose --json`"
    try:
        card = Scorecard.model_validate(json.loads(content))
        datetime.fromisoformat(card.measured_at).astimezone()
    except ValidationError as error:
        raise StillroomError(f"{problem}: {first_problem(error).removeprefix('combination: ')}") from None
    except (ValueError, OverflowError, RecursionError):
        raise StillroomError(problem) from None
    return card


def compare(card: Scorecard, earlier: Scorecard) -> None:
    differences = dict(_differences(card, earlier))
    card.compared_with = Comparison(
        measured_at=earlier.measured_at, drawers=earlier.drawers, differences=list(differences)
    )
    before = {(each.name, reading.name): reading for each in earlier.categories for reading in each.readings}
    for category in card.categories:
        for reading in category.readings:
            alike = not any(affects(category, reading) for affects in differences.values())
            reading.earlier = _change(reading, before.get((category.name, reading.name)), alike=alike)


def _differences(card: Scorecard, earlier: Scorecard) -> Iterator[tuple[str, Affects]]:
    """A new version or model is no obstacle: its effect is what a comparison is for."""
    if card.palace_id != earlier.palace_id:
        yield "the earlier run measured another palace", lambda category, reading: True
    if card.wing != earlier.wing:
        yield f"the earlier run measured {earlier.wing or 'all wings'}", lambda category, reading: True
    if card.max_chars != earlier.max_chars:
        yield (
            f"the earlier budget was {earlier.max_chars:,} characters",
            lambda category, reading: reading.conditions is not None or reading.name == "flagged",
        )
    if card.questions.digest != earlier.questions.digest:
        yield (
            "the earlier run asked other questions",
            lambda category, reading: (
                category.name in ("lookup", "abacus") or reading.name.startswith("hops_")
            ),
        )


def _change(now: Reading, then: Reading | None, *, alike: bool) -> Earlier:
    if then is None or then.value is None or now.value is None or not alike:
        return Earlier(value=then.value if then else None, change=None, verdict="not comparable")
    earlier = Earlier(value=then.value, change=rounded(now.value - then.value), verdict="changed")
    if not earlier.change:
        earlier.verdict = "same"
    elif abs(earlier.change) <= math.hypot(now.margin or 0, then.margin or 0):
        earlier.verdict = "within noise"
    elif now.better:
        earlier.verdict = "better" if (earlier.change > 0) == (now.better == "higher") else "worse"
    return earlier
