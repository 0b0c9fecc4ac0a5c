"""A session's last task: what was asked, what came of it, and whether it was committed."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath

from stillroom_palace.knowledge.language.phrasing import words_of
from stillroom_palace.knowledge.language.small_talk import is_small_talk, is_substantial
from stillroom_palace.knowledge.tasks import reading, splitting
from stillroom_palace.model.entries import Kind
from stillroom_palace.recall.briefing import activity, sessions
from stillroom_palace.recall.briefing.items import TRUNKS, Item, Scope, Section, moment, quote
from stillroom_palace.recall.briefing.lapsed import standing_text
from stillroom_palace.recall.briefing.statements import SHORT_MESSAGE
from stillroom_palace.store.queries.conversation import latest

_CALLS = 500
_REQUEST_TOKENS = 60
_OUTCOME_TOKENS = 90
_SHORT_TALK = 3
_START, _END = (0.0, 0), (float("inf"), 0)


@dataclass(frozen=True, slots=True)
class Task:
    # The line that says best what it was comes first.
    told: Sequence[Item] = ()
    asked_at: float = 0
    is_committed: bool = False


def last(scope: Scope, session_id: str | None) -> Task:
    prompts = sessions.prompts(scope, session_id)
    requests = [prompt for prompt in prompts if not is_small_talk(prompt["text"])]
    edits = activity.edits(scope.db, scope.wing, session_id)
    calls = latest(scope.db, scope.wing, Kind.CALL, "tool", _CALLS, session_id)
    commits = [call for call in calls if reading.hands_in(call) and activity.went_through(scope.db, call)]
    is_talk = not (edits or calls)
    tasks = splitting.split(scope.db, [*prompts, *edits, *commits])
    request = next(iter(requests), None) if is_talk else tasks[-1].request if tasks else None
    if prompts and not (request or edits):
        return Task(is_committed=bool(commits))
    begun = moment(request) if request else _START
    edits = [edit for edit in edits if moment(edit) > begun]
    done = moment(edits[0]) if edits else begun
    is_committed = bool(commits) and moment(commits[0]) > done
    asked = (
        [_asked(scope, request, is_committed)] if request and (is_talk or words_of(request["text"])) else []
    )
    # The answer to a request that has lapsed would only bring it back.
    if asked and not asked[0].quotation.text:
        return Task(asked_at=begun[0], is_committed=is_committed)
    answers = _answers(scope, session_id, prompts, done, calls)
    if is_committed:
        # What was said before the commit may ask whether to make it.
        closing = [answer for answer in answers if moment(answer) > moment(commits[0])]
        # On the trunk, committed work is over. On a branch, it is where the branch stands.
        is_over = commits[0]["branch"] in TRUNKS
        return Task([] if is_over else _outcome(scope, closing) or asked, begun[0], is_committed=True)
    outcome = _outcome(scope, answers)
    names = {PureWindowsPath(edit["target"]).name for edit in edits}
    are_named = bool(outcome) and any(name in outcome[0].quotation.text for name in names)
    told = [*asked, *outcome, *([] if are_named else activity.edited_files(scope.wing, edits))]
    if is_talk and len(requests) <= _SHORT_TALK:
        # A few words with no work after them were said to be kept, in whatever language.
        told += [_asked(scope, other, False) for other in requests[1:] if other["chars"] <= SHORT_MESSAGE]
    return Task([item for item in told if item.quotation.text], begun[0])


def _asked(scope: Scope, request: sqlite3.Row, is_committed: bool) -> Item:
    speaker, text = in_brief(scope, request)
    speaker += " (since committed)" if is_committed else ""
    return quote(Section.LEFT_OFF, request, speaker, text, _REQUEST_TOKENS)


def in_brief(scope: Scope, request: sqlite3.Row) -> tuple[str, str]:
    """Return who asks and what, without what has lapsed."""
    return reading.in_brief(standing_text(scope, request), request["kind"])


def _outcome(scope: Scope, answers: list[sqlite3.Row]) -> list[Item]:
    return [
        quote(Section.LEFT_OFF, a, "assistant", standing_text(scope, a), _OUTCOME_TOKENS) for a in answers
    ]


def _answers(
    scope: Scope,
    session_id: str | None,
    prompts: list[sqlite3.Row],
    done: tuple[float, int],
    calls: list[sqlite3.Row],
) -> list[sqlite3.Row]:
    """Return the first message to close a turn once the work was done, if any did. The others report progress."""
    answers = latest(scope.db, scope.wing, Kind.MESSAGE, "assistant", 60, session_id)
    for end in [*sorted(moment(prompt) for prompt in prompts if moment(prompt) > done), _END]:
        quiet = max([done, *(moment(call) for call in calls if moment(call) < end)])
        if closing := [a for a in answers if quiet < moment(a) < end and is_substantial(a["text"])]:
            return closing[:1]
    return []
