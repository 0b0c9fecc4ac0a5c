"""What the agent did after a message, which tells a request that was carried out from words that still hold."""

import sqlite3
from contextlib import closing

from stillroom_palace.knowledge.calls import shell
from stillroom_palace.knowledge.calls.tool_uses import is_command
from stillroom_palace.knowledge.language.small_talk import is_small_talk
from stillroom_palace.model.entries import Kind
from stillroom_palace.store.queries.conversation import work_after

_FURTHEST = 300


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
    with closing(work_after(db, message, _FURTHEST)) as later:
        return any(entry["kind"] == Kind.EDIT for entry in later) or was_acted_on(db, message)


def only_looks(call: sqlite3.Row) -> bool:
    return shell.parse(call["target"] or "").only_looks
