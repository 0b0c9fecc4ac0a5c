"""What the agent did after a message, which tells a request that was carried out from words that still hold."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from itertools import islice

from stillroom_palace.knowledge.calls import shell
from stillroom_palace.knowledge.calls.tool_uses import is_command
from stillroom_palace.knowledge.language.phrasing import words_of
from stillroom_palace.knowledge.language.small_talk import is_small_talk
from stillroom_palace.model.entries import Kind
from stillroom_palace.store.queries.conversation import work_after

_FURTHEST, _NEXT_EDITS = 300, 20
# An edit holds a few of any sentence's words by chance.
_FEWEST_BUILT = 4


def was_acted_on(db: sqlite3.Connection, message: sqlite3.Row) -> bool:
    """Whether edits or commands followed before the user's next request. A bare "go ahead" is none."""
    with closing(work_after(db, message, _FURTHEST)) as later:
        for entry in later:
            if entry["kind"] == Kind.MESSAGE and not is_small_talk(entry["text"]):
                return False
            if entry["kind"] == Kind.EDIT or (is_command(entry) and not only_looks(entry)):
                return True
    return False


def led_to_work(db: sqlite3.Connection, message: sqlite3.Row) -> bool:
    """Whether it was acted on at once, or its session went on to make edits."""
    return was_acted_on(db, message) or bool(next_edits(db, message))


def next_edits(db: sqlite3.Connection, message: sqlite3.Row) -> list[str]:
    """Return how the first edits after it in its session begin."""
    with closing(work_after(db, message, _FURTHEST)) as later:
        return list(islice((entry["text"] for entry in later if entry["kind"] == Kind.EDIT), _NEXT_EDITS))


def was_built(sentence: str, edits: Sequence[str]) -> bool:
    """Whether one of the edits holds most of its words, so that it now stands in the code or its documents."""
    words = words_of(sentence)
    return len(words) >= _FEWEST_BUILT and any(
        3 * sum(word in edit for word in words) >= 2 * len(words) for edit in map(str.lower, edits)
    )


def only_looks(call: sqlite3.Row) -> bool:
    """Such a command fails as a way of answering "no"."""
    line = shell.parse(call["target"] or "")
    return bool(line.commands) and not line.work
