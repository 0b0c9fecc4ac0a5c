"""Verified copies of the palace in `snapshots/`. Each is a plain palace file."""

import errno
import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from stillroom_events.home import Home, sync

FOLDER = "snapshots"
KEPT = 2
DAY_S = 86400.0
# A snapshot never takes the room that capture needs.
_SPARE_BYTES = 100_000_000
# Or a copy begun before an erasure could take its name after it.
_turn = threading.RLock()


def newest_first(home: Home) -> list[Path]:
    return sorted(Path(home.join(FOLDER)).glob("*.sqlite3"), reverse=True)


def is_due(home: Home, now: float) -> bool:
    """By age, so a laptop that slept catches up. One dated ahead, by a wrong clock, does not count.

    Nor does one of less than half the palace, as after a first import.
    """
    with _turn:
        least = os.path.getsize(home.palace) / 2
        taken = (path.stat() for path in newest_first(home))
        return not any(-60 < now - each.st_mtime < DAY_S and each.st_size >= least for each in taken)


def take(home: Home, now: float | None = None, give_up: Callable[[], bool] = lambda: False) -> Path:
    """Add a snapshot and drop the oldest. A damaged palace raises DatabaseError, and the others stay.

    So does giving up, which is asked about while the copy is checked.
    """
    now = time.time() if now is None else now
    with _turn:
        folder = Path(home.folder(FOLDER))
        _remove_drafts(folder)
        if shutil.disk_usage(folder).free < os.path.getsize(home.palace) + _SPARE_BYTES:
            raise OSError(errno.ENOSPC, "there is no room for a snapshot")
        earlier = newest_first(home)
        # Numbered, because the clock may go back.
        number = max((int(path.name[:6]) for path in earlier if path.name[:6].isdecimal()), default=0) + 1
        target = folder / f"{number:06d}-{time.strftime('%Y%m%d', time.localtime(now))}.sqlite3"
        try:
            _copy_verified(Path(home.palace), draft := folder / "draft", give_up)
            os.utime(draft, (now, now))
            sync(draft)
            os.replace(draft, target)
        finally:
            _remove_drafts(folder)
        sync(folder)
        for path in earlier[KEPT - 1 :]:
            path.unlink(missing_ok=True)
    return target


def drop_all(home: Home) -> bool:
    """They hold what has been forgotten. Return whether there were any."""
    with _turn:
        earlier = newest_first(home)
        _remove_drafts(Path(home.join(FOLDER)))
        for path in earlier:
            for suffix in ("", "-wal", "-shm"):
                Path(f"{path}{suffix}").unlink(missing_ok=True)
        if earlier:
            sync(Path(home.join(FOLDER)))
        return bool(earlier)


def _copy_verified(palace: Path, draft: Path, give_up: Callable[[], bool]) -> None:
    draft.touch(0o600)
    source = sqlite3.connect(f"{palace.as_uri()}?mode=ro", uri=True, timeout=10)
    with closing(source), closing(sqlite3.connect(draft)) as copy:
        source.backup(copy)
        copy.execute("PRAGMA journal_mode = DELETE")
        copy.set_progress_handler(give_up, 100_000)
        verify(copy)


def verify(db: sqlite3.Connection) -> None:
    """Raise DatabaseError at the first fault in the file's pages, its references or its text."""
    # Newer SQLites look inside the keyword index too, which is rebuildable and has its own check.
    for (line,) in db.execute("PRAGMA integrity_check"):
        if line != "ok" and "fts5" not in line.lower():
            raise _damaged(" ".join(line.split())[:200])
    if orphan := db.execute("PRAGMA foreign_key_check").fetchone():
        raise _damaged(f"a row of `{orphan[0]}` refers to one of `{orphan[2]}` that is gone")
    torn = """
        SELECT count(*) FROM entries e
        WHERE chars != (SELECT coalesce(sum(chars), 0) FROM drawers WHERE entry = e.id)
    """
    if count := db.execute(torn).fetchone()[0]:
        raise _damaged(f"{count:,} records lack part of their text")
    # SQLite's own check does not look into a text.
    for chars, raw in db.execute("SELECT chars, CAST(text AS BLOB) FROM drawers"):
        if not _is_whole(chars, raw):
            raise _damaged("a drawer's text is garbled")


def _is_whole(chars: int, raw: bytes) -> bool:
    try:
        return len(raw.decode()) == chars
    except UnicodeDecodeError:
        return False


def _damaged(fault: str) -> sqlite3.DatabaseError:
    error = sqlite3.DatabaseError(fault)
    error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
    return error


def _remove_drafts(folder: Path) -> None:
    for path in folder.glob("draft*"):
        path.unlink(missing_ok=True)
