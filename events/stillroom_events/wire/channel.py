"""Calls to the worker over its private socket.

The caller sends one JSON line. The worker answers with any number of `progress` lines and then one
`result`, `error` or `restarting` line. An error comes with its `kind`. An empty connection only tells the
worker to look at the spool.
"""

from __future__ import annotations

import _socket
import os
import time

from stillroom_events import quickjson
from stillroom_events.errors import StillroomError, WorkerStalled, WorkerUnavailable, of_kind
from stillroom_events.home import Home, launch, pulse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    Progress = Callable[[dict[str, Any]], None]

LARGEST_REQUEST = 32_000_000
_MOST_RESENDS = 3
# About how long it takes to end a hung worker and start another.
_REPLACEMENT_S = 5.0


def call(
    home: Home,
    operation: str,
    arguments: Mapping[str, Any],
    *,
    settings: Mapping[str, Any],
    start_s: float,
    silence_s: float,
    on_progress: Progress | None = None,
    meanwhile: Callable[[], object] = lambda: None,
    cwd: str | None = None,
    outwait_stall: bool = True,
    read_only: bool = False,
    agent: bool = False,
    clock: tuple[str, str, int] | None = None,
) -> dict[str, Any]:
    """Run an operation, waiting `start_s` for a worker to start and `silence_s` for each line from it.

    A stalled worker's replacement is waited for only if it can come within `start_s`.
    """
    if quickjson.too_deep(dict(arguments)):
        raise StillroomError(f"the request {quickjson.TooDeep()}")
    # Loading native libraries can silence a worker that is only starting, and that is no stall to report.
    stall_s = start_s if outwait_stall or not nudge(home) else 0.0
    here = time.localtime()
    envelope = {
        "op": operation,
        "arguments": arguments,
        "settings": settings,
        "cwd": cwd or _working_directory(),
        "read_only": read_only,
        "agent": agent,
        "clock": clock or [os.environ.get("TZ", ""), here.tm_zone, here.tm_gmtoff],
    }
    request = quickjson.dumps(envelope) + b"\n"
    if len(request) > LARGEST_REQUEST:
        raise StillroomError(f"the request is larger than the limit of {LARGEST_REQUEST // 10**6} MB")
    # Operations are idempotent, so one that was cut off by a restart is sent again.
    for _ in range(_MOST_RESENDS):
        connection = _reach_worker(home, start_s, stall_s)
        try:
            line = _Line(connection, home, silence_s, stall_s)
            line.send(request)
            meanwhile()
            reply = _final_reply(line, on_progress)
        except TimeoutError:
            raise WorkerUnavailable(
                f"the worker did not answer within {silence_s:g} s; `stillroom stop` replaces it"
            ) from None
        except ConnectionError:
            time.sleep(0.1)  # A dying worker still listens for a moment, and would use up another try.
            continue
        finally:
            connection.close()
        if "error" in reply:
            raise of_kind(reply.get("kind"), reply["error"])
        if "result" in reply:
            return dict(reply["result"])
    raise WorkerUnavailable(f"the worker kept stopping during {operation}; see {home.join('worker.log')}")


def nudge(home: Home) -> bool:
    """Tell a running worker to look at the spool, and return whether one was listening."""
    if connection := _connect(home):
        connection.close()
    return connection is not None


class _Line:
    """A connection that keeps an eye on the worker's pulse while it waits."""

    def __init__(self, connection: Any, home: Home, silence_s: float, stall_s: float) -> None:
        self._connection, self._home = connection, home
        self._silence_s, self._stall_s = silence_s, stall_s
        connection.settimeout(min(silence_s, pulse.BEAT_S))

    def send(self, request: bytes) -> None:
        rest = memoryview(request)
        while rest:
            rest = rest[self._patiently(self._connection.send, rest) :]

    def receive(self) -> bytes:
        return bytes(self._patiently(self._connection.recv, 1 << 16))

    def _patiently(self, action: Callable[[Any], Any], argument: object) -> Any:
        deadline = time.monotonic() + self._silence_s
        while True:
            try:
                return action(argument)
            except TimeoutError:
                if launch.stall(self._home):
                    # Replacing the worker closes this connection, and the call is sent again.
                    launch.ensure_worker(self._home)
                    _give_up_on_stall(self._home, self._stall_s)
                if time.monotonic() >= deadline:
                    raise


def _give_up_on_stall(home: Home, patience_s: float) -> None:
    silence = launch.stall(home)
    if silence and max(pulse.HUNG_S - silence, 0) + _REPLACEMENT_S > patience_s:
        raise WorkerStalled(f"the worker is stalled: it has not responded for {silence:.0f} s")


def _reach_worker(home: Home, start_s: float, stall_s: float) -> Any:
    deadline = time.monotonic() + start_s
    while True:
        if launch.ensure_worker(home) and (connection := _connect(home)):
            return connection
        _give_up_on_stall(home, stall_s)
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


def _final_reply(connection: _Line, on_progress: Progress | None) -> dict[str, Any]:
    unread = bytearray()
    while received := connection.receive():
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
