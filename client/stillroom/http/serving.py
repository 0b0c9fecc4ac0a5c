"""`stillroom serve`: listening, and telling `stillroom ui` where."""

import json
import os
import signal
import socket
import ssl
from collections.abc import Callable
from ipaddress import ip_address

from stillroom.connection import SERVER_ADDRESS, SERVER_LOCK
from stillroom.local.keys import Keyring
from stillroom_events import settings
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, launch, write_atomically
from stillroom_events.home.locks import ProcessLock

PORT, LOOPBACK = 8085, "127.0.0.1"
_GRACE_S = 3
# Longer than common clients and proxies keep an idle connection: a request sent as we close it is lost.
_IDLE_CONNECTION_S = 120
_SHORTEST_SAFE_KEY = 16


class Site:
    """A palace's server, before it listens."""

    def __init__(self, home: Home) -> None:
        self._home = home
        try:
            self._settings = settings.for_server(home)
            self.keyring = Keyring(home, self._settings.api_key)
            self._lock = ProcessLock(home, SERVER_LOCK)
        except OSError as error:
            raise StillroomError(f"{error.filename or home.path}: {error.strerror}") from None

    def run(
        self,
        listener: socket.socket,
        host: str,
        announce: Callable[[str], None],
        tls_cert: str | None = None,
        tls_key: str | None = None,
    ) -> None:
        import uvicorn

        from stillroom.http.app import build_app

        config = uvicorn.Config(
            build_app(self._home, self._settings, self.keyring, host),
            ssl_certfile=tls_cert,
            ssl_keyfile=tls_key,
            # An access log would hold the queries of /search.
            access_log=False,
            log_level="error",
            server_header=False,
            proxy_headers=False,
            ws="none",
            timeout_keep_alive=_IDLE_CONNECTION_S,
            timeout_graceful_shutdown=_GRACE_S,
        )
        name = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
        place = f"[{name}]" if ":" in name else name
        url = f"{'https' if tls_cert else 'http'}://{place}:{listener.getsockname()[1]}"
        if (held := self._lock.acquire()) is not None:
            write_atomically(os.path.join(self._home.run, SERVER_ADDRESS), url.encode())
            self._lock.sign(held, os.getpid())
        launch.ensure_worker(self._home)
        # uvicorn raises the signal again once it has stopped. Python would then wait for each slow call.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        announce(url)
        uvicorn.Server(config).run([listener])


def serve(
    home: Home,
    *,
    as_json: bool,
    port: int = PORT,
    host: str = LOOPBACK,
    tls_cert: str | None = None,
    tls_key: str | None = None,
) -> None:
    _check_certificate(tls_cert, tls_key)
    site, listener = Site(home), listen(host, port)
    key_file, address = site.keyring.owner_file, listener.getsockname()[0]
    warnings = (
        [] if ip_address(address).is_loopback else exposures(site.keyring.owner_key, tls=bool(tls_cert))
    )

    def announce(url: str) -> None:
        key = f"in {key_file}" if key_file else "the `api_key` setting, or STILLROOM_API_KEY"
        lines = [f"Serving {url} on {address}. The key is {key}.", *(f"warning: {w}" for w in warnings)]
        summary = {"url": url, "key_file": key_file, "warnings": warnings}
        print(json.dumps(summary) if as_json else "\n".join(lines), flush=True)

    site.run(listener, host, announce, tls_cert, tls_key)


def exposures(key: str, *, tls: bool) -> list[str]:
    """Say what is risky about serving beyond loopback."""
    found = [] if tls else ["without --tls-cert, keys and memories cross the network in clear"]
    if len(key) < _SHORTEST_SAFE_KEY:
        found.append("the key is short enough to be guessed")
    return found


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise StillroomError("bad argument `port`: give a number from 0 to 65535")
    if not host.strip():
        raise StillroomError("bad argument `host`: give an address, or 0.0.0.0 for all of them")
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        listener = socket.create_server(address, family=family, backlog=1024)
    except (OSError, UnicodeError) as error:
        reason = str(getattr(error, "strerror", "it is no host name")).partition(" (while")[0]
        raise StillroomError(f"cannot listen on {host} port {port}: {reason}") from None
    # Or a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _check_certificate(certificate: str | None, key: str | None) -> None:
    if certificate is None:
        if key is not None:
            raise StillroomError("--tls-key needs --tls-cert")
        return
    try:
        # With a password given, OpenSSL does not prompt for one.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        mismatch = "they are not a PEM certificate and its unencrypted key"
        reason = mismatch if isinstance(error, ssl.SSLError) else error.strerror
        raise StillroomError(f"cannot use {certificate} and {key or 'the key in it'}: {reason}") from None
