"""The decisions worth telling: those that outlive the task in which they were made."""

import re
import sqlite3
from collections.abc import Sequence

from stillroom_palace.knowledge.curation.speech import prose
from stillroom_palace.knowledge.language import everywhere, phrasing, wording
from stillroom_palace.knowledge.language.claims import Claim
from stillroom_palace.knowledge.language.phrases import is_known
from stillroom_palace.knowledge.language.wording import Category
from stillroom_palace.model.entries import Kind
from stillroom_palace.recall.briefing import evidence, statements
from stillroom_palace.recall.briefing.items import Item, Scope, Section, moment
from stillroom_palace.recall.briefing.sessions import Session
from stillroom_palace.store.queries import standing

# An order that is not worded to last is told to this many later sessions.
_ORDER_SESSIONS = 3
# These mean something only beside the message that they answer.
_POINTS_BACK = re.compile(
    r"\b(?:option|approach|plan|number|solution|alternative|variant) #?(?:\w|one|two|three)\b"
    r"|\bwith (?:that|this|it|your|the (?:first|second|third|last|former|latter))\b"
    r"|^\W*(?:\w+\W+){0,2}agreed (?:on|with) (?:all|both|every|th(?:at|is|ose))"
)
_FORBIDS = re.compile(r"\W*(?:(?:please|also|and|ok),? )*(?:don't|do not|avoid|stop using)\b|不要|别用|禁止")
_CLAIMS = "SELECT claim FROM claims WHERE drawer = :drawer AND start >= :start AND start < :end"


def by_the_user(scope: Scope, recent: Sequence[Session]) -> list[Item]:
    """Return them newest first, with this branch's before any other's."""
    lately = {session.id for session in recent[:_ORDER_SESSIONS]}
    rows = [
        row
        for firm in (True, False)
        for row in statements.standing(scope, Category.DECISION, "user", firm=firm)
        if not _is_an_answer(row) and _lasts(scope.db, row, is_recent=row["session_id"] in lately)
    ]
    # "Bump the limit to 5" is not worded as a decision, but it is one if it replaced another.
    rows += [
        reversal
        for reversal in standing.reversals(scope.db, scope.wing, everywhere.WING, Claim().packed())
        if not any(
            row["drawer"] == reversal["drawer"] and row["start"] <= reversal["start"] < row["end"]
            for row in rows
        )
    ]
    rows.sort(key=lambda row: (scope.is_here(row["branch"]), moment(row)), reverse=True)
    return statements.items(scope, Section.DECIDED, rows)


def by_programs(scope: Scope) -> list[Item]:
    """A headless run's orders are for that run alone, so only what it calls a decision is one."""
    rows = statements.standing(scope, Category.DECISION, "user", firm=True, headless=True)
    return statements.items(scope, Section.DECIDED, [row for row in rows if _is_outright(row)])


def in_the_task(scope: Scope, session_id: str | None, since: float) -> list[Item]:
    """Return the user's answers to the assistant's questions, which matter while their task is unfinished."""
    rows = statements.standing(scope, Category.DECISION, "user", firm=True, since=since)
    answers = [row for row in rows if row["session_id"] == session_id and _is_an_answer(row)]
    return statements.items(scope, Section.DECIDED, answers)


def _is_an_answer(row: sqlite3.Row) -> bool:
    return bool(row["kind"] == Kind.FEEDBACK and not prose(row["text"], row["kind"]))


def _is_outright(row: sqlite3.Row) -> bool:
    words = wording.meant(statements.sentence(row))
    return wording.is_outright(words) and not _POINTS_BACK.search(words)


def _lasts(db: sqlite3.Connection, row: sqlite3.Row, *, is_recent: bool) -> bool:
    words = wording.meant(statements.sentence(row))
    if _POINTS_BACK.search(words) or not phrasing.words_of(statements.sentence(row)):
        return False
    # A proposal that was accepted and then built was a step of that task.
    if _is_outright(row) if row["role"] != "assistant" else is_recent or not evidence.was_acted_on(db, row):
        return True
    claims = [Claim.unpacked(packed) for (packed,) in db.execute(_CLAIMS, dict(row)).fetchall()]
    if any(is_known(claim.chosen) or is_known(claim.dropped) for claim in claims) or (
        claims and "because" in words
    ):
        return True
    # Nothing carries out a prohibition. After an order, though, it only says how to do that job.
    if _FORBIDS.match(words) and (row["part"], row["start"]) == (0, 0):
        return bool(row["firm"]) or is_recent or not evidence.was_acted_on(db, row)
    if evidence.was_acted_on(db, row):
        return False
    return bool(row["firm"] and claims) or (is_recent and bool(row["firm"] or claims))
