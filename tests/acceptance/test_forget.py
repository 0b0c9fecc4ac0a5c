"""Forgetting, judged by every file of a real home."""

import json
import os
import pty
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from stillroom_events.home import Home
from stillroom_events.wire import jobs, spool
from stillroom_palace.erasure import selection, steps
from stillroom_palace.erasure.order import Order
from stillroom_palace.knowledge import notes
from stillroom_palace.palace import Palace
from tests.programs import require
from tests.rig import BIN, UNHURRIED_CODE, eventually, stored

SECRET = "We decided to use Zorblatting for the Quuxified invoices."


def traces(rig, *needles):
    needles = needles or (b"zorblat", b"quuxifi")
    contents = rig.contents()
    return [path for path, held in contents.items() if any(n in held or n in held.lower() for n in needles)]


def queue_for_later(rig, session, *texts):
    """Leave one capture waiting for a retry and one among the dead letters, beside a damaged job."""
    happenings = [{"type": "message", "role": "user", "text": text} for text in texts]
    job = {"host": "claude-code", "session_id": session, "project": str(rig.project), "at": time.time()}
    message = {"queue_name": jobs.LIVE, "actor_name": "capture", "args": [{**job, "happenings": happenings}]}
    packed = json.dumps({**message, "kwargs": {}, "options": {}, "message_id": "m", "message_timestamp": 1})
    spool.put(Home(rig.home), jobs.LIVE, packed.encode(), delay_ms=3_600_000)
    for name, content in (("whole", packed), ("torn", packed[:-20])):
        letter = {"queue": jobs.LIVE, "actor": "capture", "error": "failed", "message": content}
        (rig.home / "spool" / "dead" / f"{name}.json").write_text(json.dumps(letter))


@pytest.mark.parametrize("queue", ["redis", "spool"])
def test_the_bytes_leave_every_file_and_nothing_brings_them_back(rig, queue):
    if queue == "redis":
        require("redis-server")
    else:
        rig.without_model().configure('queue = "spool"')
    rig.in_the_worker("from stillroom_events.wire import spool; spool.LONGEST_DELAY_S = 7200", UNHURRIED_CODE)
    transcript = rig.transcript().user(SECRET).assistant("The shipping labels are printed.")
    transcript.tool("Read", {"file_path": "/shop/zorblatting.md"}, "Quuxified = true")
    rig.cli("diary-write", SECRET)
    rig.hook("UserPromptSubmit", prompt=SECRET, transcript_path=transcript.path)
    rig.cli("drain")
    queue_for_later(rig, "s2", "Zorblatting, never filed", "A harmless prompt")
    with closing(sqlite3.connect(rig.home / "palace.sqlite3")) as db:
        vectors = db.execute("SELECT vector, signs FROM vectors ORDER BY id LIMIT 1").fetchall()
    folders = {path.relative_to(rig.home).parts[0] for path in traces(rig)}
    assert {"events", "spool", queue} <= folders and bool(vectors) == (queue == "redis")

    preview = rig.cli("forget", "--pattern", "zorblat")
    assert (preview["done"], preview["drawers"], preview["records"]) == (
        False,
        2,
        {"diaries": 1, "labels": 1},
    )
    assert [SECRET in sample for sample in preview["record_samples"]] == [True]
    assert SECRET in rig.texts("zorblatting")
    assert rig.cli("forget", "--pattern", "zorblat|quuxified", "--regex", "--yes")["drawers"] == 3
    assert traces(rig) == []
    assert not any(traces(rig, *vector) for vector in vectors)

    copy = shutil.copy(transcript.path, rig.root / "copy.jsonl")
    assert rig.cli("mine", copy)["stored"] == 0
    assert rig.cli("retry")["retried"] == 1
    # Not `drain`, which would wait for the job that is due in an hour.
    eventually(lambda: "A harmless prompt" in rig.texts("harmless"))
    assert traces(rig) == []
    rig.hook("UserPromptSubmit", prompt=SECRET, transcript_path=transcript.path)
    assert "nothing matches" in rig.error("forget", "--pattern", "zorblat")
    assert all(path.parent.parent != rig.home or path.parent.name != "events" for path in traces(rig))
    assert "The shipping labels are printed." in rig.texts("shipping labels")
    assert [event["preview"] for event in rig.events() if event["preview"]].count(
        "The shipping labels are printed."
    ) == 1


