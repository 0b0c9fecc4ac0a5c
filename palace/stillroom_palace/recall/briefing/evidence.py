"""What the agent did after a message, which tells a request that was carried out from words that still hold."""

import re
import sqlite3
from contextlib import closing

from stillroom_palace.knowledge.calls.tool_uses import is_command
from stillroom_palace.knowledge.language.small_talk import is_small_talk
from stillroom_palace.model.entries import Kind
from stillroom_palace.recall.briefing.items import Scope, moment
from stillroom_palace.store.queries.conversation import latest, work_after

_FURTHEST = 300
# These only look, and fail as a way of answering "no".
PROBE = re.compile(
    r"(?:grep|rg|ls|cat|find|which|test|diff|head|tail|command|pgrep|pkill|kill|stat|echo|wc|pwd|\["
    r"|git (?:status|log|diff|show))\b"
)
PREAMBLE = re.compile(r"^(?:\s*(?:cd \S+ *(?:&&|;)|\w+=\S*|timeout \d+|uv run|npx|python3? -m)\s+)*")


def was_acted_on(db: sqlite3.Connection, message: sqlite3.Row) -> bool:
    """Whether edits or commands followed before the user's next request. A bare "go ahead" is none."""
    with closing(work_after(db, message, _FURTHEST)) as later:
        for entry in later:
            if entry["kind"] == Kind.MESSAGE and not is_small_talk(entry["text"]):
                return False
            if entry["kind"] == Kind.EDIT or (is_command(entry) and not PROBE.match(command_of(entry))):
                return True
    return False


def edits_after(scope: Scope, message: sqlite3.Row, fewest: int) -> bool:
    """Whether its session went on to make that many edits."""
    edits = latest(scope.db, scope.wing, Kind.EDIT, "tool", fewest, message["session_id"])
    return sum(moment(edit) > moment(message) for edit in edits) == fewest


def command_of(call: sqlite3.Row) -> str:
    return PREAMBLE.sub("", call["target"] or "")
