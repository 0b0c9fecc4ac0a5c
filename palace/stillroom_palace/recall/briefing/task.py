"""A session's last task: what was asked, what came of it, and whether it was committed."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

from stillroom_palace.knowledge.calls import tool_uses
from stillroom_palace.knowledge.language.phrasing import words_of
from stillroom_palace.knowledge.language.small_talk import is_small_talk, is_substantial
from stillroom_palace.knowledge.tasks import reading, splitting
from stillroom_palace.model.entries import Kind
from stillroom_palace.recall.briefing import activity, sessions
from stillroom_palace.recall.briefing.items import TRUNKS, Item, Scope, Section, moment, quote
from stillroom_palace.recall.briefing.lapsed import standing_text
from stillroom_palace.recall.briefing.statements import SHORT_MESSAGE
from stillroom_palace.store.queries import conversation
from stillroom_palace.store.queries.conversation import latest

_CALLS = 500
_REQUEST_TOKENS = 60
_OUTCOME_TOKENS = 90
_SHORT_TALK = 3
_HANDOVER_S = 60
_START, _END = (0.0, 0), (float("inf"), 0)


@dataclass(frozen=True, slots=True)
class Task:
    # The line that says best what it was comes first.
    told: Sequence[Item] = ()
    asked_at: float = 0
    # What the agent said had come of its work, if it got that far.
    report: Sequence[Item] = ()
    is_committed: bool = False
    # On the trunk, committed work is over. On a branch, it is where the branch stands.
    is_over: bool = False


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
    asked = [_asked(scope, request)] if request and (is_talk or words_of(request["text"])) else []
    # The answer to a request that has lapsed would only bring it back.
    if asked and not asked[0].quotation.text:
        return Task(asked_at=begun[0], is_committed=is_committed)
    answers = _answers(scope, session_id, prompts, done, calls)
    if is_committed:
        # What was said before the commit may ask whether to make it.
        is_earlier = any(moment(answer) < moment(commits[0]) for answer in answers)
        speaker = "assistant (since committed)" if is_earlier else "assistant"
        report = _outcome(scope, answers, speaker)
        return Task((), begun[0], report, is_committed=True, is_over=commits[0]["branch"] in TRUNKS)
    outcome = _outcome(scope, answers, "assistant")
    told = [*asked, *(outcome or activity.edited_files(scope.wing, edits))]
    if is_talk and len(requests) <= _SHORT_TALK:
        # A few words with no work after them were said to be kept, in whatever language.
        told += [_asked(scope, other) for other in requests[1:] if other["chars"] <= SHORT_MESSAGE]
    return Task([item for item in told if item.quotation.text], begun[0], report=() if is_talk else outcome)


def is_handed_over(scope: Scope, session_id: str | None, now: float) -> bool:
    """Whether a session has just ended on a plan. A host clears the context then, and opens the next one with it."""
    for plan in latest(scope.db, scope.wing, Kind.PLAN, "tool", 1, session_id):
        answer = tool_uses.result_of(scope.db, plan) or plan
        later = conversation.roles_after(scope.db, answer, 1) if answer is not plan else []
        return not {"user", "tool"} & set(later) and abs(now - answer["authored_at"]) < _HANDOVER_S
    return False


def _asked(scope: Scope, request: sqlite3.Row) -> Item:
    speaker, text = in_brief(scope, request)
    return quote(Section.LEFT_OFF, request, speaker, text, _REQUEST_TOKENS)


def in_brief(scope: Scope, request: sqlite3.Row) -> tuple[str, str]:
    """Return who asks and what, without what has lapsed."""
    return reading.in_brief(standing_text(scope, request), request["kind"])


def _outcome(scope: Scope, answers: list[sqlite3.Row], speaker: str) -> list[Item]:
    said = [(answer, standing_text(scope, answer)) for answer in answers]
    return [quote(Section.LEFT_OFF, answer, speaker, text, _OUTCOME_TOKENS) for answer, text in said if text]


def _answers(
    scope: Scope,
    session_id: str | None,
    prompts: list[sqlite3.Row],
    done: tuple[float, int],
    calls: list[sqlite3.Row],
) -> list[sqlite3.Row]:
    """Return the first message to close a turn once the work was done, if any did. The others report progress."""
    db, wing = scope.db, scope.wing
    answers = latest(db, wing, Kind.MESSAGE, "assistant", 60, session_id)
    # Writing a plan is no work on the project, but what is said before it is narration all the same.
    edits, plans = (latest(db, wing, kind, "tool", _CALLS, session_id) for kind in (Kind.EDIT, Kind.PLAN))
    steps = [moment(step) for step in (*calls, *edits, *plans)]
    for end in [*sorted(moment(prompt) for prompt in prompts if moment(prompt) > done), _END]:
        quiet = max([done, *(step for step in steps if step < end)])
        if closing := [a for a in answers if quiet < moment(a) < end and is_substantial(a["text"])]:
            # After its report, an agent may still acknowledge its background jobs one by one.
            return [max(closing, key=lambda answer: answer["chars"]) if steps else closing[0]]
    return []
