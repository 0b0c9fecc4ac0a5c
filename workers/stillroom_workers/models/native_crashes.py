"""Doing without a model whose native code keeps killing the worker, as on a processor that it was not built for."""

import faulthandler
import os
import time

from stillroom_events.errors import StillroomError
from stillroom_events.home import Home

_MODEL_FILES = (b"onnx_model.py", b"library_models.py")
_MOST_CRASHES = 2
_REST_S = 3600
_READ_BYTES = 100_000

# A process has one fault handler, and so one file.
_dumps: int | None = None


def record(home: Home) -> None:
    """Have a crash of this process leave its traceback, which a kill does not."""
    global _dumps
    _dumps = os.open(os.path.join(home.folder("run"), "crashes"), os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
    faulthandler.enable(_dumps, all_threads=False)


def refuse_crashing_model() -> None:
    if _dumps is None or time.time() - (found := os.fstat(_dumps)).st_mtime > _REST_S:
        return
    latest = os.pread(_dumps, _READ_BYTES, max(found.st_size - _READ_BYTES, 0))
    crashes = latest.split(b"Fatal Python error")[-_MOST_CRASHES:]
    if sum(any(name in crash for name in _MODEL_FILES) for crash in crashes) == _MOST_CRASHES:
        raise StillroomError("it keeps crashing the worker, and is tried again in an hour")
