"""Backups hold what cannot be derived, and restoring one never costs the palace that is there."""

import json
import os
import sqlite3
import threading
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
import redis

from stillroom import Client, StillroomError
from stillroom_events.home import Home, launch
from stillroom_events.home.pauses import Pauses
from stillroom_events.wire import jobs
from stillroom_palace.knowledge import notes
from stillroom_palace.palace import Palace
from tests.rig import stored


def remember(palace, text):
    notes.remember(palace, text, wing="shop", room="notes", project="/shop", now=1.7e9)


def home_with(folder, *texts, config='queue = "spool"'):
    with closing(Palace(Home(folder))) as palace:
        for text in texts:
            remember(palace, text)
    (folder / "config.toml").write_text(config)
    return Client(folder)


def texts(home):
    return [text for *_, text in stored(home)]


def capture(text):
    said = [{"type": "message", "text": text}]
    return {"host": "claude-code", "session_id": "s", "project": "/shop", "at": 1.7e9, "happenings": said}


@pytest.fixture
def archive(tmp_path):
    return Path(home_with(tmp_path / "source", "saved").call("backup", path=f"{tmp_path}/copies/")["path"])


def test_a_backup_is_private_and_carries_settings_pauses_dead_letters_and_waiting_jobs(rig, redis_server):
    url, source = f"redis://:p%40ss%2Fword@127.0.0.1:{redis_server}", rig.root / "source"
    client = home_with(source, "filed", config=f'redis_url = "{url}"')
    assert jobs.enqueue(Home(source), url, jobs.LIVE, "capture", capture("was in Redis")) == "redis"
    jobs.enqueue(Home(source), None, jobs.LIVE, "capture", capture("was in the spool"))
    Path(Home(source).folder("spool", "dead"), "a1.json").write_text("{}")
    client.call("pause")
    made = client.call("backup", path=str(rig.root / "a b?.zip"))
    assert (made["drawers"], made["jobs"], made["warnings"]) == (1, 2, [])
    assert os.stat(made["path"]).st_mode & 0o777 == 0o600
    redis.Redis.from_url(url).flushall()

    assert rig.without_model().cli("restore", "../a b?.zip")["kept_aside"] is None
    state = rig.cli("drain")
    assert sorted(texts(rig.home)) == ["filed", "was in Redis", "was in the spool"]
    assert (state["paused"], state["queue"]["dead"]) == (True, 1)
    assert url in (rig.home / "config.toml").read_text()


def test_a_backup_during_writes_is_one_consistent_state(tmp_path):
    client, done = home_with(tmp_path / "live"), threading.Event()
    with closing(Palace(Home(tmp_path / "live"))) as palace:
        remember(palace, "note 0")

        def write():
            number = 0
            while not done.is_set():
                remember(palace, f"note {(number := number + 1)}")

        (writer := threading.Thread(target=write)).start()
        try:
            for _ in range(3):
                made = client.call("backup", path=str(tmp_path / "copy"))
        finally:
            done.set()
            writer.join()
    Client(tmp_path / "new").call("restore", path=made["path"])
    assert texts(tmp_path / "new") == [f"note {number}" for number in range(made["drawers"])]


def test_restoring_needs_consent_keeps_the_old_palace_and_holds_off_new_workers(rig, archive):
    rig.without_model().cli("remember", "replaced")
    assert "--yes" in rig.error("restore", archive)
    assert texts(rig.home) == ["replaced"]
    rig.cli("pause")

    restoring = rig.start("stillroom", "restore", "--json", archive, "--yes")
    script = "from stillroom_events.home import launch, home\nimport sys, select\n"
    script += "while not select.select([sys.stdin], [], [], 0.005)[0]: launch.ensure_worker(home.Home())"
    hooks = rig.start("python", "-c", script)
    out, err = restoring.communicate()
    hooks.communicate()
    assert restoring.returncode == 0, err
    assert rig.texts("saved", "--all") == texts(rig.home) == ["saved"]
    assert texts(json.loads(out)["kept_aside"]) == ["replaced"]
    assert Pauses(Home(rig.home)).active and launch.start_failure(Home(rig.home)) is None


def test_a_damaged_palace_can_be_replaced_and_is_kept(tmp_path, archive):
    client = home_with(tmp_path / "home")
    (tmp_path / "home" / "palace.sqlite3").write_bytes(b"wreck" * 999)
    with pytest.raises(StillroomError, match="--yes"):
        client.call("restore", path=str(archive))
    with pytest.raises(StillroomError, match="cannot copy"):
        client.call("backup", path=str(archive))
    aside = client.call("restore", path=str(archive), yes=True)["kept_aside"]
    assert texts(tmp_path / "home") == ["saved"]
    assert Path(aside, "palace.sqlite3").read_bytes() == b"wreck" * 999


def repacked(archive, change):
    with zipfile.ZipFile(archive) as zipped:
        members = {name: zipped.read(name) for name in zipped.namelist()}
    manifest = json.loads(members["stillroom-backup.json"])
    change(manifest, members)
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, content in {**members, "stillroom-backup.json": json.dumps(manifest)}.items():
            zipped.writestr(name, content)


def altered(statement):
    def change(manifest, members):
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
            db.deserialize(members["palace.sqlite3"])
            db.execute(statement)
            members["palace.sqlite3"] = db.serialize()

    return lambda path: repacked(path, change)


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 0xFF
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (Path.unlink, "No such file"),
        (lambda path: os.truncate(path, 900), "damaged"),
        (flip_a_byte, "damaged"),
        (altered("DELETE FROM drawers"), "damaged"),
        (altered("PRAGMA user_version = 99"), "upgrade"),
        (lambda path: repacked(path, lambda manifest, _: manifest.update(format=99)), "upgrade"),
        (lambda path: repacked(path, lambda manifest, _: manifest["files"].append("../x")), "no part of"),
    ],
)
def test_a_bad_backup_is_refused_before_anything_changes(tmp_path, archive, spoil, reason):
    client = home_with(tmp_path / "home", "kept")
    spoil(archive)
    with pytest.raises(StillroomError, match=reason):
        client.call("restore", path=str(archive), yes=True)
    assert texts(tmp_path / "home") == ["kept"] and not list((tmp_path / "home").glob("re*/*"))


def test_a_backup_replaces_no_other_file(tmp_path):
    client = home_with(tmp_path, "kept")
    with pytest.raises(StillroomError, match="not a backup"):
        client.call("backup", path=str(tmp_path / "palace.sqlite3"))
    assert texts(tmp_path) == ["kept"]
