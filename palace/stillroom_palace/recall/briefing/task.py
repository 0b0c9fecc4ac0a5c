"""A session's last task: what was asked, what came of it, and whether it was committed."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise

from stillroom_palace.knowledge.calls import tool_uses
from stillroom_palace.knowledge.language.phrasing import words_of
from stillroom_palace.knowledge.language.small_talk import announces, is_small_talk, is_substantial
from stillroom_palace.knowledge.tasks import reading, splitting
from stillroom_palace.model.entries import Kind
from stillroom_palace.recall.briefing import activity, sessions
from stillroom_palace.recall.briefing.items import Item, Scope, Section, quote
from stillroom_palace.recall.briefing.lapsed import standing_text
from stillroom_palace.recall.briefing.statements import SHORT_MESSAGE
from stillroom_palace.store.queries import conversation
from stillroom_palace.store.queries.conversation import latest
from stillroom_palace.store.queries.record import moment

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
    # The words with which the agent finished it. None if it was cut off, or waits for the user's answer.
    report: Item | None = None
    is_committed: bool = False


def last(scope: Scope, session_id: str | None) -> Task:
    db, prompts = scope.db, sessions.prompts(scope, session_id)
    requests = [prompt for prompt in prompts if not is_small_talk(prompt["text"])]
    edits = activity.edits(db, scope.wing, session_id)
    calls = latest(db, scope.wing, Kind.CALL, "tool", _CALLS, session_id)
    commits = [call for call in calls if reading.hands_in(call) and activity.went_through(db, call)]
    is_talk = not (edits or calls)
    tasks = splitting.split(db, [*prompts, *edits, *commits])
    request = next(iter(requests), None) if is_talk else tasks[-1].request if tasks else None
    if prompts and not (request or edits):
        return Task(is_committed=bool(commits))
    begun = moment(request) if request else _START
    edits = [edit for edit in edits if moment(edit) > begun]
    undone = (call for call in calls if reading.undoes(call) and activity.went_through(db, call))
    done = max([begun, *map(moment, [*edits[:1], *islice(undone, 1)])])
    is_committed = bool(commits) and moment(commits[0]) > done
    asked = [_asked(scope, request)] if request and (is_talk or words_of(request["text"])) else []
    # The answer to a request that has lapsed would only bring it back.
    if asked and not asked[0].quotation.text:
        return Task(asked_at=begun[0], is_committed=is_committed)
    closings = _closings(scope, session_id, prompts, done, calls)
    answer = _plainest(closings[0], request) if closings and not is_talk else next(chain(*closings), None)
    if is_committed:
        # What was said before the commit may ask whether to make it.
        is_earlier = answer is not None and moment(answer) < moment(commits[0])
        report = _outcome(scope, answer, "assistant (since committed)" if is_earlier else "assistant")
        return Task([*asked, *filter(None, [report])], begun[0], report, True)
    outcome = _outcome(scope, answer, "assistant")
    told = [*asked, *([outcome] if outcome else activity.edited_files(db, scope.wing, edits))]
    if is_talk and len(requests) <= _SHORT_TALK:
        # A few words with no work after them were said to be kept, in whatever language.
        told += [_asked(scope, other) for other in requests[1:] if other["chars"] <= SHORT_MESSAGE]
    if outcome and not is_talk:
        if requests and moment(requests[0]) > moment(closings[-1][0]) and not splitting.wraps_up(requests[0]):
            # The user came back to it, and the agent has yet to answer.
            told.append(_asked(scope, requests[0]))
        elif _ends_it(outcome.quotation.text, has_edits=bool(edits)):
            return Task(told, begun[0], outcome)
    return Task([item for item in told if item.quotation.text], begun[0])


def _ends_it(answer: str, *, has_edits: bool) -> bool:
    """A question after the edits only offers more. One before any edit awaits the user's choice."""
    return not announces(answer) and (has_edits or not answer.rstrip(" *_\n").endswith(("?", "？")))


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


def _outcome(scope: Scope, answer: sqlite3.Row | None, speaker: str) -> Item | None:
    text = standing_text(scope, answer) if answer else ""
    return quote(Section.LEFT_OFF, answer, speaker, text, _OUTCOME_TOKENS) if answer and text else None


def _plainest(closing: list[sqlite3.Row], request: sqlite3.Row | None) -> sqlite3.Row:
    """After its report an agent may still speak of its background jobs, which is news only if it is on the subject."""
    subject = words_of(request["text"][:SHORT_MESSAGE]) if request else frozenset()
    news = (answer for answer in closing if len(subject & words_of(answer["text"])) > 1)
    return next(news, None) or max(closing, key=lambda answer: answer["chars"])


def _closings(
    scope: Scope,
    session_id: str | None,
    prompts: list[sqlite3.Row],
    done: tuple[float, int],
    calls: list[sqlite3.Row],
) -> list[list[sqlite3.Row]]:
    """Return for each turn since the work was done the messages after its last step, newest first."""
    db, wing = scope.db, scope.wing
    answers = latest(db, wing, Kind.MESSAGE, "assistant", 60, session_id)
    # Writing a plan is no work on the project, but what is said before it is narration all the same.
    edits, plans = (latest(db, wing, kind, "tool", _CALLS, session_id) for kind in (Kind.EDIT, Kind.PLAN))
    steps, found = [moment(step) for step in (*calls, *edits, *plans)], []
    for start, end in pairwise([done, *sorted(moment(p) for p in prompts if moment(p) > done), _END]):
        quiet = max([start, *(step for step in steps if step < end)])
        found.append([a for a in answers if quiet < moment(a) < end and is_substantial(a["text"])])
    return list(filter(None, found))
