"""OpenCode 2's database, in the shapes that version 2.2.5 writes."""

import json
import sqlite3
import time
from contextlib import closing

from stillroom_palace.model.entries import Content
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.transfer import sources
from stillroom_palace.transfer.reading.base import PENDING, Record

TABLES = """
    CREATE TABLE session_v2 (id, parent_id, directory);
    CREATE TABLE session_message (id, session_id, type, time_created, data);
    INSERT INTO session_v2 VALUES ('s', NULL, '/kiln');
"""
OLD_TABLES = """
    CREATE TABLE session AS SELECT * FROM session_v2;
    CREATE TABLE message AS SELECT 'm0' id, 's' session_id, 1.7e12 time_created, '{"role": "user"}' data;
    CREATE TABLE part AS SELECT 'p' id, 'm0' message_id, '{"type": "text", "text": "Old"}' data;
"""


def read(folder, *messages, more="", at=1.7e12):
    with closing(sqlite3.connect(path := folder / "opencode.db")) as db, db:
        db.executescript(TABLES + more)
        for number, (kind, data) in enumerate(messages):
            row = (f"m{number}", kind, at + number, json.dumps(data))
            db.execute("INSERT INTO session_message VALUES (?, 's', ?, ?, ?)", row)
    found = []
    for item in sources.detect(path).read(path, Cursor()):
        found += item.contents if isinstance(item, Record) else [item]
    return [(item.kind.value, item.text) if isinstance(item, Content) else item.reason for item in found]


def test_the_hosts_own_words_are_left_out_and_a_failure_is_one(tmp_path):
    content = [{"type": "text", "text": text} for text in ("cracked\n", "Exited with code 3")]
    state = {"status": "completed", "input": {"command": "fire"}, "content": content, "metadata": {"exit": 3}}
    call = {"type": "tool", "id": "c", "name": "shell", "state": state}
    assert read(
        tmp_path,
        ("user", {"text": "Fire it", "files": []}),
        ("synthetic", {"text": "Go on"}),
        ("assistant", {"content": [{"type": "text", "text": "Firing."}, call]}),
        ("compaction", {"summary": "It cracked."}),
        ("idle", {}),
    ) == [
        ("message", "Fire it"),
        "host_boilerplate",
        ("message", "Firing."),
        ("call", "shell fire"),
        ("error", "Exit code 3\ncracked"),
        "compaction_summary",
        "bookkeeping",
    ]


def test_an_upgraded_database_gives_old_and_new_messages_once(tmp_path):
    found = read(tmp_path, ("user", {"text": "Old, copied"}), ("user", {"text": "New"}), more=OLD_TABLES)
    assert found == [("message", "Old"), ("message", "New")]


def test_a_reply_that_still_grows_waits(tmp_path):
    reply = ("assistant", {"content": [{"type": "text", "text": "Half a"}]})
    assert read(tmp_path, reply, at=time.time() * 1000) == [PENDING.reason]
