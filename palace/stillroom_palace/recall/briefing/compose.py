"""Choosing what goes into a briefing."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from stillroom_events.operations.recall import Briefing
from stillroom_palace.knowledge.calls.gone_files import GoneFiles
from stillroom_palace.knowledge.language import everywhere
from stillroom_palace.knowledge.lessons import choice, instructions
from stillroom_palace.knowledge.lessons.lesson import Lesson
from stillroom_palace.model.quoting import estimate_tokens
from stillroom_palace.palace import Palace
from stillroom_palace.recall.briefing import decided, left_off, left_open, recorded, sessions, stated
from stillroom_palace.recall.briefing.items import Item, Scope
from stillroom_palace.recall.briefing.page import Page
from stillroom_palace.recall.briefing.ranking import Ranking

# How many newer sessions it takes for what the user put off to be old news.
_OPEN_SESSIONS = 5
_MOST_OF_A_KIND = 40


class Assembled(NamedTuple):
    briefing: Briefing
    # How many decisions, notes and preferences were ranked, and how many of them found room.
    fetched: int = 0
    kept: int = 0
    # The lessons that found room, and those that the session reads in the project's instructions.
    lessons: Sequence[Lesson] = ()


def compose(
    palace: Palace,
    wing: str | None,
    *,
    tokens: int,
    session_id: str | None,
    notices: Sequence[str],
    weight: float = 1.0,
    branch: str | None = None,
    folder: str | None = None,
) -> Assembled:
    """Brief a session on a wing, or with none only on what holds in every project.

    The text never mentions the clock: a host skips a briefing that it has seen.
    """
    with palace.database.reading() as db:
        page = Page(tokens, notices, branch, GoneFiles(db))
        scope = Scope(db, wing or everywhere.WING, branch)
        recent = sessions.recent(scope)
        state = left_off.state(scope, recent, session_id, time.time())
        ranking = Ranking(db, state.topic, weight)
        lessons = choice.choose(db, scope.wing, instructions.of_project(folder))
        if scope.wing == everywhere.WING:
            page.fill(stated.for_every_project(scope)[:_MOST_OF_A_KIND])
        else:
            _fill(page, scope, recent, state, ranking, lessons.to_tell)
    text, drawer_ids = page.printed()
    briefing = Briefing(text=text, wing=wing, drawer_ids=drawer_ids, token_estimate=estimate_tokens(text))
    kept = len(ranking.candidates & page.placed)
    return Assembled(briefing, len(ranking.candidates), kept, [*page.lessons, *lessons.written])


def _fill(
    page: Page,
    scope: Scope,
    recent: list[sessions.Session],
    state: left_off.State,
    ranked: Ranking,
    lessons: Sequence[Lesson],
) -> None:
    pinned = stated.pinned(scope)
    pins = {item.quotation.drawer_id for item in pinned}
    notes = [note for note in stated.notes(scope) if note.quotation.drawer_id not in pins]
    lately = recent[:_OPEN_SESSIONS]
    since = lately[-1].last_at if len(recent) > _OPEN_SESSIONS else 0
    diary = [
        item for item in recorded.diary_entries(scope.db, scope.wing) if item.quotation.authored_at >= since
    ]
    # Each kind, with the most lines that it may have and the share of the page that it is sure of.
    kinds: list[tuple[Sequence[Item], int, float]] = [
        (pinned, _MOST_OF_A_KIND, 0.4),
        (stated.for_every_project(scope), 10, 0.15),
        (ranked(notes), 12, 0.15),
        (ranked(decided.by_the_user(scope, recent)), 6, 0.25),
        (ranked(stated.preferences(scope, [session.id for session in lately])), 8, 0.15),
        (left_open.by_the_user(scope, [session.id for session in lately]), 3, 0.1),
        (state.unfinished, 3, 0.1),
        (recorded.current_facts(scope.db, scope.wing), 5, 0.1),
        (diary, 2, 0.1),
        (decided.by_programs(scope), 6, 0.05),
    ]
    # One of each kind comes first, so that no kind can crowd out another.
    page.fill(state.task[:1])
    for items, _, _ in kinds[:4]:
        page.fill(items[:1])
    page.fill(state.task[1:3])
    for items, _, _ in kinds[4:]:
        page.fill(items[:1])
    page.teach(lessons)
    page.fill([*state.task[3:], *state.elsewhere])
    for items, most, share in kinds:
        page.fill(items[:most], share)
    for items, most, _ in kinds:
        page.fill(items[:most])
