"""Entries: the things that were said or done, on their way into the palace."""

import hashlib
import re
from dataclasses import dataclass, field
from enum import StrEnum

from stillroom_events import masking
from stillroom_events.masking import mask
from stillroom_events.operations.base import Role
from stillroom_events.wire.fence import without_recalled
from stillroom_palace.model.foresight import foreseeable
from stillroom_palace.model.sieve import Sieve

UNNAMED_AGENT = "sidechain"
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_WORDS_OF_SECRETS = Sieve((re.compile(re.escape(word)), word) for word in set(masking.WORDS))


class Kind(StrEnum):
    MESSAGE = "message"
    NOTE = "note"
    THINKING = "thinking"
    DELEGATION = "delegation"  # an agent's instruction to a subagent
    PLAN = "plan"
    FEEDBACK = "feedback"  # the user's answer or refusal, inside the host's wording of a tool result
    CALL = "call"
    EDIT = "edit"
    TODO = "todo"
    OUTPUT = "output"
    ERROR = "error"
    READ = "read"  # a file's content
    RECEIPT = "receipt"  # a tool's confirmation, which mostly repeats its call
    FILE = "file"  # a passage of a project's file


RESULT_KINDS = (Kind.OUTPUT, Kind.ERROR, Kind.READ, Kind.RECEIPT, Kind.FEEDBACK)


@dataclass(frozen=True, slots=True)
class Content:
    role: Role
    kind: Kind
    text: str
    room: str = "conversation"
    tool: str | None = None
    target: str | None = None
    call_id: str | None = None
    is_result: bool = False
    # The subagent whose message this is, when the record only passes it on to the parent.
    relayed_from: str | None = None
    # The host sent it in the user's name. It is known by that name, so that changing its role stores no second copy.
    in_users_name: bool = False
    # What an earlier reader made of the same record. If that is stored or was forgotten, this is a repeat of it.
    formerly: "Content | None" = None
    # The values that were masked in it, so that their repeats can be. They are never stored.
    secrets: frozenset[str] = field(default=frozenset(), repr=False, compare=False)
    # Its host keeps other records of the session's calls, with other ids. The first to tell of a target keeps it.
    retold: bool = False

    @property
    def speaker(self) -> str:
        """Whose words these are, which decides what an unclosed `<private>` hides."""
        if self.kind is Kind.FILE:  # It was masked with its whole file.
            return "tool"
        if self.kind is Kind.FEEDBACK or self.role not in ("tool", "assistant"):
            return "user"
        return self.role


@dataclass(frozen=True, slots=True)
class Skip:
    reason: str


@dataclass(frozen=True, slots=True)
class Origin:
    authored_at: float
    # The source's id for the record, which its copies share. None for what a hook reports.
    record_id: str | None
    session_id: str | None = None
    agent_id: str | None = None
    project: str | None = None
    source_file: str | None = None
    source_line: int | None = None
    # The wing that the source recorded. It comes before the project's, and after one that the user names.
    wing: str | None = None
    # False if the record has no time of its own. A hook's time for it is then the better one.
    dated: bool = True
    # The git remote that the source recorded. It finds the wing when the project's folder no longer can.
    remote: str | None = None
    # From a hook with no transcript behind it: tells words said again in a later turn from a second report of them.
    turn: str = ""
    # The git branch at the time.
    branch: str | None = None
    # True if a program ran the session, False if a person did, and None if the source does not say.
    headless: bool | None = None
    # Where the agent's shell was, which may be outside the project.
    cwd: str | None = None
    # It may have been written this much later. A pause anywhere in that span keeps it out.
    within_s: float = 0


@dataclass(frozen=True, slots=True)
class Abandoned:
    """All of a session that the user has gone back on: lines of its transcript, and the subagents they started."""

    lines: frozenset[int]
    agents: frozenset[str] = frozenset()


def well_formed(text: str) -> str:
    """Replace half surrogate pairs, which hosts produce by cutting text and UTF-8 cannot hold."""
    try:
        if not text.isascii():
            text.encode()
    except UnicodeEncodeError:
        return _LONE_SURROGATE.sub("\ufffd", text)
    return text


def storable(text: str, speaker: str = "user") -> str:
    """Return text as it may be stored: secrets masked, and nothing that was recalled from the palace."""
    return masked(without_recalled(well_formed(text)), speaker)


@foreseeable
def is_plain(text: str) -> bool:
    """Filing asks about each text several times, and few hold a secret."""
    return masking.is_plain(text, _WORDS_OF_SECRETS.admitted)


@foreseeable
def _with_values(text: str, speaker: str) -> tuple[str, set[str]]:
    found: set[str] = set()
    return mask(text, speaker, found), found


def masked(text: str, speaker: str, found: set[str] | None = None) -> str:
    if is_plain(text):
        return text
    text, values = _with_values(text, speaker)
    if found is not None:
        found.update(values)
    return text


def stored_text(content: Content) -> str:
    return storable(content.text, content.speaker)


def digest(*parts: object) -> bytes:
    joined = "\x1f".join(map(str, parts))
    return hashlib.blake2b(joined.encode(errors="replace"), digest_size=16).digest()
