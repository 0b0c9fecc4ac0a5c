"""Keeping out what was forgotten, by hashes alone.

An entry leaves two. Its slot stops every account of it in its own session. Its likeness, which leaves the
session out, stops a fork's copy, and holds only near the time when it was said: the same words or the same
call id on another occasion are another entry.
"""

import math
import sqlite3
import time
from dataclasses import replace
from typing import Any

from stillroom_palace.model.entries import Content, Kind, Origin, digest

# How far a hook's time may lie from the transcript's. A tool's hook fires only when the tool has finished.
_MESSAGE_SLACK_S, _CALL_SLACK_S = 600, 86400
# The sources whose cursors hold the calls that wait for a result.
KEEP_CALLS = ("claude-code", "codex", "copilot")
# Names the slot of a file's pruned passage. Its file may bring it back, and an export may not.
PRUNED = "pruned"
# Stands for the tool of a forgotten call, whose name may be what was forgotten.
UNNAMED_TOOL = "tool"


def exist(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM tombstones").fetchone() is not None


def bury(
    db: sqlite3.Connection, slot: bytes, content: Content, origin: Origin, *, reworded: bool = False
) -> None:
    lift(db, slot)
    from_hook = origin.record_id is None
    rows = [(slot, time.time(), from_hook)]
    # A message that a transcript gave is known in a fork by its copy hash, as long as its words are the same.
    if from_hook or content.call_id or reworded:
        rows.append((_likeness(content), origin.authored_at, False))
    db.executemany("INSERT OR IGNORE INTO tombstones VALUES (?, ?, ?)", rows)


def lift(db: sqlite3.Connection, slot: bytes) -> bool:
    return bool(db.execute("DELETE FROM tombstones WHERE hash = ?", (slot,)).rowcount)


def bury_name(db: sqlite3.Connection, kind: str, name: str) -> None:
    """Record that something, such as a `session` or a `drawer`, was forgotten by its id."""
    db.execute("INSERT OR IGNORE INTO tombstones (hash, at) VALUES (?, 0)", (digest(kind, name),))


def has_name(db: sqlite3.Connection, kind: str, name: str | None) -> bool:
    return name is not None and _holds(db, digest(kind, name))


def bars(db: sqlite3.Connection, slot: bytes, content: Content, origin: Origin) -> bool:
    """Tell whether this is something forgotten. The content's text must be as it would be stored."""
    if grave := db.execute("SELECT at, awaited FROM tombstones WHERE hash = ?", (slot,)).fetchone():
        if grave["awaited"] and origin.record_id:
            db.execute("UPDATE tombstones SET awaited = 0 WHERE hash = ?", (slot,))
        # Only a transcript's own time can show that the words were said again afterwards. A file's cannot.
        is_timed = origin.record_id and origin.dated and content.kind not in (Kind.FILE, Kind.NOTE)
        said_again = is_timed and not content.call_id and origin.authored_at > grave["at"]
        return bool(grave["awaited"] or not said_again)
    if has_name(db, "session", origin.session_id):
        bury(db, slot, content, origin)
        return True
    # A hook reports what happens in its own session, never a fork's copy.
    if origin.record_id is None or origin.session_id is None:
        return False
    slack = _CALL_SLACK_S if content.call_id else _MESSAGE_SLACK_S
    return _holds(db, _likeness(content), origin.authored_at - slack, origin.authored_at + slack)


def has_slot(db: sqlite3.Connection, slot: bytes) -> bool:
    return _holds(db, slot)


def has_call(db: sqlite3.Connection, call_id: str) -> bool:
    return _holds(db, digest("call", call_id, False))


def withhold_calls(db: sqlite3.Connection, state: dict[str, Any]) -> None:
    """Take forgotten calls out of a cursor, where they wait for their results."""
    for call_id, (*_, own) in state.get("calls", {}).items():
        if has_call(db, call_id):
            state["calls"][call_id] = (UNNAMED_TOOL, None, UNNAMED_TOOL, own)


def without_call(result: Content) -> Content:
    """Return a result that repeats nothing of its forgotten call."""
    call_id = plain_call_id(result.call_id, result.tool)
    return replace(result, tool=UNNAMED_TOOL, target=None, room=UNNAMED_TOOL, call_id=call_id)


def plain_call_id(call_id: str | None, tool: str | None) -> str | None:
    """Some hosts begin a call's id with the name of its tool."""
    return None if call_id and tool and tool != UNNAMED_TOOL and call_id.startswith(tool) else call_id


def plain_room(tool: str | None) -> str:
    """Return the room for an entry whose own room would give away what was forgotten."""
    return tool.lower() if tool else "notes"


def _likeness(content: Content) -> bytes:
    if content.call_id:
        return digest("call", content.call_id, content.is_result)
    return digest("words", content.role, content.text.strip())


def _holds(db: sqlite3.Connection, key: bytes, start: float = -math.inf, end: float = math.inf) -> bool:
    query = "SELECT 1 FROM tombstones WHERE hash = ? AND at BETWEEN ? AND ?"
    return db.execute(query, (key, start, end)).fetchone() is not None
