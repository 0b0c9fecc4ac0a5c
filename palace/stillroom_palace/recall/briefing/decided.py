"""The decisions worth telling: those that outlive the task in which they were made."""

import sqlite3
from collections.abc import Callable, Sequence
from functools import cache

from stillroom_palace.knowledge.curation.speech import prose
from stillroom_palace.knowledge.language import everywhere, generality, offhand, wording
from stillroom_palace.knowledge.language.claims import Claim
from stillroom_palace.knowledge.language.wording import Category, Reach
from stillroom_palace.model.entries import Kind
from stillroom_palace.recall.briefing import activity, evidence, lasting, statements, task
from stillroom_palace.recall.briefing.items import TRUNKS, Item, Scope, Section
from stillroom_palace.recall.briefing.sessions import Session
from stillroom_palace.store.queries import standing
from stillroom_palace.store.queries.record import moment

# What does not outlive its task is told to this many later sessions, until the task is committed.
_TASK_SESSIONS = 3
# The weights know only English.
_FORBIDS_ZH = ("不要", "别用", "禁止")


def by_the_user(scope: Scope, recent: Sequence[Session]) -> list[Item]:
    """Return them newest first, with this branch's before any other's."""
    lately = {session.id for session in recent[:_TASK_SESSIONS]}

    def is_fresh(row: sqlite3.Row) -> bool:
        return row["session_id"] in lately and (scope.is_here(row["branch"]) or row["branch"] in TRUNKS)

    @cache
    def is_committed(session_id: str | None) -> bool:
        return task.last(scope, session_id).is_committed

    def was_built(row: sqlite3.Row) -> bool:
        edits = activity.edits(scope.db, scope.wing, row["session_id"])
        return bool(edits) and moment(edits[0]) > moment(row) and is_committed(row["session_id"])

    rows = [
        row
        for firm in (True, False)
        for row in statements.standing(scope, Category.DECISION, "user", firm=firm)
        if not _is_an_answer(row)
        and lasting.has_a_subject(row)
        and ((is_fresh(row) and _is_news(scope.db, row, was_built)) or _lasts(scope.db, row))
    ]
    # "Bump the limit to 5" is not worded as a decision, but it is one if it replaced another.
    rows += [
        reversal
        for reversal in standing.reversals(scope.db, scope.wing, everywhere.WING, Claim().packed())
        if (reversal["firm"] or is_fresh(reversal))
        and not any(
            row["drawer"] == reversal["drawer"] and row["start"] <= reversal["start"] < row["end"]
            for row in rows
        )
    ]
    rows.sort(key=lambda row: (scope.is_here(row["branch"]), moment(row)), reverse=True)
    return statements.items(scope, Section.DECIDED, rows)


def by_programs(scope: Scope) -> list[Item]:
    """A headless run's orders are for that run alone, so only what it calls a decision is one."""
    rows = statements.standing(scope, Category.DECISION, "user", firm=True, headless=True)
    decided = [row for row in rows if _reach(row) is not Reach.ORDER and lasting.has_a_subject(row)]
    return statements.items(scope, Section.DECIDED, decided)


def in_the_task(scope: Scope, session_id: str | None, since: float) -> list[Item]:
    """Return the user's answers to the assistant's questions, which matter while their task is unfinished."""
    rows = statements.standing(scope, Category.DECISION, "user", firm=True, since=since)
    answers = [row for row in rows if row["session_id"] == session_id and _is_an_answer(row)]
    return statements.items(scope, Section.DECIDED, answers)


def _is_an_answer(row: sqlite3.Row) -> bool:
    return bool(row["kind"] == Kind.FEEDBACK and not prose(row["text"], row["kind"]))


def _reach(row: sqlite3.Row) -> Reach:
    return wording.reach(wording.meant(statements.sentence(row)))


def _is_news(db: sqlite3.Connection, row: sqlite3.Row, was_built: Callable[[sqlite3.Row], bool]) -> bool:
    """What was acted on is none, unless it was a choice or may be a rule. A committed choice is in the code."""
    said = statements.sentence(row)
    may_be_a_rule = generality.odds(said) >= generality.PLAUSIBLE if row["firm"] else offhand.is_rule(said, 0)
    if (may_be_a_rule and row["role"] != "assistant") or said.startswith(_FORBIDS_ZH):
        return True
    if row["role"] == "assistant" or _reach(row) in (Reach.DECLARED, Reach.CHOICE):
        return not was_built(row)
    return bool(row["firm"] or lasting.claims(db, row)) and not evidence.led_to_work(db, row)


def _lasts(db: sqlite3.Connection, row: sqlite3.Row) -> bool:
    # A proposal that was accepted and then built was a step of that task.
    if row["role"] == "assistant":
        return not evidence.led_to_work(db, row)
    return lasting.lasts(db, row)
