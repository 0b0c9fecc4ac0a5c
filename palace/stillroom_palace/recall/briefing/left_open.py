"""Work that was put off in so many words, and that nothing shows to be done."""

import re
import sqlite3
from collections.abc import Collection

from stillroom_palace.knowledge.language.topics import words_of
from stillroom_palace.knowledge.language.wording import Category, meant
from stillroom_palace.model.entries import Kind
from stillroom_palace.recall.briefing import evidence, statements
from stillroom_palace.recall.briefing.items import Item, Scope, Section
from stillroom_palace.store.queries.conversation import latest
from stillroom_palace.store.queries.record import moment
from stillroom_palace.store.queries.standing import is_closed

# It is for another day or waits for someone else, so the work that follows is on something else.
_PUT_OFF = re.compile(
    r"\b(?:tomorrow|later|next (?:time|session|week)|blocked|blocker|waiting|until|remind me|come back to)\b|卡在|待办"
)
_LATER = 30


def by_the_user(scope: Scope, session_ids: Collection[str | None], *, headless: bool = False) -> list[Item]:
    return _unless_closed(scope, users_sentences(scope, session_ids, headless=headless))


def by_the_assistant(scope: Scope, session_id: str | None) -> list[Item]:
    return _unless_closed(scope, assistants_sentences(scope, session_id))


def users_sentences(
    scope: Scope, session_ids: Collection[str | None] | None, *, headless: bool = False
) -> list[sqlite3.Row]:
    """Return what the user put off in these sessions, or in any."""
    rows = statements.standing(scope, Category.OPEN, "user", firm=True, headless=headless)
    within = (row for row in rows if session_ids is None or row["session_id"] in session_ids)
    return [row for row in within if not _was_taken_up(scope, row)]


def assistants_sentences(scope: Scope, session_id: str | None) -> list[sqlite3.Row]:
    """Return what the assistant left open after the session's last edit or command."""
    db, wing = scope.db, scope.wing
    later = latest(db, wing, Kind.EDIT, "tool", 1, session_id) + latest(
        db, wing, Kind.CALL, "tool", 1, session_id
    )
    after = max(map(moment, later), default=(0.0, 0))
    return [
        row
        for headless in (False, True)
        for row in statements.standing(
            scope, Category.OPEN, "assistant", firm=True, since=after[0], headless=headless
        )
        if row["session_id"] == session_id and moment(row) > after
    ]


def _unless_closed(scope: Scope, rows: list[sqlite3.Row]) -> list[Item]:
    return statements.items(scope, Section.OPEN, [row for row in rows if not is_closed(scope.db, row)])


def _was_taken_up(scope: Scope, row: sqlite3.Row) -> bool:
    words = meant(statements.sentence(row))
    if _PUT_OFF.search(words):
        return False
    if not evidence.led_to_work(scope.db, row):
        return False
    if (row["part"], row["start"]) == (0, 0):
        return evidence.was_acted_on(scope.db, row) or _is_named_later(scope, row, words)
    # The work may have been on the rest of the message.
    return _is_named_later(scope, row, words)


def _is_named_later(scope: Scope, row: sqlite3.Row, words: str) -> bool:
    """Whether a later edit or answer of its session names most of what it is about."""
    about = words_of(words)
    later = latest(scope.db, scope.wing, Kind.EDIT, "tool", _LATER, row["session_id"])
    later += latest(scope.db, scope.wing, Kind.MESSAGE, "assistant", _LATER, row["session_id"])
    return any(
        2 * len(about & words_of(entry["text"].lower())) >= len(about)
        for entry in later
        if moment(entry) > moment(row)
    )
