"""The worker's private socket. `stillroom_events.wire.channel` describes the protocol."""

import json
import os
import socketserver
import threading
import traceback
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from stillroom_events import quickjson
from stillroom_events.errors import InternalError, StillroomError
from stillroom_events.home import remove
from stillroom_events.wire.callers import SessionMarks
from stillroom_events.wire.channel import LARGEST_REQUEST
from stillroom_workers.events import describe

if TYPE_CHECKING:
    from stillroom_workers.runtime.daemon import Daemon


class Envelope(BaseModel):
    op: str
    arguments: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    cwd: str = "/"
    # It came through another machine's relay. The session's hooks leave no mark here, so it brings theirs.
    relayed: bool = False
    marks: SessionMarks = SessionMarks()
    # The caller's key only reads, so what it opens does not count as used.
    read_only: bool = False
    # An agent's tool is calling, and sees other projects only if it asks.
    agent: bool = False


class Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, worker: "Daemon") -> None:
        self.worker = worker
        self.path = worker.home.socket("worker")
        self._bound: os.stat_result | None = None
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


class _Conversation(socketserver.StreamRequestHandler):
    server: Server
    timeout = 60

    def handle(self) -> None:
        try:
            if line := self.rfile.readline(LARGEST_REQUEST):
                self._send(self._answer(line))
            else:
                self.server.worker.queue.nudge()
        except (ConnectionError, TimeoutError):
            pass  # The caller gave up; any job that it started goes on.

    def _answer(self, line: bytes) -> dict[str, Any]:
        worker = self.server.worker
        if worker.settings.need_restart():
            self.server.turn_callers_away()
            worker.request_stop()
            return {"restarting": True}
        try:
            envelope = Envelope.model_validate(json.loads(line))
            return {"result": worker.answer(envelope, lambda step: self._send({"progress": step}))}
        except ConnectionError:
            raise
        except StillroomError as error:
            return {"error": describe(error), "kind": error.kind}
        except Exception as error:  # noqa: BLE001 - the job boundary
            worker.events.problem("call_failed", reason=describe(error))
            traceback.print_tb(error.__traceback__)
            return {"error": describe(error), "kind": InternalError.kind}

    def _send(self, reply: dict[str, Any]) -> None:
        self.wfile.write(quickjson.dumps(reply) + b"\n")
