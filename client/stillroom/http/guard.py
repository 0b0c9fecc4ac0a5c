"""What every request passes first: Host, Origin, key and size, in that order."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stillroom.http.replies import Refused, failure
from stillroom.local.keys import Access, Keyring

_LOOPBACK = frozenset({"localhost", "127.0.0.1", "::1"})
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; object-src 'none'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Guard:
    """Leaves the key's `Access` in the request's state. It is None on a public path without a key."""

    def __init__(self, app: ASGIApp, keyring: Keyring, hosts: Sequence[str], largest_body: int) -> None:
        self._app, self._keyring, self._largest_body = app, keyring, largest_body
        self._named = {_host_name(host) or host.lower() for host in hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope, receive)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers["Cache-Control"] = "no-cache" if _is_static(scope["path"]) else "no-store"
            await send(message)

        try:
            self._check_source(request)
            request.state.access = self._access(request)
            body = await self._body(request) if request.state.access else b""
        except Refused as refusal:
            return await failure(refusal)(scope, receive, send_with_headers)
        except ClientDisconnect:
            return None
        return await self._app(scope, replaying(body, receive), send_with_headers)

    def _check_source(self, request: Request) -> None:
        host = request.headers.get("host", "").lower()
        # A page that rebinds its own name to this machine still sends that name.
        if _host_name(host) not in {*_LOOPBACK, *self._named, request.scope["server"][0]}:
            raise Refused(403, "the server does not answer to this Host; the `http_hosts` setting adds names")
        if (origin := request.headers.get("origin")) is not None:
            place = origin.lower().partition("://")[2]
            # A proxy may have replaced the Host, so a name of the owner's also counts, on its usual port.
            if place != host and place not in self._named - _LOOPBACK:
                raise Refused(403, "requests from the pages of another origin are refused")

    def _access(self, request: Request) -> Access | None:
        key, path = presented_key(request), request.scope["path"]
        if _is_static(path) or (path == "/health" and not key):
            return None
        if access := self._keyring.access(key):
            return access
        raise Refused(
            401, "the key is wrong or revoked" if key else "send a key as X-API-Key or a Bearer token"
        )

    async def _body(self, request: Request) -> bytes:
        too_large = Refused(413, f"the body is larger than the limit of {self._largest_body / 1e6:g} MB")
        if int(request.headers.get("content-length", 0)) > self._largest_body:
            raise too_large
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > self._largest_body:
                raise too_large
        return bytes(body)


def presented_key(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return request.headers.get("x-api-key") or (token.strip() if scheme.lower() == "bearer" else "")


def replaying(body: bytes, receive: Receive) -> Receive:
    """Offer a body that has been read to the next reader."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def again() -> Message:
        return unread.pop() if unread else await receive()

    return again


def _is_static(path: str) -> bool:
    return path == "/" or path.startswith("/viewer/")


def _host_name(host: str) -> str | None:
    try:
        return None if "@" in host else urlsplit(f"//{host}").hostname
    except ValueError:
        return None
