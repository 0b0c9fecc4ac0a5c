"""Handlers that add to the palace."""

import os
import time
from pathlib import Path

from stillroom_events import jobs
from stillroom_events.operations.filing import MINE, REMEMBER, Mine, Mined, Remember, Remembered
from stillroom_palace import notes, sources
from stillroom_workers.actors import MineFile
from stillroom_workers.handlers.call import Call, handles
from stillroom_workers.imports import Import

_REPORT_S = 0.1


@handles(REMEMBER)
def remember(call: Call, request: Remember) -> Remembered:
    worker = call.worker
    note = notes.remember(
        worker.palace,
        request.text,
        wing=request.wing,
        room=request.room,
        project=call.project(),
        now=time.time(),
    )
    worker.wake_chores()
    return note


@handles(MINE)
def mine(call: Call, request: Mine) -> Mined:
    roots = [Path(call.cwd, os.path.expanduser(path)).resolve() for path in request.paths]
    running = Import()
    call.worker.imports[running.id] = running
    try:
        reported = time.monotonic()
        for path in running.walk(roots):
            _enqueue(call, running, path, request.wing, named=path in roots)
            if time.monotonic() - reported > _REPORT_S:
                reported = _report(call, running)
        while not running.wait(_REPORT_S):
            _report(call, running)
    finally:
        del call.worker.imports[running.id]
    summary = running.summary()
    if not summary.files and not summary.failed_files:
        summary.warnings.append("no file in a known format was found")
    return summary


def _enqueue(call: Call, running: Import, path: Path, wing: str | None, *, named: bool) -> None:
    try:
        size = path.stat().st_size
        source = sources.detect(path) if size and path.is_file() else None
    except OSError as error:
        running.fail(str(path), error.strerror or "unreadable")
        return
    if source:
        running.expect(str(path), size)
        job = MineFile(path=str(path), source=source.name, wing=wing, import_id=running.id)
        call.worker.queue.enqueue(jobs.BULK, "mine_file", job.model_dump())
    elif size and named:
        running.fail(str(path), f"not in a known format ({', '.join(sources.SOURCES)}; UTF-8)")
    else:
        running.skipped_files["unknown_format" if size else "empty"] += 1


def _report(call: Call, running: Import) -> float:
    done, total = running.progress()
    call.report({"done": done, "total": total, "unit": "B"})
    return time.monotonic()