def test_an_erasure_that_was_cut_off_is_finished_at_the_next_start(rig):
    palace, order = Palace(Home(rig.without_model().home)), Order("forget", pattern="Zorblatting")
    for text in (SECRET, "Keep this."):
        notes.remember(palace, text, wing="shop", room="notes", project="/", now=1)
    with palace.database.reading() as db:
        chosen = selection.select(db, order)
    steps.begin(palace, order, chosen)
    palace.close()
    rig.cli("drain")
    assert traces(rig) == [] and stored(rig.home) == [("note", "note", "Keep this.")]
    assert (
        "cut off has been finished" in rig.cli("forget", "--pattern", "Zorblatting", "--yes")["warnings"][0]
    )


def test_a_terminal_is_asked_and_a_pipe_only_gets_the_preview(shared):
    drawer = shared.cli("remember", SECRET)["drawer_id"]

    def answer(reply):
        ours, theirs = pty.openpty()
        os.write(ours, reply)
        command = [BIN / "stillroom", "forget", drawer]
        subprocess.run(command, stdin=theirs, stdout=theirs, env=shared.environment(), check=True, timeout=60)
        os.close(theirs)
        os.close(ours)
        return shared.texts("zorblatting")

    assert b"--yes" in shared.run("stillroom", "forget", drawer, stdin=b"y\n").stdout
    assert answer(b"\n") == [SECRET]
    assert answer(b"y\n") == []
    assert "say what to forget" in shared.error("forget", "--yes")


def test_prune_and_redact_run_as_commands(shared):
    transcript = shared.transcript("old").user("An old remark.", at="2020-01-01T00:00:00Z").user("A new one.")
    shared.cli("mine", transcript.path)
    assert shared.cli("prune", "--stale-days", 30, "--yes")["drawers"] == 1
    assert stored(shared.home, session_id="old") == [("user", "message", "A new one.")]
    assert shared.cli("redact", "--yes")["drawers"] == 0


def test_what_was_said_and_forgotten_after_a_backup_stays_out_once_that_is_restored(rig):
    transcript = rig.without_model().transcript().user("Before the backup.")
    rig.hook("Stop", transcript_path=transcript.path)
    rig.cli("drain")
    rig.cli("backup", rig.root / "backup.zip")
    rig.cli("mine", transcript.user(SECRET).user("After the backup.").path)
    rig.cli("forget", "--pattern", "zorblat", "--yes")
    rig.cli("restore", rig.root / "backup.zip", "--yes")
    rig.transcript("stillroom-doctor-trial").user("The doctor's own.")
    rig.cli("drain")
    assert [text for _, _, text in stored(rig.home)] == ["Before the backup.", "After the backup."]
    assert traces(rig) == []


def test_what_was_forgotten_stays_so_after_an_older_backup_is_restored(rig, tmp_path):
    rig.without_model()
    for text in ("Zorblat is the code.", "The kiln is hot."):
        rig.cli("remember", text, "--wing", "kiln")
    rig.cli("backup", str(archive := tmp_path / "backup.tar.gz"))
    rig.cli("forget", "--pattern", "zorblat", "--yes")
    rig.cli("restore", str(archive), "--yes")
    rig.cli("forget", "--wing", "kiln")  # A preview waits for the erasure that is under way.
    assert [text for _, _, text in stored(rig.home)] == ["The kiln is hot."]
    assert not any(b"zorblat" in path.read_bytes().lower() for path in rig.home.rglob("*.sqlite3*"))
