"""The worker's private socket. `stillroom_events.wire.channel` describes the protocol."""

import json
import os
import socketserver
import threading
import traceback
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from stillroom_events import quickjson, times
from stillroom_events.errors import InternalError, StillroomError
from stillroom_events.home import Home, remove
from stillroom_events.wire.channel import LARGEST_REQUEST
from stillroom_workers.events import EventLog, describe
from stillroom_workers.runtime.live_settings import LiveSettings


class Envelope(BaseModel):
    op: str
    arguments: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    cwd: str = "/"
    # The caller's key only reads, so what it opens does not count as used.
    read_only: bool = False
    # An agent's tool is calling, and sees other projects only if it asks.
    agent: bool = False
    clock: times.Clock | None = None


# Tells the caller how far the work is, and that the worker is alive.
Report = Callable[[dict[str, Any]], None]


class Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(
        self,
        home: Home,
        settings: LiveSettings,
        events: EventLog,
        *,
        answer: Callable[[Envelope, Report], dict[str, Any]],
        nudge: Callable[[], None],
        request_stop: Callable[[], None],
    ) -> None:
        self._settings, self._events = settings, events
        self._answer, self.nudge, self._request_stop = answer, nudge, request_stop
        self.path = home.socket("worker")
        self._bound: os.stat_result | None = None
        # The threads that are answering one.
        self.calls: set[int] = set()
        remove(self.path)
        super().__init__(self.path, _Conversation, bind_and_activate=False)

    def start(self) -> None:
        # Only now: a caller that gets through stops waiting for a start, and expects a prompt answer.
        self.server_bind()
        self._bound = os.stat(self.path)
        self.server_activate()
        threading.Thread(target=self.serve_forever, args=(3600,), name="socket", daemon=True).start()

    @property
    def reachable(self) -> bool:
        """Its socket is in place. In a home that was deleted and made again, the one there is another's."""
        try:
            return self._bound is not None and os.path.samestat(self._bound, os.stat(self.path))
        except OSError:
            return False

    def turn_callers_away(self) -> None:
        if self.reachable:
            remove(self.path)

    def reply(self, line: bytes, report: Report) -> dict[str, Any]:
        if self._settings.need_restart():
            self.turn_callers_away()
            self._request_stop()
            return {"restarting": True}
        try:
            envelope = Envelope.model_validate(json.loads(line))
            with times.told_by(envelope.clock):
                return {"result": self._answer(envelope, report)}
        except ConnectionError:
            raise
        except StillroomError as error:
            return {"error": describe(error), "kind": error.kind}
        except Exception as error:  # noqa: BLE001 - the job boundary
            self._events.problem("call_failed", reason=describe(error))
            traceback.print_tb(error.__traceback__)
            return {"error": describe(error), "kind": InternalError.kind}


class _Conversation(socketserver.StreamRequestHandler):
    server: Server
    timeout = 60

    def handle(self) -> None:
        self.server.calls.add(threading.get_ident())
        try:
            if line := self.rfile.readline(LARGEST_REQUEST):
                self._send(self.server.reply(line, lambda step: self._send({"progress": step})))
            else:
                self.server.nudge()
        except (ConnectionError, TimeoutError):
            pass  # The caller gave up; any job that it started goes on.
        finally:
            self.server.calls.discard(threading.get_ident())

    def _send(self, reply: dict[str, Any]) -> None:
        self.wfile.write(quickjson.dumps(reply) + b"\n")
