"""What the agent did before and after a request. After a change, raise `requests.VERSION`."""

import math
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, lru_cache
from pathlib import PureWindowsPath

from stillroom_palace.knowledge.calls import shell
from stillroom_palace.knowledge.calls.changes import HOSTS_OWN
from stillroom_palace.knowledge.calls.shell import Command
from stillroom_palace.knowledge.language.phrasing import words_of
from stillroom_palace.knowledge.lessons.likeness import Request, sessions
from stillroom_palace.model.entries import Kind
from stillroom_palace.store.queries import record, tool_calls, turns, work

_MOST_STEPS, _LATEST_EDITS = 300, 5000
_ORDINARY_TURNS = 40
_COMMAND_CHARS = 60


class Moment(StrEnum):
    """When a request came, in the words of a lesson's remark."""

    OPENING = "at the start of a session"
    AFTER_EDITS = "after edits"
    REFUSING = "when refusing a tool call"
    OTHER = ""


@dataclass(frozen=True)
class Run:
    drawer: int
    text: str
    passed: bool

    @property
    def commands(self) -> list[Command]:
        """Those that do more than look around."""
        return _commands(self.text)


@lru_cache(maxsize=4096)
def _commands(line: str) -> list[Command]:
    found = []
    for command in shell.parse(line).commands:
        # Any program may launch another that is known by its subcommand.
        launched = Command(command.arguments) if command.arguments else command
        found.append(launched if " " in launched.name and " " not in command.name else command)
    return [command for command in found if not command.idle]


@dataclass(frozen=True)
class Turn:
    """The agent's work from one request to the next."""

    edited: frozenset[str]
    runs: Sequence[Run]
    reply: str

    @cached_property
    def file_words(self) -> frozenset[str]:
        return words_of("\n".join(self.edited))

    @cached_property
    def words(self) -> frozenset[str]:
        """What it was about, by its closing reply, its files and its commands."""
        commands = (run.text[:_COMMAND_CHARS] for run in self.runs)
        return self.file_words | words_of("\n".join({self.reply, *commands}))


class Work:
    """A wing's turns, each read when it is first needed."""

    def __init__(self, db: sqlite3.Connection, wing: str, messages: Sequence[Request]) -> None:
        self._db, self._wing = db, wing
        self.messages, self.sessions = messages, sessions(messages)
        self._sample = messages[:: len(messages) // _ORDINARY_TURNS + 1]
        self._turns: dict[tuple[str, float, float], Turn] = {}

    def edits(self) -> list[tuple[str, float, str]]:
        """Return the session, time and path of the latest edits."""
        rows = work.latest_edits(self._db, self._wing, _LATEST_EDITS)
        return [(session, at, path) for session, _, at, path in rows if not HOSTS_OWN.search(path)]

    def mentioning(self, words: set[str]) -> int:
        """Return in how many sessions the user spoke of this at all."""
        return sessions([message for message in self.messages if words <= message.words])

    def after(self, request: Request) -> Turn:
        session, at = request.session_id, request.authored_at
        prompts = turns.messages(self._db, self._wing, session, "user", "after", (at, request.entry))
        return self._turn(session, at, prompts[0]["authored_at"] if prompts else math.inf)

    def before(self, request: Request) -> Turn:
        session, at = request.session_id, request.authored_at
        prompts = turns.messages(self._db, self._wing, session, "user", "before", (at, 0))
        return self._turn(session, prompts[0]["authored_at"] if prompts else 0, at)

    def _turn(self, session: str, since: float, until: float) -> Turn:
        if (key := (session, since, until)) not in self._turns:
            edited, runs = set(), []
            for step in tool_calls.steps_between(self._db, self._wing, session, since, until, _MOST_STEPS):
                if step["kind"] == Kind.EDIT:
                    edited.add(PureWindowsPath(step["target"]).name)
                else:
                    runs.append(Run(step["drawer"], step["target"], bool(step["passed"])))
            last = turns.messages(self._db, self._wing, session, "assistant", "before", (until, 0))
            reply = "".join(
                record.text(self._db, one["entry"], 2) for one in last if one["authored_at"] >= since
            )
            self._turns[key] = Turn(frozenset(edited), runs, reply)
        return self._turns[key]

    def otherwise(self, requests: Sequence[Request]) -> list[Turn]:
        """Return a sample of the turns that answered something else, to tell what the agent does anyway."""
        entries = {request.entry for request in requests}
        return [self.after(message) for message in self._sample if message.entry not in entries]

    def moment(self, request: Request) -> Moment:
        if request.is_refusal:
            return Moment.REFUSING
        if self.before(request).edited:
            return Moment.AFTER_EDITS
        return Moment.OPENING if self.opening(request)[0] == request.entry else Moment.OTHER

    def opening(self, request: Request) -> tuple[int | None, str]:
        """Return the entry that opened the request's session, and how it starts."""
        row = turns.opening(self._db, request.session_id)
        return (row["entry"], row["text"]) if row else (None, "")
