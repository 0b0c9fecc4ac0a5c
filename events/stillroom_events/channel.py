"""Calls to the worker over its private socket.

The caller sends one JSON line. The worker answers with any number of `progress` lines and then one
`result`, `error` or `restarting` line. An empty connection only tells the worker to look at the spool.
"""

from __future__ import annotations

import _socket
import os
import time

from stillroom_events import launch, quickjson
from stillroom_events.errors import StillroomError, WorkerUnavailable
from stillroom_events.home import Home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    Progress = Callable[[dict[str, Any]], None]

LARGEST_REQUEST = 32_000_000
_MOST_RESENDS = 3


def call(
    home: Home,
    operation: str,
    arguments: Mapping[str, Any],
    *,
    settings: Mapping[str, Any],
    start_s: float,
    silence_s: float,
    on_progress: Progress | None = None,
    cwd: str | None = None,
) -> dict[str, Any]:
    """Run an operation, waiting `start_s` for a worker to start and `silence_s` for each line from it."""
    envelope = {
        "op": operation,
        "arguments": arguments,
        "settings": settings,
        "cwd": cwd or _working_directory(),
    }
    request = quickjson.dumps(envelope) + b"\n"
    if len(request) > LARGEST_REQUEST:
        raise StillroomError(f"the request is larger than the limit of {LARGEST_REQUEST // 10**6} MB")
    # Operations are idempotent, so one that was cut off by a restart is sent again.
    for _ in range(_MOST_RESENDS):
        connection = _reach_worker(home, start_s)
        try:
            connection.settimeout(silence_s)
            connection.sendall(request)
            reply = _final_reply(connection, on_progress)
        except TimeoutError:
            raise WorkerUnavailable(
                f"the worker did not answer within {silence_s:g} s; `stillroom stop` replaces it"
            ) from None
        except ConnectionError:
            continue
        finally:
            connection.close()
        if "error" in reply:
            raise StillroomError(reply["error"])
        if "result" in reply:
            return dict(reply["result"])
    raise WorkerUnavailable(f"the worker kept stopping during {operation}; see {home.join('worker.log')}")


def nudge(home: Home) -> None:
    """Tell a running worker that the spool has a new job."""
    if connection := _connect(home):
        connection.close()


def _reach_worker(home: Home, start_s: float) -> Any:
    deadline = time.monotonic() + start_s
    while True:
        if launch.ensure_worker(home) and (connection := _connect(home)):
            return connection
        if failure := launch.start_failure(home):
            raise WorkerUnavailable(failure)
        if time.monotonic() > deadline:
            raise WorkerUnavailable(f"the worker did not start in time; see {home.join('worker.log')}")
        time.sleep(0.02)


def _connect(home: Home) -> Any:
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        connection.settimeout(0.1)
        connection.connect(home.socket("worker"))
    except OSError:
        connection.close()
        return None
    return connection


def _final_reply(connection: Any, on_progress: Progress | None) -> dict[str, Any]:
    unread = bytearray()
    while received := connection.recv(1 << 16):
        unread += received
        if b"\n" not in received:
            continue
        *lines, unread = unread.split(b"\n")
        for line in lines:
            reply: dict[str, Any] = quickjson.loads(bytes(line))
            if "progress" not in reply:
                return reply
            if on_progress:
                on_progress(reply["progress"])
    raise ConnectionResetError


def _working_directory() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        return "/"
