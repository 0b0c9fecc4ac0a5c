"""Where one task ends and the next begins. What only steers a task, or has it committed, begins none."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from stillroom_palace.knowledge.language.phrasing import words_of
from stillroom_palace.knowledge.language.small_talk import announces, is_small_talk
from stillroom_palace.knowledge.language.wording import Reach, meant, reach
from stillroom_palace.model.entries import Kind
from stillroom_palace.store.queries.record import moment
from stillroom_palace.store.queries.work import before

# A follow-up with fewer words of substance than this leans on the request before it.
_SUBJECT_WORDS = 3
_WRAP_UP_CHARS = 120
_SHORT_CHARS = 220
# An agent that has been silent for longer is not taken to be at work.
_AT_WORK_S = 120
_STEERS = re.compile(
    r"\W*(?:ok(?:ay)?\W+)?(?:yes|yeah|yep|sure|it|that|no|nope|wait|hm+|but|still|are you sure|go ahead|continue"
    r"|(?:now )?(?:review|double.check) your)\b",
    re.I,
)
_WRAPS_UP = re.compile(r"\b(?:commit|push|pr|pull request|merge)\b", re.I)


@dataclass(slots=True)
class Task:
    """Its entries in order. Work with no request on record is a task too."""

    prompts: list[sqlite3.Row] = field(default_factory=list)
    edits: list[sqlite3.Row] = field(default_factory=list)
    # The calls that committed it or sent it on. One may be several tasks'.
    commits: list[sqlite3.Row] = field(default_factory=list)
    # When the next task began.
    until: float = float("inf")

    @property
    def request(self) -> sqlite3.Row | None:
        return self.prompts[0] if self.prompts else None

    @property
    def opening(self) -> sqlite3.Row:
        return (self.prompts or self.edits or self.commits)[0]

    @property
    def requests(self) -> list[sqlite3.Row]:
        """Its request, and the follow-ups that can be understood alone and do more than wrap it up."""
        return self.prompts[:1] + [p for p in self.prompts[1:] if not (leans(p) or wraps_up(p))]

    @property
    def is_committed(self) -> bool:
        return bool(self.commits) and (not self.edits or moment(self.commits[-1]) > moment(self.edits[-1]))


def split(db: sqlite3.Connection, steps: Iterable[sqlite3.Row]) -> list[Task]:
    """Return the tasks that a session's prompts, edits and commits make up, in order."""
    tasks: list[Task] = []
    uncommitted: list[Task] = []
    for prompt, work in _turns(steps):
        if not tasks or (prompt and _begins(db, prompt, work, tasks[-1])):
            if tasks and prompt:
                tasks[-1].until = prompt["authored_at"]
            tasks.append(Task())
        task = tasks[-1]
        if prompt and (task.prompts or not (task.edits or task.commits)):
            task.prompts.append(prompt)
        for step in work:
            if step["kind"] == Kind.EDIT:
                task.edits.append(step)
                if not uncommitted or uncommitted[-1] is not task:
                    uncommitted.append(task)
            else:
                for done in [*(other for other in uncommitted if other is not task), task]:
                    done.commits.append(step)
                uncommitted.clear()
    return [task for task in tasks if task.edits or task.commits or not is_small_talk(task.opening["text"])]


def is_slight(prompt: sqlite3.Row) -> bool:
    """Whether it says too little to be understood alone."""
    text = prompt["text"]
    return len(text) <= _SHORT_CHARS and (is_small_talk(text) or len(words_of(text)) < _SUBJECT_WORDS)


def wraps_up(prompt: sqlite3.Row) -> bool:
    return bool(_WRAPS_UP.search(prompt["text"]))


def leans(prompt: sqlite3.Row) -> bool:
    """Whether it answers what the agent had said. A slash command does not, however short."""
    return not prompt["text"].startswith("/") and (is_slight(prompt) or bool(_STEERS.match(prompt["text"])))


def _turns(steps: Iterable[sqlite3.Row]) -> Iterator[tuple[sqlite3.Row | None, list[sqlite3.Row]]]:
    prompt = None
    work: list[sqlite3.Row] = []
    for step in sorted(steps, key=moment):
        if step["role"] == "tool":
            work.append(step)
            continue
        if prompt or work:
            yield prompt, work
        prompt, work = step, []
    if prompt or work:
        yield prompt, work


def _interrupts(db: sqlite3.Connection, prompt: sqlite3.Row) -> bool:
    """What is said while the agent is at work steers that work."""
    last = before(db, prompt, _AT_WORK_S)
    return last is not None and (last["role"] == "tool" or announces(last["text"]))


def _begins(db: sqlite3.Connection, prompt: sqlite3.Row, work: list[sqlite3.Row], last: Task) -> bool:
    text, request = prompt["text"], last.request
    edits = any(step["kind"] == Kind.EDIT for step in work)
    if request and is_small_talk(request["text"]) and not (last.edits or last.commits):
        return True
    if work and not edits and prompt["chars"] <= _WRAP_UP_CHARS:
        return False
    if edits and text.startswith("/"):
        return True
    if prompt["kind"] != Kind.PLAN and not last.is_committed and _interrupts(db, prompt):
        return False
    if is_slight(prompt):
        return edits and last.is_committed and not wraps_up(prompt)
    if _STEERS.match(text):
        was_a_question = request is not None and not last.edits and "?" in request["text"]
        return edits and (last.is_committed or was_a_question)
    # Before any edit, a decision settles how to meet the request.
    is_open = not (last.edits or last.commits)
    return not (is_open and prompt["chars"] <= _SHORT_CHARS and reach(meant(text)) is not Reach.ORDER)
