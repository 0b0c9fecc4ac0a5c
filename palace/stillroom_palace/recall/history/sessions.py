"""Sessions to be read: the recent ones, and one turn by turn."""

import heapq
import sqlite3
from bisect import bisect_right
from collections.abc import Iterable
from itertools import islice
from typing import Literal

from stillroom_events.errors import NotFound
from stillroom_events.operations.history import Show, Shown, Turn
from stillroom_palace.knowledge.curation import speech
from stillroom_palace.model.entries import RESULT_KINDS, Kind
from stillroom_palace.recall.history.telling import Session, roots
from stillroom_palace.store.drawers import iso
from stillroom_palace.store.queries import record, work
from stillroom_palace.store.queries.record import moment

_LISTED = 10
# A plan and the user's answer to it travel as a call and its result, but are dialogue.
_SPEAKERS: dict[str, Literal["user", "assistant"]] = {
    Kind.FEEDBACK: "user",
    Kind.NOTE: "user",
    Kind.PLAN: "assistant",
}


def recent(db: sqlite3.Connection, wings: Iterable[str], wing: str | None, request: Show) -> Shown:
    limit = request.limit or _LISTED
    latest = heapq.merge(*(work.recent(db, name) for name in wings), reverse=True)
    found = list(islice(latest, request.offset, request.offset + limit + 1))
    folders = {name: roots(db, name) for name in {name for _, _, name in found}}
    listed = [Session(db, name, session_id, folders[name]).summary() for _, session_id, name in found[:limit]]
    return Shown(wing=wing, sessions=listed, offset=request.offset, more=len(found) > limit)


def read(db: sqlite3.Connection, session_id: str, request: Show, wing: str | None = None) -> Shown:
    """A session that moved between projects is read as far as it lies in one wing: by default its first."""
    if not (ends := work.ends(db, session_id, wing)):
        raise NotFound(f"there is no session {session_id!r}; `stillroom show` lists them")
    own: str = ends[0]["wing"]
    session = Session(db, own, session_id, roots(db, own))
    entries = work.conversation(db, session_id)
    elsewhere = len({entry["wing"] for entry in entries}) > 1
    entries = [entry for entry in entries if entry["wing"] == own]
    calls = {entry["call_id"] for entry in entries if entry["kind"] not in RESULT_KINDS} - {None}
    results = {e["call_id"]: e for e in entries if e["call_id"] in calls and _is_output(e)}
    entries = [entry for entry in entries if not (_is_output(entry) and entry["call_id"] in calls)]
    end = request.offset + (request.limit or len(entries))
    starts = [moment(task.opening) for task in session.tasks]
    turns = []
    for entry in entries[request.offset : end]:
        result = None if entry["kind"] == Kind.FEEDBACK else results.get(entry["call_id"])
        turns.append(turn := _turn(db, session, entry, result, tools=request.tools))
        begun = bisect_right(starts, moment(entry))
        turn.task = begun - 1 if begun else None
    return Shown(
        wing=own,
        sessions=[session.summary()],
        tasks=[session.tell(task) for task in session.tasks],
        turns=turns,
        offset=request.offset,
        more=end < len(entries),
        warnings=["part of this session is in another wing, which `wing` shows"] if elsewhere else [],
    )


def _is_output(entry: sqlite3.Row) -> bool:
    return entry["kind"] in RESULT_KINDS and entry["kind"] != Kind.FEEDBACK


def _text(db: sqlite3.Connection, entry: sqlite3.Row) -> str:
    return str(entry["text"]) if entry["chars"] <= len(entry["text"]) else record.text(db, entry["id"])


def _turn(
    db: sqlite3.Connection, session: Session, entry: sqlite3.Row, result: sqlite3.Row | None, *, tools: bool
) -> Turn:
    kind, target = entry["kind"], entry["target"]
    role = _SPEAKERS.get(kind) or entry["role"]
    text = _text(db, entry) if tools or role != "tool" else ""
    if kind == Kind.FEEDBACK and (words := speech.prose(text, kind)):
        text = text[words[0] : words[1]]
    is_path = target and (kind == Kind.EDIT or (result and result["kind"] == Kind.READ))
    return Turn(
        drawer_id=entry["drawer_id"],
        authored_at=iso(entry["authored_at"]),
        role=role,
        kind=kind,
        text=text,
        tool=entry["tool"],
        target=session.place(target) if is_path else target,
        result=_text(db, result) if result and tools else None,
        failed=(result or entry)["kind"] == Kind.ERROR,
        rewound=entry["rewound"],
    )
