"""Chroma as a disposable index over the vectors in SQLite. At any doubt it is thrown away and rebuilt.

It takes hundreds of megabytes, so it runs only while searches ask for it or it has a backlog to take in.
"""

import errno
import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from stillroom_events.errors import StillroomError
from stillroom_events.home.locks import ProcessLock
from stillroom_palace.index import trial
from stillroom_palace.index.chroma_process import GRAPH
from stillroom_palace.index.embedding import Vectors
from stillroom_palace.index.idleness import LastUse
from stillroom_palace.index.matrix import stored_after
from stillroom_palace.model.entries import digest
from stillroom_palace.store.database import Database, read_meta

_BATCH = 32
WRITE_S, _QUERY_S = 120.0, 1.0
_PROBES = 24
_PROBE_EVERY_S = 300.0
_GLANCE_S = 0.25
# The last of the disk is left to the record, which cannot be rebuilt.
_SPARE_BYTES = 16_000_000
# Somewhat below the size at which search first asks, so that the index is built by then.
NEEDED_FROM = 190_000
_TRIAL_SHORTLIST = 40


class IndexDamaged(Exception):
    pass


class IndexUnreachable(StillroomError):
    pass


class VectorIndex:
    """`catch_up` and `close` belong to one thread; `nearest` can be called from any."""

    # So many new vectors are worth starting Chroma for. Until then, search scans them.
    _BACKLOG = 2000

    def __init__(self, folder: str, database: Database, lock: ProcessLock) -> None:
        # Chroma's process holds it, so that one left by a killed worker can be found.
        self._lock = lock
        self._folder, self._database = Path(folder), database
        # The URL and the collection, if the index is in a server.
        self._server: tuple[str, ...] = ()
        # Present only between writes. It names the last vector inside, the state of the files and the model.
        self._seal = self._folder / "sealed"
        self._process: subprocess.Popen[bytes] | None = None
        self._connection: Connection | None = None
        self._turn = threading.Lock()
        self._trusted = False
        self._files = ""
        self._probed = 0.0
        self._damage: str | None = None
        self._fell_silent = False
        self._asked = LastUse()
        self._trial: trial.Trial | None = None
        self.last_id = 0

    def is_needed(self) -> bool:
        # The span of the ids is never below their number, and takes no counting.
        span = "SELECT (SELECT max(id) FROM vectors) - (SELECT min(id) FROM vectors) + 1"
        with self._database.reading() as db:
            return bool((db.execute(span).fetchone()[0] or 0) >= NEEDED_FROM)

    def catch_up(self, *, may_rest: bool = False) -> bool:
        """Add one batch of new vectors, and return whether there was one. Raises IndexDamaged.

        Without `may_rest`, Chroma is started and tried even if no search needs it.
        """
        if may_rest and not self.is_needed():
            if self._folder.exists():
                self.discard()
            self._damage = None
            return False
        with self._database.reading() as db:
            model = " ".join(
                [read_meta(db, "embedding_model") or "", *map(str, GRAPH.values()), *self._server]
            )
            newest = db.execute("SELECT coalesce(max(id), 0) FROM vectors").fetchone()[0]
        # A server may still hold the vectors of what was erased.
        if not newest and not self._server:
            return False
        rests = may_rest and not self._is_wanted(newest)
        try:
            if not self._trusted:
                if rests and self._is_sealed_near(newest, model):
                    return False
                self._open(model)
            self._check()
            with self._database.reading() as db:
                batch = next(stored_after(db, self.last_id, _BATCH), None)
            if batch is None:
                self._damage = None
                if rests:
                    self.close()
                elif self._is_untried() and (self._asked.is_recent or not may_rest):
                    self._try_out()
                return False
            self._need_space()
            ids, vectors = batch
            self._before_write()
            with self._turn:
                self._ask("add", vectors, ids, WRITE_S)
            self.last_id = ids[-1]
            self._write_seal(model)
        except IndexDamaged as damage:
            self._damage = str(damage)
            self.discard()
            raise
        return True

    def in_doubt(self) -> bool:
        """Tell cheaply whether `catch_up` has something to look into."""
        if (
            self._asked.is_recent
            and self._is_wanted(self.last_id)
            and (not self._trusted or self._is_untried())
        ):
            return True
        return self._fell_silent or (self._trusted and (self._halted() or self._files != self._file_states()))

    def warnings(self) -> list[str]:
        if self._damage:
            return [f"the vector index is being rebuilt ({self._damage}), so search may be slower"]
        if (last := self._trial) and not last.passed:
            found = f"the vector index finds only {last.recall:.0%} of the nearest vectors"
            return [f"{found}, so search scans them all and may be slower"]
        return []

    def nearest(self, query: Vectors, count: int) -> list[int] | None:
        """Return the ids of the nearest vectors, or None if the index cannot answer at once and well."""
        self._asked.note()
        proven = (last := self._trial) and last.passed and last.holds_for(self.last_id)
        if not self._trusted or not proven or not self._turn.acquire(timeout=0.02):
            return None
        try:
            # It may have been closed during the wait for the turn.
            return self._ask("query", query[None], count, _QUERY_S)[0] if self._trusted else None
        except (IndexDamaged, IndexUnreachable):
            self._fell_silent = True
            return None
        finally:
            self._turn.release()

    def discard(self) -> None:
        self.close()
        self._lock.end_holder(0)
        self.last_id, self._trial = 0, None
        shutil.rmtree(self._folder, ignore_errors=True)

    def close(self) -> None:
        self._trusted = self._fell_silent = False
        with self._turn:
            self._end_process()

    def _is_wanted(self, newest: int) -> bool:
        last = self._trial
        return self._asked.is_recent and (last is None or last.passed or not last.holds_for(newest))

    def _is_untried(self) -> bool:
        return (last := self._trial) is None or not last.holds_for(self.last_id)

    def _try_out(self) -> None:
        """A sound graph can miss whole clusters of similar vectors, and nothing in its answers shows that."""

        def shortlist(query: Vectors) -> list[int]:
            with self._turn:
                return self._ask("query", query[None], _TRIAL_SHORTLIST, WRITE_S)[0]

        with self._database.reading() as db:
            queries = trial.questions(db, self.last_id)
            truths = trial.true_neighbours(db, self.last_id, queries)
        self._trial = trial.Trial(trial.recall(queries, truths, shortlist), self.last_id)

    def _open(self, model: str) -> None:
        self.close()
        self._lock.end_holder(0)
        self._need_space()
        last_id, files, sealed_model = self._read_seal()
        if self._folder.exists() and not last_id.isdecimal():
            raise IndexDamaged("a write to it was cut off")
        if sealed_model != model or not last_id.isdecimal():
            self.discard()
            last_id = "0"
        elif files != self._file_states():
            raise IndexDamaged("its files were changed from outside")
        self._folder.mkdir(0o700, exist_ok=True)
        self.last_id = int(last_id)
        self._write_seal(model)
        self._start_process()
        self._after_start()
        self._probe()
        self._write_seal(model)
        self._trusted = True

    def _after_start(self) -> None:
        """Files that were discarded are gone, so there is nothing to clear."""

    def _before_write(self) -> None:
        self._seal.unlink(missing_ok=True)

    def _silence(self) -> Exception:
        return IndexDamaged("Chroma stopped answering")

    def _start_process(self) -> None:
        if (held := self._lock.acquire()) is None:
            raise IndexDamaged("another process has it open")
        self._connection, theirs = Pipe()
        command = [
            sys.executable,
            "-P",
            "-m",
            f"{__package__}.chroma_process",
            str(self._folder),
            str(theirs.fileno()),
            *self._server,
        ]
        with theirs, open(held, "rb"):
            # In its own session, so that Ctrl-C on a foreground worker cannot interrupt a flush.
            self._process = subprocess.Popen(
                command, pass_fds=[theirs.fileno(), held], stdin=subprocess.DEVNULL, start_new_session=True
            )
            self._lock.sign(held, self._process.pid)

    def _check(self) -> None:
        # Chroma answers from memory, and would show damaged files only at its next start.
        if self._files != self._file_states():
            raise IndexDamaged("its files were changed from outside")
        if self._halted() or time.monotonic() - self._probed > _PROBE_EVERY_S:
            self._probe()

    def _read_seal(self) -> list[str]:
        sealed = self._seal.read_text("utf-8", "replace") if self._seal.exists() else ""
        return [*sealed.split(" ", 2), "", ""][:3]

    def _is_sealed_near(self, newest: int, model: str) -> bool:
        last_id, *state = self._read_seal()
        return (
            last_id.isdecimal()
            and 0 <= newest - int(last_id) < self._BACKLOG
            and state == [self._file_states(), model]
        )

    def _write_seal(self, model: str) -> None:
        self._files = self._file_states()
        self._seal.write_text(f"{self.last_id} {self._files} {model}", encoding="utf-8")

    def _file_states(self) -> str:
        """Digest the sizes and times of the graph's files, which change only while vectors are added."""
        states: list[object] = [self._folder.exists()]
        with suppress(OSError):
            for path in sorted(self._folder.glob("*/*")):
                found = path.stat()
                states.append((path.name, found.st_size, found.st_mtime_ns))
        return digest(*states).hex()

    def _need_space(self) -> None:
        if shutil.disk_usage(self._folder.parent).free < _SPARE_BYTES:
            raise OSError(errno.ENOSPC, "the disk is nearly full")

    def _halted(self) -> bool:
        """Tell whether Chroma's process has ended or is frozen. A frozen one is ended."""
        if (process := self._process) is None or process.poll() is not None:
            return True
        with suppress(ChildProcessError):
            if not os.waitpid(process.pid, os.WNOHANG | os.WUNTRACED)[0]:
                return False
        process.kill()
        return True

    def _probe(self) -> None:
        """Read stored vectors back: a damaged index often answers without any error.

        Searching for them would not do, since a sound graph also misses members of tight clusters.
        """
        with self._database.reading() as db:
            if self.last_id > (db.execute("SELECT max(id) FROM vectors").fetchone()[0] or 0):
                raise IndexDamaged("the index is ahead of the palace")
            sample = trial.sample(db, self.last_id, _PROBES)
        self._probed = time.monotonic()
        if sample:
            vectors = np.stack(list(sample.values()))
            with self._turn:
                [intact] = self._ask("check", vectors, list(sample), WRITE_S)
            if missed := len(sample) - len(intact):
                raise IndexDamaged(f"{missed} of {len(sample)} sampled vectors are not in the index")

    def _ask(self, action: str, vectors: Vectors, detail: object, patience_s: float) -> list[list[int]]:
        try:
            if self._connection is None or self._halted():
                raise EOFError
            deadline = time.monotonic() + patience_s
            self._connection.send((action, vectors, detail))
            while not self._connection.poll(_GLANCE_S):
                if self._halted() or time.monotonic() > deadline:
                    raise TimeoutError
            reply = self._connection.recv()
        except (OSError, EOFError):
            self._trusted = False
            self._end_process()
            raise self._silence() from None
        if reply is None:
            raise IndexDamaged("Chroma answered with an error")
        return list(reply)

    def _end_process(self) -> None:
        # Between writes everything is on disk, and an unsealed index is rebuilt: killing is safe.
        if self._process:
            self._process.kill()
            self._process.wait()
        if self._connection:
            self._connection.close()
        self._process = self._connection = None
