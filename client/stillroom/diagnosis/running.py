"""Reading the user's files, and having the worker measure."""

from collections.abc import Callable
from typing import Any

from stillroom_events.home import Home
from stillroom_events.operations.diagnosis import Diagnose, Scorecard

Ask = Callable[[str, dict[str, Any]], dict[str, Any]]


def diagnose(home: Home, request: Diagnose, ask: Ask) -> Scorecard:
    arguments = request.model_dump(exclude={"questions", "compare"})
    return Scorecard.model_validate(ask("measure", arguments))
