"""Where the work stands: what is unfinished in full, and what awaits a commit in a line. Git tells the rest."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import PureWindowsPath
from typing import NamedTuple

from stillroom_palace.knowledge.calls.changes import HOSTS_OWN
from stillroom_palace.knowledge.curation import waiting
from stillroom_palace.knowledge.language.phrasing import words_of
from stillroom_palace.recall.briefing import decided, left_open, open_work, sessions, task
from stillroom_palace.recall.briefing.items import Item, Scope, Section
from stillroom_palace.store.queries import work

# How many of a branch's sessions show whether its work carries on from one to the next.
_FEWEST_FOLLOWERS, _MOST_FOLLOWERS = 5, 10
_LATEST_EDITS = 1000
# An agent at work is seldom silent for longer.
_WORKING_S = 300
_HANDS_IN = re.compile(r"(?i)(?:^|\band |, )(?:git )?(?:commit|push)\b")


class State(NamedTuple):
    task: Sequence[Item] = ()
    unfinished: Sequence[Item] = ()
    elsewhere: Sequence[Item] = ()
    # What the last task was about, whether or not it is told.
    topic: Sequence[Item] = ()


def state(scope: Scope, recent: Sequence[sessions.Session], own: str | None, now: float) -> State:
    if own and sessions.prompts(scope, own) and ((mine := task.last(scope, own)).told or mine.is_committed):
        # A session that is resumed or compacted knows what it has finished.
        return _of(scope, own, mine, tells_finished=False)
    found = State()
    if here := last_here(scope, recent):
        if task.is_handed_over(scope, here.id, now):
            return found
        ours = task.last(scope, here.id)
        if here is recent[0] or not ours.is_committed:
            matters = bool(ours.report) and not ours.is_committed and _carries_on(scope)
            found = _of(scope, here.id, ours, tells_finished=matters)
            if not ours.report and here.id and not waiting.is_over(scope.db, here.id, now, _WORKING_S):
                found = found._replace(task=[*map(_under_way, found.task[:1]), *found.task[1:]])
    if (
        not recent
        or here is recent[0]
        or (other := task.last(scope, recent[0].id)).is_committed
        or other.report
    ):
        return found
    return found._replace(elsewhere=[replace(item, section=Section.ELSEWHERE) for item in other.told[:1]])


def _under_way(item: Item) -> Item:
    """Two agents must not both finish one task."""
    speaker = f"{item.quotation.speaker}, in a session that may still be running"
    return replace(item, quotation=replace(item.quotation, speaker=speaker))


def last_here(scope: Scope, recent: Sequence[sessions.Session]) -> sessions.Session | None:
    return next((each for each in recent[: open_work.WORK_SESSIONS] if scope.is_here(each.branch)), None)


def _of(scope: Scope, session_id: str | None, last: task.Task, *, tells_finished: bool) -> State:
    put_off = left_open.by_the_assistant(scope, session_id)[:1]
    tasks = list(open_work.unfinished_tasks(scope, session_id))
    failing = open_work.failing_command(scope, session_id)
    # An agent often leaves the last item of its list, which is to commit, unticked.
    to_do = [line for item in tasks for line in item.quotation.text.split("\n") if not _HANDS_IN.search(line)]
    if last.is_committed and not (failing or to_do):
        return State(unfinished=put_off, topic=last.told)
    unfinished = [*tasks, *put_off, *failing]
    if last.report and not unfinished:
        return State(_in_a_line(last) if tells_finished else (), topic=last.told)
    answered = decided.in_the_task(scope, session_id, last.asked_at)[:1]
    return State(last.told, [*unfinished, *answered], topic=last.told)


def _in_a_line(last: task.Task) -> Sequence[Item]:
    """A report such as "That is changed" needs its request beside it."""
    asked = words_of(last.told[0].quotation.text)
    return [last.report] if last.report and asked & words_of(last.report.quotation.text) else last.told


def _carries_on(scope: Scope) -> bool:
    """Whether sessions on this branch mostly edit what the one before them did, or it is too early to say."""
    files: dict[str, set[tuple[str, ...]]] = {}
    for session_id, branch, _, path in work.latest_edits(scope.db, scope.wing, _LATEST_EDITS):
        if scope.is_here(branch) and not HOSTS_OWN.search(path):
            # Clones and worktrees differ in how their paths begin.
            files.setdefault(session_id, set()).add(PureWindowsPath(path).parts[-2:])
            if len(files) > _MOST_FOLLOWERS + 1:
                del files[session_id]
                break
    followed = [3 * len(later & earlier) >= len(later) for later, earlier in pairwise(files.values())]
    return len(followed) < _FEWEST_FOLLOWERS or 2 * sum(followed) >= len(followed)
