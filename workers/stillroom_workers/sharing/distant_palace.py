"""Calling the palace's HTTP API, and remembering when it is out of reach."""

import json
import os
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httpx

from stillroom_events import quickjson
from stillroom_events.errors import InternalError, NotFound, StillroomError, Unavailable
from stillroom_events.home.project import NO_PROJECT
from stillroom_events.settings import Settings
from stillroom_events.wire.callers import HEADER, DistantCaller
from stillroom_workers.events import EventLog, describe

_CONNECT_S = 3.0
# Just above the time that a hook waits.
QUICK_S = 2.0
# A read that takes longer is on a connection that has died without a word.
READ_S = 120.0
# Any key may ask for these, so a refusal means a wrong path, or a name that `http_hosts` lacks.
_NEVER_REFUSED = ("status", "drain", "verify")
_MISDIRECTED = (httpx.codes.FORBIDDEN, httpx.codes.NOT_FOUND)
_ERRORS = {404: NotFound, 500: InternalError}
# A write or a drain has no time limit, so only these probes end one whose network has gone.
_PROBING = {"TCP_KEEPIDLE": 20, "TCP_KEEPALIVE": 20, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 4}
_KEEP_ALIVE = [
    (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
    *(
        (socket.IPPROTO_TCP, getattr(socket, name), n)
        for name, n in _PROBING.items()
        if hasattr(socket, name)
    ),
]
_DROPPED = (httpx.ReadError, httpx.WriteError, httpx.RemoteProtocolError)
NOBODY = DistantCaller(project=NO_PROJECT)


class OutOfReach(Unavailable):
    pass


class DistantPalace:
    def __init__(self, settings: Callable[[], Settings], events: EventLog) -> None:
        self._settings, self._events = settings, events
        self.url, authority = settings().server_url.rstrip("/"), os.path.expanduser(settings().server_ca)
        try:
            trust = ssl.create_default_context(cafile=authority or None)
        except OSError as error:
            raise StillroomError(f"bad setting `server_ca`: {error.strerror or 'no certificate'}") from None
        # Not through a proxy that the environment names: it would be handed the key and the prompts.
        self._http = httpx.Client(
            transport=httpx.HTTPTransport(verify=trust, socket_options=_KEEP_ALIVE), trust_env=False
        )
        # Why the last call got no answer.
        self.trouble: str | None = None

    def call(
        self, operation: str, arguments: dict[str, Any], caller: DistantCaller, patience_s: float | None
    ) -> dict[str, Any]:
        return self._ask("POST", operation, quickjson.dumps(arguments), caller, patience_s)

    def key_is_read_only(self) -> bool:
        return bool(self._ask("GET", "access", None, NOBODY, READ_S).get("read_only"))

    def try_again(self) -> bool:
        """The chore that notices when the palace is back, so that no hook has to wait to find out."""
        if self.trouble:
            with suppress(StillroomError):
                self.call("status", {}, NOBODY, QUICK_S)
        return False

    def _ask(
        self, method: str, route: str, content: bytes | None, caller: DistantCaller, patience_s: float | None
    ) -> dict[str, Any]:
        headers = {"X-API-Key": self._settings().api_key, HEADER: json.dumps(caller.model_dump())}
        try:
            request = self._http.build_request(
                method,
                f"{self.url}/api/{route}",
                content=content,
                headers={**headers, "Content-Type": "application/json"},
                timeout=httpx.Timeout(patience_s, connect=min(_CONNECT_S, patience_s or _CONNECT_S)),
            )
            response = self._send(request)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise self._out_of_reach(f"cannot be reached ({describe(error)})") from None
        body = _object_in(response)
        if response.status_code == httpx.codes.UNAUTHORIZED:
            raise self._out_of_reach("refuses the `api_key`")
        if body is None or (not response.is_success and "error" not in body):
            raise self._out_of_reach(f"answers {response.status_code}, and not as Stillroom would")
        if response.status_code == httpx.codes.SERVICE_UNAVAILABLE:
            raise self._out_of_reach(f"is not working ({body['error']})")
        if response.status_code in _MISDIRECTED and route in _NEVER_REFUSED:
            raise self._out_of_reach(f"turns this `server_url` away ({body['error']})")
        self.trouble = None
        if not response.is_success:
            raise _ERRORS.get(response.status_code, StillroomError)(str(body["error"]))
        return body

    def _send(self, request: httpx.Request) -> httpx.Response:
        try:
            return self._http.send(request)
        except _DROPPED:
            # A server or proxy may close an idle connection just as we use it. Operations are idempotent.
            return self._http.send(request)

    def _out_of_reach(self, reason: str) -> OutOfReach:
        trouble = f"the server at {self.url} {reason}"
        if self.trouble is None:
            self._events.problem("server_unavailable", reason=trouble)
        self.trouble = trouble
        return OutOfReach(trouble)


def _object_in(response: httpx.Response) -> dict[str, Any] | None:
    try:
        body = response.json()
    except ValueError:
        return None
    return body if isinstance(body, dict) else None
