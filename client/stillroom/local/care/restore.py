"""Putting a backup in place of a palace."""

import json
import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from stillroom.local.care import backup, palace_file
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, launch, palace_mark, sync, write_atomically
from stillroom_events.home.locks import ProcessLock
from stillroom_events.operations.care import Restore, Restored
from stillroom_events.wire import jobs, spool

ASIDE = "replaced"
_STOP_S, _LOCK_S = 6.0, 30.0


def restore(home: Home, request: Restore) -> Restored:
    archive, palace = Path(os.path.expanduser(request.path)), Path(home.palace)

    def require_consent() -> None:
        if not (request.yes or palace_file.is_empty(palace)):
            raise StillroomError(
                f"the palace in {home.path} is not empty; `--yes` replaces it and keeps it aside"
            )

    # If a crash leaves this copy behind, it lies where `doctor` and `forget` point it out.
    with tempfile.TemporaryDirectory(prefix="restoring-", dir=home.folder(ASIDE)) as scratch:
        unpacked = Path(scratch)
        drawers = backup.unpack(archive, unpacked, title=str(archive))
        require_consent()
        with without_worker(home):
            # The worker may have filed something while it was being stopped.
            require_consent()
            has_forgotten = palace_file.keep_tombstones(palace, unpacked / backup.PALACE)
            sync(unpacked / backup.PALACE)
            aside = keep_aside(home)
            shutil.rmtree(home.index, ignore_errors=True)
            # What was picked up since the backup has to be picked up again.
            Path(home.picked_up).unlink(missing_ok=True)
            # The palace goes last, in one rename: until then a crash leaves the old one in use.
            _merge_pauses(home, unpacked)
            waiting = _add_jobs(home, unpacked)
            if (unpacked / "config.toml").exists():
                os.replace(unpacked / "config.toml", home.config)
            for suffix in ("-wal", "-shm"):
                Path(home.palace + suffix).unlink(missing_ok=True)
            restored_id = palace_file.identity(unpacked / backup.PALACE)
            os.replace(unpacked / backup.PALACE, palace)
            sync(palace.parent)
            palace_mark.write(home, restored_id)
            launch.forget_start_failure(home)
    if has_forgotten:
        # It erases again as it starts. Until then the text lies in the file.
        launch.ensure_worker(home)
    return Restored(drawers=drawers, jobs=waiting, kept_aside=str(aside) if aside else None)


@contextmanager
def without_worker(home: Home) -> Iterator[None]:
    """Hold the right to start a worker, and then the worker's own lock. Hooks go on queueing."""
    with ExitStack() as held:
        for name in ("start", "worker"):
            lock, deadline = ProcessLock(home, name), time.monotonic() + _LOCK_S
            while (descriptor := lock.acquire()) is None:
                if time.monotonic() > deadline:
                    raise StillroomError("the worker could not be stopped, so nothing was restored")
                if name == "worker":
                    lock.end_holder(_STOP_S)
                time.sleep(0.01)
            held.callback(os.close, descriptor)
        yield


def keep_aside(home: Home) -> Path | None:
    """Copy the palace and its settings to a folder that works as a home of its own."""
    if os.path.exists(home.palace):
        # Folds the write-ahead log into the file. A damaged palace is kept as it is.
        with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(home.palace)) as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    kept = [path for path in (home.palace, f"{home.palace}-wal", home.config) if os.path.exists(path)]
    if palace_file.is_empty(Path(home.palace)) and home.config not in kept:
        return None
    aside = Path(tempfile.mkdtemp(prefix=f"{datetime.now():%Y%m%d-%H%M%S}-", dir=home.folder(ASIDE)))
    for path in kept:
        sync(Path(shutil.copy2(path, aside)))
    sync(aside)
    return aside


def _merge_pauses(home: Home, unpacked: Path) -> None:
    """Keep the pauses made since the backup too: transcripts are read again from where it stood."""
    for path in unpacked.glob("pauses/*.json"):
        own = Path(home.folder("pauses"), path.name)
        ends = dict(json.loads(path.read_bytes()))
        with suppress(FileNotFoundError, ValueError):
            ends.update(json.loads(own.read_bytes()))
        # A pause that still lasts has to be the last.
        spans = sorted(ends.items(), key=lambda span: span[1])
        write_atomically(str(own), json.dumps(spans).encode(), durable=True)


def _add_jobs(home: Home, unpacked: Path) -> int:
    for letter in unpacked.glob("spool/dead/*.json"):
        os.replace(letter, Path(home.folder("spool", "dead"), letter.name))
    waiting = [(queue, path) for queue in jobs.QUEUES for path in sorted(unpacked.glob(f"spool/{queue}/*"))]
    for queue, path in waiting:
        spool.put(home, queue, path.read_bytes())
    return len(waiting)
