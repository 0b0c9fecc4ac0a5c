"""Leaving out of a quotation what no longer holds: replaced or withdrawn decisions, and resolved blockers."""

import re
import sqlite3

from stillroom_palace.recall.briefing.items import Scope, text_of
from stillroom_palace.store.queries import conversation, standing

# Stands in for each character that is left out, so that positions in the text stay true.
_BLANK = "\uffff"
_BLANKS = re.compile(f"{_BLANK}[{_BLANK}\\s.,;]*")


def standing_text(scope: Scope, entry: sqlite3.Row) -> str:
    """Return an entry's text without what has lapsed; nothing, if that is all of it."""
    if not (spans := standing.lapsed(scope.db, entry, scope.branch)):
        return text_of(scope.db, entry)
    parts = conversation.parts(scope.db, entry["id"])
    return marked("".join(_blanked(part, text, spans) for part, text in parts.items()))


def blanked(scope: Scope, drawer: sqlite3.Row) -> str:
    """Return a drawer's text at its full length, for `marked` to finish once it is cut to size."""
    return _blanked(drawer["part"], drawer["text"], standing.lapsed(scope.db, drawer, scope.branch))


def marked(text: str) -> str:
    if _BLANK not in text:
        return text
    rest = _BLANKS.sub("[…] ", text).strip()
    return rest if re.search(r"\w{4}|[^\W\x00-\x7f]", rest) else ""


def _blanked(own_part: int, text: str, spans: list[sqlite3.Row]) -> str:
    for part, start, end in spans:
        if part == own_part:
            text = text[:start] + _BLANK * (end - start) + text[end:]
    return text
