"""Picking up what no hook reported, from the transcript folders that hooks have named."""

import json
import os
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path

from pydantic import BaseModel

from stillroom_events.exclusion import is_excluded
from stillroom_events.home import Home, file_name, probes, write_atomically
from stillroom_events.home.project import project_root
from stillroom_events.wire import jobs
from stillroom_palace.model.entries import Origin, digest
from stillroom_palace.store import cursors
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.transfer import sources
from stillroom_palace.transfer.agents.watched import WatchedSource
from stillroom_palace.transfer.reading.base import LARGEST_FILE, Record
from stillroom_workers.intake.intake import Intake
from stillroom_workers.runtime.imports import MineFile

_SOURCES = {name: source for name, source in sources.SOURCES.items() if isinstance(source, WatchedSource)}
# Just under the scheduler's tick, which wakes the chore.
_EVERY_S = 55.0
# A transcript that is being written is left to its hooks.
_QUIET_S = 10.0
_HOOKS_FIRST_S = 5.0
# Hooks can be removed without telling Stillroom, and then capture has to end too.
_LAPSE_S = 7 * 86400.0
# A session that began earlier is never picked up, so `pruning` can drop the mark that excludes it.
_OLDEST_S = 60 * 86400.0


class Watch(BaseModel):
    """A project's transcript folder. The time of its file is that of the last hook that named it."""

    folder: str
    project: str
    since: float
    first_transcript: str = ""
    # A watch of format 1 names none.
    host: str = "claude-code"
    # What its sessions exclude by settings of their own. It holds for all that is picked up here.
    exclude: list[str] = []


def watch(
    home: Home, host: str, transcript: str, project: str, at: float, exclude: Collection[str] = ()
) -> None:
    """Note that a hook has reported this transcript."""
    if host not in _SOURCES:
        return
    named = Path(transcript).resolve()
    path = Path(home.folder("watched"), f"{digest(named.parent, project).hex()}.json")
    found = _read(home, path)
    if not (found and time.time() - path.stat().st_mtime < _LAPSE_S):
        if _began_before_uninstall(home, host, named):
            return
        found = Watch(
            folder=str(named.parent), project=project, since=at, first_transcript=named.name, host=host
        )
    elif set(exclude) <= set(found.exclude):
        path.touch()
        return
    found.exclude = sorted({*found.exclude, *exclude})
    write_atomically(str(path), json.dumps(found.model_dump()).encode(), durable=True)


def _read(home: Home, path: Path) -> Watch | None:
    try:
        found = Watch.model_validate(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError):
        return None
    with suppress(FileNotFoundError):
        if found.since <= os.stat(home.uninstalled(found.host)).st_mtime:
            return None  # It comes from a capture that was still queued then.
    return found if found.host in _SOURCES else None


def _began_before_uninstall(home: Home, host: str, transcript: Path) -> bool:
    """A session that was open then may still run a hook, which does not show that hooks are installed."""
    with suppress(OSError):
        uninstalled_at = os.stat(home.uninstalled(host)).st_mtime
        origin = _first_origin(host, transcript)
        return origin is not None and origin.authored_at <= uninstalled_at
    return False


class Pickup:
    def __init__(self, intake: Intake) -> None:
        self._intake, self._home = intake, intake.home
        self._scanned: float | None = None
        # The size at which each file was last queued. On disk, or one that crashes the worker would
        # be queued again by every start.
        self._record = Path(intake.home.picked_up)
        self._queued: dict[str, int] = {}
        with suppress(OSError, ValueError):
            self._queued = json.loads(self._record.read_bytes())
        self._settled: dict[tuple[str, Path], int] = {}
        self._turn = threading.Lock()

    def step(self) -> bool:
        if self._scanned is None or time.monotonic() - self._scanned > _EVERY_S:
            self._let_hooks_go_first()
            self.scan(quiet_s=0 if self._scanned is None else _QUIET_S)
            self._scanned = time.monotonic()
        return False

    def scan(self, quiet_s: float) -> None:
        with self._turn:
            for path in self._watches():
                self._scan_folder(path, quiet_s)

    def _watches(self) -> list[Path]:
        return sorted(Path(self._home.join("watched")).glob("*.json"))

    def _let_hooks_go_first(self) -> None:
        deadline = time.monotonic() + _HOOKS_FIRST_S
        while (
            self._watches() and self._intake.queue.state([jobs.LIVE]).pending and time.monotonic() < deadline
        ):
            time.sleep(0.05)

    def _scan_folder(self, path: Path, quiet_s: float) -> None:
        found, settings = _read(self._home, path), self._intake.settings.current()
        if settings.paused or not found or is_excluded(found.project, settings.exclude):
            # Capture begins anew with the next hook, so nothing from meanwhile is picked up.
            path.unlink(missing_ok=True)
            return
        until = min(path.stat().st_mtime + _LAPSE_S, time.time() - quiet_s)
        for main, transcript, size in self._written_between(found, until):
            if self._settled.get((path.name, transcript)) != size:
                self._queue_if_unread(found, main, transcript, size)
                self._settled[path.name, transcript] = size

    def _written_between(self, found: Watch, until: float) -> Iterator[tuple[Path, Path, int]]:
        # A folder or file that has gone, or that cannot be read, has nothing to pick up.
        with suppress(OSError), os.scandir(found.folder) as entries:
            for entry in entries:
                with suppress(OSError):
                    if entry.name.endswith(".jsonl") and entry.stat().st_mtime >= found.since - _QUIET_S:
                        main = Path(entry.path)
                        for path in (main, *_SOURCES[found.host].subagents(main)):
                            if path.is_file() and (stat := path.stat()).st_mtime <= until:
                                yield main, path, stat.st_size

    def _is_excluded(self, session_id: str) -> bool:
        return os.path.exists(self._home.join("excluded", file_name(session_id)))

    def _queue_if_unread(self, found: Watch, main: Path, path: Path, size: int) -> None:
        refused = self._is_excluded(main.stem) or main.stem.startswith(probes.SESSION_PREFIX)
        if refused or size > LARGEST_FILE or self._queued.get(str(path)) == size:
            return
        try:
            with self._intake.database.reading() as db:
                if cursors.load(db, path, found.host)[0].offset >= size:
                    return
                known = (
                    cursors.load(db, main, found.host)[0].offset > 0 or main.name == found.first_transcript
                )
            source, origin = sources.detect(path, [_SOURCES[found.host]]), _first_origin(found.host, main)
        except OSError:
            return
        if not (source and origin and origin.project) or (not known and origin.authored_at < found.since):
            return
        # Not every host names the file after its session.
        if self._is_excluded(origin.session_id or main.stem) or origin.authored_at < time.time() - _OLDEST_S:
            return
        # Two projects can share a folder, whose name keeps only letters and digits.
        if Path(project_root(origin.project)).is_relative_to(project_root(found.project)):
            own = {"exclude": found.exclude} if found.exclude else {}
            MineFile(path=str(path), source=source.name, settings=own).enqueue(self._intake.queue)
            self._intake.events.emit("worker", "transcript_picked_up", None, path=str(path))
            self._queued = {name: at for name, at in self._queued.items() if os.path.exists(name)}
            self._queued[str(path)] = size
            write_atomically(str(self._record), json.dumps(self._queued).encode())


def _first_origin(host: str, path: Path) -> Origin | None:
    if (source := sources.detect(path, [_SOURCES[host]])) is None:
        return None
    with closing(source.read(path, Cursor())) as records:
        return next((record.origin for record in records if isinstance(record, Record)), None)
