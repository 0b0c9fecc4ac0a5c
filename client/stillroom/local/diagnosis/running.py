"""Reading the user's files, and having the worker measure."""

import os
from collections.abc import Callable
from typing import TypeVar

from stillroom.connection import Ask
from stillroom.local.diagnosis import comparison, question_file
from stillroom.local.diagnosis.live_calls import with_live_calls
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home
from stillroom_events.operations.diagnosis import Diagnose, Scorecard

T = TypeVar("T")


def diagnose(home: Home, request: Diagnose, ask: Ask) -> Scorecard:
    questions, warnings = _read(request.questions, question_file.parse) if request.questions else ([], [])
    earlier = _earlier(request)
    arguments = request.model_dump(exclude={"compare", "earlier", "skip_live"})
    arguments["questions"] = [question.model_dump() for question in questions]
    arguments["anchor"] = earlier.anchor if earlier else None
    card = Scorecard.model_validate(ask("measure", arguments))
    card.warnings += warnings
    if not request.category or "handshake" in request.category:
        card.categories[-1] = with_live_calls(card.categories[-1], home, request, ask)
    if earlier:
        comparison.compare(card, earlier)
    return card


def _earlier(request: Diagnose) -> Scorecard | None:
    if request.earlier is None:
        return _read(request.compare, comparison.parse) if request.compare else None
    if request.compare:
        raise StillroomError("bad argument combination: give `compare` or `earlier`, not both")
    try:
        return comparison.parse(request.earlier.encode())
    except StillroomError as error:
        raise StillroomError(f"the earlier run: {error}") from None


def _read(path: str, parse: Callable[[bytes], T]) -> T:
    try:
        with open(os.path.expanduser(path), "rb") as file:
            content = file.read(question_file.LARGEST + 1)
        if len(content) > question_file.LARGEST:
            raise StillroomError("it is larger than 1 MB")
        return parse(content)
    except (StillroomError, ValueError) as error:
        raise StillroomError(f"{path}: {error}") from None
