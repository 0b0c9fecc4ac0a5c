"""Make the fixture of the current format through the real commands: `python -m tests.formats.make`.

Run it once for each new format. The fixture of a released format is never made again.
"""

import io
import json
import os
import sqlite3
import subprocess
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import redis

from stillroom_events import PALACE_FORMAT
from stillroom_events.home import Home
from stillroom_events.home.locks import ProcessLock
from stillroom_events.wire import jobs
from tests.programs import require
from tests.rig import Rig, eventually

PROJECT = "/projects/shop"
_KEPT = ("palace.sqlite3", "config.toml", "pauses/*.json", "spool/*/*.json")


def fill(rig):
    rig.configure("briefing_tokens = 900\n")
    march, september = rig.transcript("march", PROJECT), rig.transcript("september", PROJECT)
    march.user("We decided to use MongoDB for orders.", at="2025-03-03T10:00:00Z")
    march.tool("Bash", {"command": "pytest"}, "ERR_POOL_4471: no connection", True, at="2025-03-03T10:01:00Z")
    march.assistant("The pool was too small, so I raised it to twenty.", at="2025-03-03T10:02:00Z")
    september.user("We are dropping MongoDB, orders now use PostgreSQL.", at="2025-09-09T10:00:00Z")
    september.user("我们用消息队列处理支付回调", at="2025-09-09T10:01:00Z")
    rig.cli("mine", march.path, september.path)
    wing = ("--wing", "shop")
    note = rig.cli("remember", "The bakery van leaves at dawn on Fridays.", *wing)["drawer_id"]
    rig.cli("rate", note, "useful")
    rig.cli("pin", note)
    rig.cli("kg-add", "checkout", "owned_by", "payments", *wing)
    rig.cli("fact-set", "region", "north", *wing)
    rig.cli("diary-write", "Moved the orders table today.", "--agent", "scribe", *wing)
    for command in ("pause", "resume", "drain", "curate", "drain", "stop"):
        rig.cli(command)


def queue_jobs(rig):
    """Fire two hooks while no worker can run, and return what the one that reached Redis left there."""
    socket = rig.root / "redis.sock"
    options = ["--port", "0", "--unixsocket", socket, "--save", ""]
    server = subprocess.Popen([require("redis-server"), *options], cwd=rig.root, stdout=subprocess.DEVNULL)
    held = ProcessLock(Home(rig.home), "start").acquire()
    try:
        eventually(socket.exists)
        for text, env in (
            ("The invoices are printed on lilac paper.", {"STILLROOM_QUEUE": "spool"}),
            ("The warehouse key hangs behind the barometer.", {"STILLROOM_REDIS_URL": f"unix://{socket}"}),
        ):
            rig.hook("Stop", "late", PROJECT, env, last_assistant_message=text)
        client = redis.Redis(unix_socket_path=str(socket), decode_responses=True)
        key = f"{jobs.NAMESPACE}:{jobs.LIVE}"
        [(number, message)] = client.hgetall(f"{key}.msgs").items()
        return [["HSET", f"{key}.msgs", number, message], ["RPUSH", key, *client.lrange(key, 0, -1)]]
    finally:
        os.close(held)
        server.kill()
        server.wait()


def leave_parcel(rig):
    """Put in the parcel that the released version's relay had yet to send."""
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as released:
        for member in released:
            if "/outbox-" in member.name:
                (rig.root / member.name).parent.mkdir(parents=True, exist_ok=True)
                (rig.root / member.name).write_bytes(released.extractfile(member).read())


def hide_scratch_folder(rig):
    with closing(sqlite3.connect(rig.home / "palace.sqlite3", isolation_level=None)) as db:
        for table, column in (("entries", "source_file"), ("cursors", "path")):
            db.execute(f"UPDATE {table} SET {column} = replace({column}, ?, '/projects')", (str(rig.root),))
        db.execute("VACUUM")


def copies(rig):
    """Return a backup and an export in each format, as a user would have kept them."""
    kept = rig.root / "kept"
    kept.mkdir()
    # Without Redis no worker starts, so the spooled job is still waiting.
    rig.cli("backup", kept / "backup.zip", env={"STILLROOM_QUEUE": "spool"})
    for form in ("jsonl", "markdown"):
        rig.cli("export", kept / form, "--format", form)
    return {
        path.relative_to(rig.root).as_posix(): path.read_bytes() for path in kept.rglob("*") if path.is_file()
    }


def main():
    with tempfile.TemporaryDirectory() as scratch:
        rig = Rig(Path(scratch).resolve())
        try:
            fill(rig)
            leave_parcel(rig)
            files = {"redis.json": json.dumps(queue_jobs(rig)).encode()}
        finally:
            rig.stop()
        hide_scratch_folder(rig)
        for path in (path for pattern in _KEPT for path in rig.home.glob(pattern)):
            files[path.relative_to(rig.root).as_posix()] = path.read_bytes()
        try:
            files |= copies(rig)
        finally:
            rig.stop()
    fixture = Path(__file__).with_name(f"format-{PALACE_FORMAT}.tar.xz")
    for name, content in files.items():
        assert not any(os.fsencode(path) + b"/" in content for path in (rig.root, Path.home(), Path.cwd())), (
            name
        )
    with tarfile.open(fixture, "w:xz") as archive:
        for name, content in sorted(files.items()):
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), 0o600
            archive.addfile(member, io.BytesIO(content))
    print(f"{fixture.name}: {fixture.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
