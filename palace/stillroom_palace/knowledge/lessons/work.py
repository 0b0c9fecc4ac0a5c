"""What the agent did before and after a request. After a change, raise `requests.VERSION`."""

import math
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, lru_cache
from pathlib import PureWindowsPath

from stillroom_palace.knowledge.calls import shell
from stillroom_palace.knowledge.calls.shell import Command
from stillroom_palace.knowledge.language.phrasing import words_of
from stillroom_palace.knowledge.lessons.likeness import Request
from stillroom_palace.model.entries import Kind

_MOST_STEPS = 300
_ORDINARY_TURNS = 40
_COMMAND_CHARS = 60
_PROMPTS = """
    entries INDEXED BY main_in_session
    WHERE session_id = :session AND wing = :wing AND kind = 'message' AND role = 'user' AND agent_id IS NULL
"""
_NEXT = (
    f"SELECT min(authored_at) FROM {_PROMPTS} AND authored_at >= :at AND (authored_at, id) > (:at, :entry)"
)
_PREVIOUS = f"SELECT max(authored_at) FROM {_PROMPTS} AND authored_at < :at"
# A session may also open with a plan that the user approved in the one before.
_OPENING = """
    SELECT entry, text FROM drawers WHERE part = 0 AND entry = (
        SELECT id FROM entries INDEXED BY entries_in_session WHERE session_id = :session AND agent_id IS NULL
        AND (kind = 'plan' OR (kind = 'message' AND role = 'user')) ORDER BY authored_at, id LIMIT 1
    )
"""
_BETWEEN = """
    entries e INDEXED BY entries_in_session CROSS JOIN drawers d ON d.entry = e.id AND d.part = 0
    LEFT JOIN runs r ON r.call = d.id
    WHERE e.session_id = :session AND e.authored_at >= :since AND e.authored_at < :until AND +e.wing = :wing
"""
_STEPS = f"""
    SELECT d.id AS drawer, e.kind, e.target, r.passed FROM {_BETWEEN}
    AND (e.kind = 'edit' OR r.call IS NOT NULL) AND e.target IS NOT NULL AND NOT e.rewound
    ORDER BY e.authored_at, e.id LIMIT {_MOST_STEPS}
"""
_REPLY = """
    SELECT text FROM drawers WHERE part < 2 AND entry = (
        SELECT id FROM entries INDEXED BY main_in_session
        WHERE session_id = :session AND wing = :wing AND kind = 'message' AND role = 'assistant'
        AND agent_id IS NULL AND authored_at >= :since AND authored_at < :until
        ORDER BY authored_at DESC, id DESC LIMIT 1
    ) ORDER BY part
"""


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
    def words(self) -> frozenset[str]:
        """What it was about, by its closing reply, its files and its commands."""
        commands = (run.text[:_COMMAND_CHARS] for run in self.runs)
        return words_of("\n".join({self.reply, *self.edited, *commands}))


class Work:
    """A wing's turns, each read when it is first needed."""

    def __init__(self, db: sqlite3.Connection, wing: str, messages: Sequence[Request]) -> None:
        self._db, self._wing = db, wing
        self._sample = messages[:: len(messages) // _ORDINARY_TURNS + 1]
        self._turns: dict[tuple[str, float, float], Turn] = {}

    def after(self, request: Request) -> Turn:
        (until,) = self._db.execute(_NEXT, self._place(request)).fetchone()
        return self._turn(request.session_id, request.authored_at, until or math.inf)

    def before(self, request: Request) -> Turn:
        (since,) = self._db.execute(_PREVIOUS, self._place(request)).fetchone()
        return self._turn(request.session_id, since or 0, request.authored_at)

    def _turn(self, session: str, since: float, until: float) -> Turn:
        if (key := (session, since, until)) not in self._turns:
            place = {"session": session, "wing": self._wing, "since": since, "until": until}
            edited, runs = set(), []
            for step in self._db.execute(_STEPS, place):
                if step["kind"] == Kind.EDIT:
                    edited.add(PureWindowsPath(step["target"]).name)
                else:
                    runs.append(Run(step["drawer"], step["target"], bool(step["passed"])))
            reply = "".join(text for (text,) in self._db.execute(_REPLY, place))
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
        row = self._db.execute(_OPENING, self._place(request)).fetchone()
        return (row["entry"], row["text"]) if row else (None, "")

    def _place(self, request: Request) -> dict[str, object]:
        return {
            "session": request.session_id,
            "wing": self._wing,
            "at": request.authored_at,
            "entry": request.entry,
        }
