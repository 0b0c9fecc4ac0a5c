"""Choosing what goes into a briefing."""

import sqlite3
from collections.abc import Sequence

from stillroom_events.operations.recall import Briefing
from stillroom_palace.briefing import activity, sessions, stated
from stillroom_palace.briefing.page import Page
from stillroom_palace.palace import Palace
from stillroom_palace.quoting import estimate_tokens


def compose(
    palace: Palace, wing: str, *, tokens: int, session_id: str | None, notices: Sequence[str]
) -> Briefing:
    """Brief a session on a wing. The text never depends on the clock: a host skips a briefing it has seen."""
    page = Page(tokens, notices)
    with palace.database.reading() as db:
        _fill(page, db, wing, session_id)
    text, drawer_ids = page.printed()
    return Briefing(text=text, wing=wing, drawer_ids=drawer_ids, token_estimate=estimate_tokens(text))


def _fill(page: Page, db: sqlite3.Connection, wing: str, session_id: str | None) -> None:
    recent = sessions.recent(db, wing, session_id)
    last = recent[0] if recent else sessions.Session()
    notes = stated.notes(db, wing)
    decided = stated.decisions(db, wing, "user", firm=True)
    leanings = stated.decisions(db, wing, "user", firm=False)
    assistants = stated.decisions(db, wing, "assistant", firm=True)
    left_open = stated.open_items(db, wing, [session.id for session in recent[:2]])

    if page.cost(last.whole) <= page.room * 0.6:
        page.fill(last.whole)

    # One of each kind comes first, so that no kind can crowd out another.
    page.fill(last.closing[:1])
    page.fill(notes, most=1)
    page.fill(decided, most=1)
    page.fill(last.closing[1:])
    page.fill(left_open, most=1)
    page.fill(activity.unfinished_tasks(db, wing))
    page.fill(leanings, most=1)
    if recent:
        page.fill(activity.edited_files(db, wing, last.id))
    page.fill(activity.failing_commands(db, wing), 0.05)

    page.fill(notes, 0.15)
    page.fill(decided, 0.25)
    page.fill(assistants, most=2)
    page.fill(left_open, most=3)
    page.fill(leanings, most=3)
    page.fill(last.before, 0.2)

    page.fill(notes)
    page.fill(decided)
    page.fill(stated.decisions(db, wing, "assistant", firm=False), most=2)
    page.fill(item for session in recent[1:] for item in session.closing)
    page.fill([*last.whole, *last.before, *leanings, *assistants], most=8)
