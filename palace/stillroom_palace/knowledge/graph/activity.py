"""The pass that records what sessions did: edits, commands, commits, dependencies and errors."""

import posixpath
import re
import sqlite3
import time

from stillroom_events.home.project import outside_worktree
from stillroom_palace.knowledge.calls import changes, packages, shell, tool_uses
from stillroom_palace.knowledge.calls.tool_uses import Outcome, ToolUse
from stillroom_palace.knowledge.fixes import failures, identity
from stillroom_palace.knowledge.graph import facts
from stillroom_palace.knowledge.graph.facts import OBSERVED
from stillroom_palace.model.entries import digest
from stillroom_palace.palace import Palace
from stillroom_palace.store.queries import places, record
from stillroom_palace.store.watermarks import Watermark

VERSION = 11
READ = Watermark("activity_rules", "activity_read_to")
_TABLES = ("runs", "failures", "open_calls", "removals")
_SLICE_S = 0.03
_SLICE_DRAWERS = 1000
# As in `python3.12` and `pip3 install`.
_VERSIONED = re.compile(r"(?:(?<=^python)|(?<=^pip))[\d.]+(?= |$)")


def catch_up(palace: Palace) -> bool:
    """Read unread drawers for one short transaction. Return whether more remain."""
    with palace.database.writing() as db:
        if READ.adopt(db, str(VERSION)):
            facts.clear(db, OBSERVED)
            for table in _TABLES:
                db.execute(f"DELETE FROM {table}")
        sessions, done, deadline = set(), set(), time.monotonic() + _SLICE_S
        for entry in READ.unread(db, _SLICE_DRAWERS, deadline):
            sessions.add(entry["session_id"])
            if entry["call_id"] and (call := (entry["session_id"], entry["call_id"])) not in done:
                done.add(call)
                _record(db, entry)
        for session in sessions:
            for (waiting,) in db.execute(
                "SELECT call FROM open_calls WHERE session_id = ?", (session,)
            ).fetchall():
                _record(db, record.drawer(db, waiting))
        return READ.is_behind(db) or failures.find_remedies(db, deadline)


def read_until(palace: Palace, deadline: float) -> None:
    """Read new calls for a caller who is waiting, up to a time on the monotonic clock."""
    while catch_up(palace) and time.monotonic() < deadline:
        pass


def _record(db: sqlite3.Connection, entry: sqlite3.Row) -> None:
    if (use := tool_uses.around(db, entry)) is None:
        return
    call = use.call
    if use.outcome is Outcome.AWAITED:
        db.execute("INSERT OR IGNORE INTO open_calls VALUES (?, ?)", (call["drawer"], call["session_id"]))
        return
    # A result that comes late overrules what its silence suggested.
    for table in _TABLES:
        db.execute(f"DELETE FROM {table} WHERE call = ?", (call["drawer"],))
    db.execute("DELETE FROM facts WHERE source = ? AND +origin = ?", (call["drawer"], OBSERVED))
    if use.outcome is Outcome.UNFINISHED:
        return
    _session_did(db, call, "worked_on", f"project:{call['wing']}")
    failures.note_call(db, call)
    if tool_uses.is_command(call):
        _record_run(db, use)
    elif use.outcome is Outcome.FAILED:
        failures.record_other(db, use)
    else:
        for path in changes.paths(db, call):
            _session_did(db, call, "edited", _file(db, call["wing"], path))


def _record_run(db: sqlite3.Connection, use: ToolUse) -> None:
    call, line = use.call, shell.parse(use.call["target"])
    if use.outcome is Outcome.FAILED:
        passed, error = False, identity.error_lines(use.output)
    else:
        passed = not identity.shows_failure(line, use.output)
        error = [] if passed else identity.hidden_error(line, use.output)
    db.execute(
        "INSERT INTO runs (call, result, passed, command) VALUES (?, ?, ?, ?)",
        (call["drawer"], use.result and use.result["drawer"], passed, digest(call["wing"], call["target"])),
    )
    if error or use.outcome is Outcome.FAILED:
        failures.record(db, use, error)
    if error:
        _session_did(db, call, "met_error", f"error:{identity.error_name(error)}", cited=use.result)
    # git's own report counts even if a later command of the line failed.
    if re.search(r"\bgit\b.* (?:commit|cherry-pick|revert)\b", call["target"]):
        for commit, subject in tool_uses.commits_in(use.output):
            _session_did(db, call, "committed", f"commit:{commit}", subject[:200].strip(), cited=use.result)
    for command in line.work if passed else ():
        _session_did(db, call, "ran", f"command:{_VERSIONED.sub('', command.name)}")
        _record_packages(db, call, command)


def _record_packages(db: sqlite3.Connection, call: sqlite3.Row, command: shell.Command) -> None:
    wing, at, drawer = call["wing"], call["authored_at"], call["drawer"]
    for package in packages.added(command):
        words = f"project:{wing}", "depends_on", f"package:{package}"
        facts.add(db, *words, origin=OBSERVED, wing=wing, context=command.name, valid_from=at, source=drawer)
    for package in packages.removed(command):
        triple = facts.triple_of(wing, f"project:{wing}", "depends_on", f"package:{package}")
        db.execute("INSERT OR IGNORE INTO removals VALUES (?, ?, ?)", (drawer, triple, at))


def _session_did(
    db: sqlite3.Connection,
    call: sqlite3.Row,
    predicate: str,
    object: str,
    context: str | None = None,
    *,
    cited: sqlite3.Row | None = None,
) -> None:
    """Record it once a session. The fact cites the drawer that its words come from."""
    words = f"session:{call['session_id']}", predicate, object
    wing, at, source = call["wing"], call["authored_at"], (cited or call)["drawer"]
    known = "SELECT 1 FROM facts WHERE triple = ? AND +origin = ?"
    if not db.execute(known, (facts.triple_of(wing, *words), OBSERVED)).fetchone():
        facts.add(db, *words, origin=OBSERVED, wing=wing, context=context, valid_from=at, source=source)


def _file(db: sqlite3.Connection, wing: str, path: str) -> str:
    """Name a project's file by its wing, so that it is one entity in every clone and worktree."""
    path = outside_worktree(posixpath.normpath(path))
    for folder in places.folders(db, wing):
        if path.startswith(f"{folder}/"):
            return f"file:{wing}{path.removeprefix(folder)}"
    return f"file:{path}" if posixpath.isabs(path) else f"file:{wing}/{path}"
