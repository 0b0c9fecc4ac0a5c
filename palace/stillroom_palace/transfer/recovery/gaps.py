"""Filling what the pages did not give: from a snapshot, from the indexes and from transcripts."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from stillroom_events.errors import StillroomError
from stillroom_palace.model import passages
from stillroom_palace.model.entries import UNNAMED_AGENT, Content, Kind, Origin, storable, stored_text
from stillroom_palace.store import entries as stored
from stillroom_palace.store import tombstones, wings
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.store.filing import drawer_id, slot_of
from stillroom_palace.store.tables.uses import insert, is_erased
from stillroom_palace.transfer import sources
from stillroom_palace.transfer.reading.base import Record
from stillroom_palace.transfer.recovery.tables import Salvage
from stillroom_palace.transfer.repeats import Repeats

TORN = (
    "SELECT * FROM entries e WHERE chars != (SELECT coalesce(sum(chars), 0) FROM drawers WHERE entry = e.id)"
)
_FILES_OF_SESSION = """
    SELECT source_file FROM entries WHERE session_id = ?1 UNION SELECT path FROM cursors WHERE instr(path, ?1)
"""


def from_snapshot(db: sqlite3.Connection, snapshot: sqlite3.Connection, found: Salvage) -> None:
    # What was forgotten comes first, so that it can keep the rest out.
    for table in sorted(
        found.broken - {"sqlite_sequence"}, key=lambda t: t not in ("tombstones", "erased_ids")
    ):
        columns = "SELECT name FROM pragma_table_info(?)"
        shared = {c for (c,) in db.execute(columns, (table,))} & {
            c for (c,) in snapshot.execute(columns, (table,))
        }
        for row in snapshot.execute(f'SELECT * FROM "{table}"') if shared else ():
            if not _must_stay_out(db, snapshot, table, named := {name: row[name] for name in shared}):
                insert(db, table, named)


def _must_stay_out(
    db: sqlite3.Connection, snapshot: sqlite3.Connection, table: str, row: dict[str, Any]
) -> bool:
    if table == "drawers":
        (slot,) = snapshot.execute("SELECT slot FROM entries WHERE id = ?", (row["entry"],)).fetchone()
        # After a restore, the number may be another entry's.
        if db.execute("SELECT 1 FROM entries WHERE id = ? AND slot != ?", (row["entry"], slot)).fetchone():
            return True
    else:
        slot = row.get("slot")
    if slot:
        return tombstones.has_slot(db, slot) and not tombstones.has_slot(snapshot, slot)
    return is_erased(db, table, row)


def from_indexes(db: sqlite3.Connection, found: Salvage) -> set[int]:
    """Make again the entries whose text is still there, or may be found. Return their numbers."""
    traces, made = found.traces.get("entries", {}), set()
    orphans = (
        "SELECT entry, sum(chars) FROM drawers WHERE entry NOT IN (SELECT id FROM entries) GROUP BY entry"
    )
    for number, chars in db.execute(orphans).fetchall() if "entries" in found.broken else ():
        trace = traces.get(number, {})
        if tombstones.has_slot(db, trace.get("slot", b"")) and not trace.get("nth"):
            continue
        before = db.execute("SELECT * FROM entries WHERE id < ? ORDER BY id DESC", (number,)).fetchone()
        entry = {
            "id": number,
            "slot": number.to_bytes(16),
            "nth": 0,
            "from_hook": 0,
            "wing": before["wing"] if before else wings.GENERAL,
            "room": "recovered",
            # Never the user's by guess: their words count as decisions.
            "role": "assistant",
            "kind": Kind.MESSAGE.value,
            "authored_at": before["authored_at"] if before else 0,
            # Only the main conversations' indexes hold the role.
            "agent_id": UNNAMED_AGENT if "kind" in trace and "role" not in trace else None,
            "chars": chars,
        }
        if insert(db, "entries", entry | trace):
            made.add(number)
    return made


def from_transcripts(db: sqlite3.Connection, found: Salvage, sketched: set[int]) -> None:
    """Look up the entries that lack text or details. Nothing else is filed, so nothing forgotten returns."""
    wanted: dict[bytes, list[sqlite3.Row]] = {}
    paths: set[str] = set()
    rows = [db.execute("SELECT * FROM entries WHERE id = ?", (number,)).fetchone() for number in sketched]
    for entry in [*rows, *db.execute(TORN)]:
        if not tombstones.has_slot(db, entry["slot"]):
            wanted.setdefault(entry["slot"], []).append(entry)
            paths.add(entry["source_file"])
    for session in {entry["session_id"] for entries in wanted.values() for entry in entries}:
        paths.update(path for (path,) in db.execute(_FILES_OF_SESSION, (session,)))
    numbers = {trace.get("drawer_id"): number for number, trace in found.traces.get("drawers", {}).items()}
    repeats = Repeats()
    for record in _records(sorted(filter(None, paths))):
        repeats.learn(record)
        origin = record.origin
        for read in (item for item in record.contents if isinstance(item, Content)):
            content = repeats.hidden(read, origin)
            # Format 1 did not mask a value where its session repeated it.
            for text in (stored_text(content), storable(read.text)):
                in_slot = wanted.get(slot_of(content, origin, text), ())
                if fitting := [entry for entry in in_slot if entry["chars"] == len(text)]:
                    break
            for entry in fitting:
                if entry["id"] in sketched:
                    sketched.remove(entry["id"])
                    stored.change(db, entry["id"], **_details(content, origin))
                _add_drawers(db, entry, content.kind, text, numbers)


def _records(paths: list[str]) -> Iterator[Record]:
    for path in map(Path, paths):
        # It may be gone. What it would have given is reported as lost.
        with suppress(OSError, StillroomError):
            if source := sources.detect(path):
                with closing(source.read(path, Cursor())) as items:
                    yield from (item for item in items if isinstance(item, Record))


def _details(content: Content, origin: Origin) -> dict[str, object]:
    return {
        "room": storable(content.room),
        "role": content.role,
        "agent_id": origin.agent_id,
        "source_file": origin.source_file,
        "source_line": origin.source_line,
        "tool": content.tool,
        "target": content.target and storable(content.target),
        "call_id": content.call_id,
        "branch": origin.branch,
        "headless": bool(origin.headless),
    }


def _add_drawers(
    db: sqlite3.Connection, entry: sqlite3.Row, kind: Kind, text: str, numbers: dict[Any, int]
) -> None:
    size = passages.FILE_DRAWER_CHARS if kind == Kind.FILE else passages.DRAWER_CHARS
    for part, passage in enumerate(passages.split(text, size)):
        name = drawer_id(entry["slot"], entry["nth"], part)
        drawer = {"id": numbers.get(name), "drawer_id": name, "entry": entry["id"], "part": part}
        insert(db, "drawers", drawer | {"chars": len(passage), "text": passage})
