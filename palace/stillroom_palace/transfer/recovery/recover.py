"""Recovery from start to end. The damaged file stays in place until a verified one can take its name."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, palace_mark, remove, snapshots, sync
from stillroom_events.operations.care import Recovery
from stillroom_palace.knowledge.graph.vocabulary import STATED
from stillroom_palace.store import keywords
from stillroom_palace.store.database import read_meta, write_meta
from stillroom_palace.store.drawers import iso
from stillroom_palace.store.tables.uses import start_again
from stillroom_palace.transfer.recovery import gaps, log, tables
from stillroom_palace.transfer.recovery.pages import Pages


def recover(home: Home) -> Recovery:
    """No worker may run meanwhile."""
    # If a crash leaves this copy behind, it lies where `doctor` and `forget` look.
    with tempfile.TemporaryDirectory(prefix="recovering-", dir=home.folder("replaced")) as scratch:
        (fresh := Path(scratch, "palace.sqlite3")).touch(0o600)
        Path(home.palace).touch(0o600)
        with open(home.palace, "rb") as file, closing(sqlite3.connect(fresh, isolation_level=None)) as db:
            db.row_factory = sqlite3.Row
            db.executescript(
                "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON"
            )
            journal = log.read(home.palace)
            found = tables.salvage(Pages(file.fileno(), journal), db)
            with db:
                db.execute("BEGIN")
                report = _mend(home, db, found, may_lack_more=journal.is_damaged)
            snapshots.verify(db)
            palace_id = read_meta(db, "palace_id")
        sync(fresh)
        report.kept_aside = _set_aside(home)
        shutil.rmtree(home.index, ignore_errors=True)
        for path in (home.picked_up, f"{home.palace}-wal", f"{home.palace}-shm"):
            remove(path)
        os.replace(fresh, home.palace)
    sync(home.path)
    palace_mark.write_if_first(home, palace_id or "")
    palace_mark.clear_damage(home)
    return report


def _mend(home: Home, db: sqlite3.Connection, found: tables.Salvage, *, may_lack_more: bool) -> Recovery:
    def count() -> int:
        return int(db.execute("SELECT count(*) FROM drawers").fetchone()[0])

    db.execute("DELETE FROM drawers WHERE chars != length(text) AND NOT instr(CAST(text AS BLOB), x'00')")
    report = Recovery(read=count())
    # Rows can also be missing from pages that look whole.
    if db.execute(gaps.TORN).fetchone():
        found.broken.add("drawers")
    if db.execute("SELECT 1 FROM drawers WHERE entry NOT IN (SELECT id FROM entries)").fetchone():
        found.broken.add("entries")
    palace_id = read_meta(db, "palace_id") or palace_mark.read(home) or os.urandom(8).hex()
    for path in snapshots.newest_first(home):
        with (
            suppress(sqlite3.DatabaseError),
            closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as old,
        ):
            old.row_factory = sqlite3.Row
            if read_meta(old, "palace_id") == palace_id:
                gaps.from_snapshot(db, old, found)
                report.snapshot_at = iso(path.stat().st_mtime)
                break
    write_meta(db, "palace_id", palace_id)
    report.from_snapshot = count() - report.read
    sketched = gaps.from_indexes(db, found)
    gaps.from_transcripts(db, found, sketched)
    report.from_transcripts = count() - report.read - report.from_snapshot
    if not count() and not report.snapshot_at and {"meta", "entries", "drawers"} <= found.broken:
        raise StillroomError(
            "nothing in it can be read, and there is no snapshot; run `stillroom restore BACKUP --yes`,"
            " or move the file away and run `stillroom doctor --start-afresh`"
        )
    report.lost = list(_losses(db, found, sketched))
    report.damaged_tables = sorted(found.broken)
    knows_forgotten = "tombstones" not in found.broken or report.snapshot_at
    if may_lack_more:
        report.lost.append("any of the last changes that lay in the damaged part of the write-ahead log")
    if knows_forgotten and (may_lack_more or {"entries", "drawers"} <= found.broken):
        report.read_again = _rewind(db, found)
    _close_gaps(db)
    # Every pass starts again, and so does the plan of what to embed.
    start_again(db)
    db.execute("DELETE FROM meta WHERE key = 'embedding_rules'")
    keywords.rebuild(db)
    return report


def _losses(db: sqlite3.Connection, found: tables.Salvage, sketched: set[int]) -> Iterator[str]:
    def named(entry: sqlite3.Row) -> str:
        session = f", session {entry['session_id']}" if entry["session_id"] else ""
        return f"{entry['kind']} of {iso(entry['authored_at'])} in {entry['wing']}{session}"

    def missing(table: str) -> list[dict[str, object]]:
        query = f'SELECT 1 FROM "{table}" WHERE rowid = ?'
        return [
            t
            for rowid, t in found.traces.get(table, {}).items()
            if not db.execute(query, (rowid,)).fetchone()
        ]

    names: dict[object, list[str]] = {}
    for trace in missing("drawers"):
        names.setdefault(trace.get("entry"), []).append(str(trace.get("drawer_id", "unknown")))
    for entry in db.execute(gaps.TORN).fetchall():
        (left,) = db.execute("SELECT total(chars) FROM drawers WHERE entry = ?", (entry["id"],)).fetchone()
        ids = f" (drawers {', '.join(names[entry['id']])})" if entry["id"] in names else ""
        yield f"{entry['chars'] - left:,.0f} of {entry['chars']:,} characters of the {named(entry)}{ids}"
    for number in sorted(sketched):
        entry = db.execute("SELECT * FROM entries WHERE id = ?", (number,)).fetchone()
        yield f"the room and source, but not the text, of the {named(entry)}"
    if gone := missing("entries"):
        yield f"at least {len(gone):,} whole records, unless their transcripts still exist"
    for trace in missing("diaries"):
        yield f"diary entry {trace.get('entry_id', 'of unknown id')}"
    for trace in missing("facts"):
        if trace.get("origin") == STATED:
            yield f"the stated fact {trace.get('subject_id')} {trace.get('predicate')} {trace.get('object_id')}"


def _rewind(db: sqlite3.Connection, found: tables.Salvage) -> list[str]:
    """Whole entries may be gone without a trace, so return every transcript, to be read from its start."""
    query = "SELECT path FROM cursors UNION SELECT source_file FROM entries WHERE session_id IS NOT NULL"
    paths = [path for (path,) in db.execute(query) if path and os.path.isfile(path)]
    db.execute("DELETE FROM cursors")
    # A hash without an owner may also be what keeps a fork's copy of something forgotten out.
    if "own_copies" in found.broken and not db.execute("SELECT 1 FROM tombstones").fetchone():
        db.execute("DELETE FROM copies WHERE hash NOT IN (SELECT hash FROM own_copies)")
    return paths


def _close_gaps(db: sqlite3.Connection) -> None:
    """Drop what refers to rows that are gone. An entry that is lost can be mined again."""
    for entry in db.execute(gaps.TORN).fetchall():
        left = "SELECT coalesce(sum(chars), 0) FROM drawers WHERE entry = ?1"
        db.execute(f"UPDATE entries SET chars = ({left}) WHERE id = ?1", (entry["id"],))
    db.execute("DELETE FROM entries WHERE id NOT IN (SELECT entry FROM drawers)")
    db.execute("INSERT OR IGNORE INTO copies SELECT hash FROM own_copies")
    db.execute(
        "DELETE FROM copies WHERE hash IN (SELECT hash FROM own_copies WHERE entry NOT IN (SELECT id FROM entries))"
    )
    db.execute("UPDATE facts SET source = NULL WHERE source NOT IN (SELECT id FROM drawers)")
    while orphans := {(row[0], row[3]) for row in db.execute("PRAGMA foreign_key_check")}:
        for table, key in orphans:
            links = db.execute(
                "SELECT * FROM pragma_foreign_key_list(?) WHERE id = ?", (table, key)
            ).fetchall()
            parent = links[0]["table"]
            keys = db.execute(
                "SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", (parent,)
            ).fetchall()
            own = ", ".join(f'"{link["from"]}"' for link in links)
            theirs = ", ".join(f'"{link["to"] or keys[link["seq"]][0]}"' for link in links)
            first = f'"{links[0]["from"]}"'
            db.execute(
                f'DELETE FROM "{table}" WHERE {first} IS NOT NULL AND ({own}) NOT IN (SELECT {theirs} FROM "{parent}")'
            )


def _set_aside(home: Home) -> str:
    aside = tempfile.mkdtemp(prefix=f"{datetime.now():%Y%m%d-%H%M%S}-", dir=home.folder("replaced"))
    for path in filter(os.path.exists, (home.palace, f"{home.palace}-wal")):
        target = os.path.join(aside, os.path.basename(path))
        try:
            os.link(path, target)  # It takes no room, and needs no read of a bad sector.
        except OSError:
            sync(shutil.copy2(path, target))
    sync(aside)
    return aside
