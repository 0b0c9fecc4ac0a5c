"""A scout's own side: running the writer's errands, and sending it their reports."""

import importlib
import io
import os
import pickle
import socket
import threading
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache
from queue import Queue
from typing import Any

from stillroom_events import __version__
from stillroom_palace.model.foresight import Known, knowing

# A scout holds at most so many pieces of its reports for the writer, which bounds its memory.
_LEAD, _PIECE_BYTES = 64, 250_000
_AHEAD = 4
# Loaded before a scout reports for work, since the writer waits for an errand.
_ERRANDS = ("stillroom_palace.transfer.scouting", "stillroom_palace.transfer.agents.claude_code")

_outbox = Queue[bytes](_LEAD)


def is_ahead() -> bool:
    """While it is not, an errand should leave to the writer what either could do, and so keep both at work."""
    return _outbox.qsize() >= _AHEAD


def foresee(function: Callable[..., object], calls: Iterable[tuple[object, ...]]) -> Generator[Known]:
    with knowing({}) as known:
        for arguments in calls:
            function(*arguments)
    yield known


def serve(line: socket.socket) -> None:
    for name in _ERRANDS:
        importlib.import_module(name)
    threading.Thread(target=_deliver, args=(line,), daemon=True).start()
    _post(__version__)
    with line.makefile("rb") as inbox, suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            errand, arguments = pickle.load(inbox)
            # The writer does the rest. If the fault lies in a file, it meets that too and names it.
            with suppress(Exception):
                for report in errand(*arguments):
                    _post(report)
            _post(None)


def _post(report: object) -> None:
    _Packer(packed := io.BytesIO()).dump(report)
    whole = packed.getvalue()
    for start in range(0, len(whole), _PIECE_BYTES):
        _outbox.put(whole[start : start + _PIECE_BYTES])


def _deliver(line: socket.socket) -> None:
    with suppress(OSError):
        while True:
            line.sendall(_outbox.get())
    os._exit(0)


class _Packer(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Have a dataclass made again from its fields. Pickle's own way looks them up afresh for each."""
        names = _field_names(value.__class__)
        return (value.__class__, tuple([getattr(value, name) for name in names])) if names else NotImplemented


@cache
def _field_names(kind: type) -> list[str]:
    return [each.name for each in fields(kind)] if is_dataclass(kind) else []
