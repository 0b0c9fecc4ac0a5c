"""The palace's SQLite file: one writing connection, and a pool of reading ones."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue

from stillroom_events import PALACE_FORMAT
from stillroom_events.errors import StillroomError
from stillroom_palace.store import migrations, slack

# In SQLite's instructions, of which copying a row takes about four.
_VACUUM_STEP = 2000
# With more of its pages free than this, the file is worth shrinking.
_MOST_FREE = 0.25


class Database:
    def __init__(self, path: str) -> None:
        if sqlite3.sqlite_version_info < (3, 35):
            raise StillroomError(
                f"this Python has SQLite {sqlite3.sqlite_version}, and Stillroom needs 3.35; "
                "install it with `uv tool install --managed-python .`"
            )
        self._path = path
        self._idle_readers: SimpleQueue[sqlite3.Connection] = SimpleQueue()
        self.write_lock = threading.RLock()
        # Rises during a vacuum, which for a long while writes only to a temporary file.
        self.vacuum_steps = 0
        self._thread = threading.local()
        # It stays open, since closing any descriptor of the file would drop SQLite's locks on it.
        self._descriptor: int | None = None
        # SQLite gives its side files the mode of the main one.
        os.close(os.open(path, os.O_CREAT | os.O_RDONLY, 0o600))
        self._opened = os.stat(path)
        self._writer = self._connect()
        try:
            self._prepare()
        except sqlite3.DatabaseError as error:
            raise StillroomError(f"cannot open {path}: {error}") from None

    def _prepare(self) -> None:
        (found,) = self._writer.execute("PRAGMA user_version").fetchone()
        if found > PALACE_FORMAT:
            raise StillroomError(
                f"{self._path} has format {found}, newer than this Stillroom's {PALACE_FORMAT}; upgrade Stillroom"
            )
        self._writer.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON;"
            "PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 16000000;"
            # An import writes all over the indexes of hashes. With SQLite's 2 MB it would do so again and again.
            "PRAGMA cache_size = -16000;"
        )
        migrations.upgrade(self._writer, found)

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self._path, timeout=30, isolation_level=None, check_same_thread=False)
        connection.row_factory = sqlite3.Row
        connection.execute("PRAGMA fullfsync = ON")  # On macOS, a plain sync stops at the drive's cache.
        return connection

    @property
    def changes(self) -> int:
        """A number that rises with every row that is written."""
        with self.write_lock:
            return self._writer.total_changes

    def is_in_place(self) -> bool:
        """SQLite goes on writing to a file that was deleted, emptied or swapped, and all of that is lost."""
        return bool(self._size_in_place())

    def _size_in_place(self) -> int | None:
        """Return None if the path no longer leads to the file that was opened."""
        try:
            found = os.stat(self._path)
        except FileNotFoundError:
            return None
        return found.st_size if os.path.samestat(found, self._opened) else None

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Run one transaction. Writers take turns, so each should stay short."""
        with self.write_lock:
            if not self.is_in_place():
                # As a fault of the disk, so that a job waits for the next worker and loses no try.
                error = sqlite3.OperationalError(f"{self._path} was deleted, emptied or swapped while in use")
                error.sqlite_errorcode = sqlite3.SQLITE_IOERR
                raise error
            # FULL, because a job is acknowledged as soon as its commit returns.
            redoable = getattr(self._thread, "redoable", False)
            self._writer.execute(f"PRAGMA synchronous = {'NORMAL' if redoable else 'FULL'}")
            self._writer.execute("BEGIN IMMEDIATE")
            try:
                yield self._writer
                self._writer.commit()
            except BaseException:
                self._writer.rollback()
                raise

    @contextmanager
    def redoable(self) -> Iterator[None]:
        """Let this thread commit without waiting for the disk. A power cut may undo that work, but never tears it."""
        self._thread.redoable = True
        try:
            yield
        finally:
            self._thread.redoable = False

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Read one consistent state, without waiting for a writer."""
        try:
            reader = self._idle_readers.get_nowait()
        except Empty:
            reader = self._connect()
            reader.execute("PRAGMA query_only = ON")
        reader.execute("BEGIN")
        try:
            yield reader
        finally:
            reader.rollback()
            self._idle_readers.put(reader)

    def vacuum(self) -> None:
        """Write the whole file afresh. Readers go on meanwhile, and writers wait."""

        def count_step() -> None:
            self.vacuum_steps += 1

        with self.write_lock:
            self._writer.set_progress_handler(count_step, _VACUUM_STEP)
            try:
                self._writer.execute("VACUUM")
            finally:
                self._writer.set_progress_handler(None, 0)

    def zero_slack(self) -> bool:
        """Clear all unused space in the file. Return False if a reader stands in the way; then try again."""
        with self.write_lock:
            if not self.empty_log():
                return False
            with self.writing() as db:
                if self._descriptor is None:
                    self._descriptor = os.open(self._path, os.O_RDWR)
                # Another process may have written since the log was emptied.
                if os.path.getsize(f"{os.path.realpath(self._path)}-wal"):
                    return False
                roots = db.execute("SELECT rootpage FROM sqlite_master WHERE rootpage").fetchall()
                slack.zero(self._descriptor, [root for (root,) in roots])
            # Or a page that is still in memory would bring its old bytes back with its next change.
            self._writer.execute("PRAGMA shrink_memory")
        return True

    def is_sparse(self) -> bool:
        with self.reading() as db:
            free, whole = (db.execute(f"PRAGMA {name}_count").fetchone()[0] for name in ("freelist", "page"))
        return bool(free > _MOST_FREE * whole)

    def empty_log(self) -> bool:
        """Move the write-ahead log into the file and cut it to nothing. Return False if a reader needs it."""
        with self.write_lock:
            self._writer.execute("PRAGMA busy_timeout = 200")
            try:
                return not self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            finally:
                self._writer.execute("PRAGMA busy_timeout = 30000")

    def abandon(self) -> None:
        """Let `close` return without waiting for the disk, since the file is about to be deleted."""
        with self.write_lock:
            self._writer.execute("PRAGMA synchronous = OFF")

    def close(self) -> None:
        if self._size_in_place() is None:
            # The log belongs to the file that was moved away. Left here, it would damage one put in its place.
            with suppress(sqlite3.Error):
                self.empty_log()
        with suppress(Empty):
            while True:
                self._idle_readers.get_nowait().close()
        with self.write_lock:
            # Closing copies the log into the file, which would turn an emptied one into a damaged one.
            if self.is_in_place():
                self._writer.close()
                if self._descriptor is not None:
                    os.close(self._descriptor)
                    self._descriptor = None


def read_meta(db: sqlite3.Connection, key: str) -> str | None:
    row = db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return str(row[0]) if row else None


def write_meta(db: sqlite3.Connection, key: str, value: str) -> None:
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))


def delete_meta(db: sqlite3.Connection, key: str) -> None:
    db.execute("DELETE FROM meta WHERE key = ?", (key,))
