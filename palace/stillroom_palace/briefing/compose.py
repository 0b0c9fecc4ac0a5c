"""Choosing what goes into a briefing."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from stillroom_events.operations.recall import Briefing
from stillroom_palace.briefing import activity, recorded, sessions, stated
from stillroom_palace.briefing.items import Block
from stillroom_palace.briefing.page import Page
from stillroom_palace.briefing.ranking import Ranking
from stillroom_palace.palace import Palace
from stillroom_palace.quoting import estimate_tokens


class Assembled(NamedTuple):
    briefing: Briefing
    # How many decisions, notes and preferences were ranked, and how many of them found room.
    fetched: int = 0
    kept: int = 0
    # The lessons that found room.
    lessons: Sequence[Block] = ()


def compose(
    palace: Palace,
    wing: str,
    *,
    tokens: int,
    session_id: str | None,
    notices: Sequence[str],
    weight: float = 1.0,
    lessons: Sequence[Block] = (),
) -> Assembled:
    """Brief a session on a wing. The text never mentions the clock: a host skips a briefing it has seen."""
    page = Page(tokens, notices)
    with palace.database.reading() as db:
        recent = sessions.recent(db, wing, session_id)
        ranking = Ranking(db, [*recent[0].closing, *recent[0].before] if recent else [], weight)
        _fill(page, db, wing, recent, ranking, lessons)
    text, drawer_ids = page.printed()
    briefing = Briefing(text=text, wing=wing, drawer_ids=drawer_ids, token_estimate=estimate_tokens(text))
    return Assembled(briefing, len(ranking.candidates), len(ranking.candidates & page.placed), page.blocks)


def _fill(
    page: Page,
    db: sqlite3.Connection,
    wing: str,
    recent: list[sessions.Session],
    ranked: Ranking,
    lessons: Sequence[Block],
) -> None:
    last = recent[0] if recent else sessions.Session()
    pinned = stated.pinned(db, wing)
    notes = ranked(stated.notes(db, wing, but={item.quotation.drawer_id for item in pinned}))
    decided = ranked(stated.decisions(db, wing, "user", firm=True))
    preferred = ranked(stated.preferences(db, wing))
    leanings = ranked(stated.decisions(db, wing, "user", firm=False))
    assistants = ranked(stated.decisions(db, wing, "assistant", firm=True))
    left_open = stated.open_items(db, wing, [session.id for session in recent[:2]])
    facts, diary = recorded.current_facts(db, wing), recorded.diary_entries(db, wing)

    if page.cost(last.whole) <= page.room * 0.6:
        page.fill(last.whole)

    # One of each kind comes first, so that no kind can crowd out another.
    page.fill(last.closing[:1])
    page.fill(pinned, most=1)
    page.fill(notes, most=1)
    page.fill(decided, most=1)
    page.fill(last.closing[1:])
    page.fill(preferred, most=1)
    page.fill(left_open, most=1)
    page.fill(facts, most=1)
    page.fill(diary, most=1)
    page.fill(activity.unfinished_tasks(db, wing))
    page.fill(leanings, most=1)
    if recent:
        page.fill(activity.edited_files(db, wing, last.id))
    page.fill(activity.failing_commands(db, wing), 0.05)

    page.teach(lessons)
    page.fill(pinned, 0.4)
    page.fill(notes, 0.15)
    page.fill(decided, 0.25)
    page.fill(preferred, 0.12)
    page.fill(facts, 0.12)
    page.fill(assistants, most=2)
    page.fill(left_open, most=3)
    page.fill(leanings, most=3)
    page.fill(diary, 0.1)
    page.fill(last.before, 0.2)

    page.fill(pinned)
    page.fill(notes)
    page.fill([*decided, *preferred, *facts, *diary])
    page.fill(stated.decisions(db, wing, "assistant", firm=False), most=2)
    page.fill(item for session in recent[1:] for item in session.closing)
    page.fill([*last.whole, *last.before, *leanings, *assistants], most=8)
