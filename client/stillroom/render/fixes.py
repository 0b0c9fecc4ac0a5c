"""The fix that an error had."""

from collections.abc import Iterator

from stillroom.render.text import Result, renders

_REASONS = {
    "too_short": "That says too little to tell which error it is.",
    "already_in_context": "The session has been told this fix.",
}


@renders("known-fix")
def known_fix(result: Result) -> Iterator[str]:
    yield result["text"] or _REASONS.get(result["reason"], "No fix is known for this error.")
