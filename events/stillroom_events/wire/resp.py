"""Just enough of the Redis protocol to enqueue: importing the real client costs 20 Python starts."""

from __future__ import annotations

import _socket
import _thread
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Command = tuple[str | bytes, ...]


def transact(url: str, commands: list[Command], timeout: float) -> None:
    """Run commands that each answer with an integer as one transaction, or raise OSError in time."""
    deadline = time.monotonic() + timeout
    scheme, _, rest = url.partition("://")
    rest, _, query = rest.partition("?")
    options = {key: _unquote(value) for key, _, value in (pair.partition("=") for pair in query.split("&"))}
    credentials, _, address = ("", "", rest) if rest.startswith("/") else rest.rpartition("@")
    if scheme == "unix":
        database = options.get("db", "")
        connection = _connect(_socket.AF_UNIX, _unquote(address), deadline)
    else:
        address, _, database = address.partition("/")
        database = options.get("db", database)
        connection = _connect_tcp(address, deadline, options if scheme == "rediss" else None)

    greeting: list[Command] = []
    user, _, password = (_unquote(part) for part in credentials.partition(":"))
    if password := password or options.get("password", ""):
        greeting.append(("AUTH", user, password) if user else ("AUTH", password))
    if database not in ("", "0"):
        greeting.append(("SELECT", database))
    try:
        # A refused SELECT must stop the transaction, or the job would land in the wrong database.
        if greeting:
            _exchange(connection, greeting, len(greeting), deadline)
        _exchange(connection, [("MULTI",), *commands, ("EXEC",)], 2 * len(commands) + 2, deadline)
    finally:
        connection.close()


def _exchange(connection: Any, commands: list[Command], reply_lines: int, deadline: float) -> None:
    request = []
    for command in commands:
        request.append(b"*%d\r\n" % len(command))
        for word in command:
            raw = word if isinstance(word, bytes) else word.encode()
            request += [b"$%d\r\n" % len(raw), raw, b"\r\n"]
    connection.settimeout(_left(deadline))
    connection.sendall(b"".join(request))
    reply = b"\n"
    while reply.count(b"\r\n") < reply_lines:
        connection.settimeout(_left(deadline))
        received = connection.recv(4096)
        reply += received
        if not received or b"\n-" in reply or reply[1:2] != b"+":
            raise ConnectionError("Redis refused the command")


def _connect_tcp(address: str, deadline: float, tls: dict[str, str] | None) -> Any:
    host, _, port = address.rpartition(":") if ":" in address.rpartition("]")[2] else (address, "", "")
    host = host.strip("[]") or "localhost"
    problem = OSError(f"cannot resolve {host}")
    for family, _, _, _, target in _resolve(host, port or "6379", deadline):
        try:
            connection = _connect(family, target, deadline)
        except OSError as error:
            problem = error
        else:
            return connection if tls is None else _secure(connection, host, tls, deadline)
    raise problem


def _resolve(host: str, port: str, deadline: float) -> list[Any]:
    """Look a host up in a thread, because the resolver ignores timeouts."""
    found: list[Any] = []
    done = _thread.allocate_lock()
    done.acquire()

    def look_up() -> None:
        try:
            # As bytes, the name does not load the idna codec and with it `re`.
            found.extend(_socket.getaddrinfo(host.encode(), port, 0, _socket.SOCK_STREAM))
        except OSError:
            pass  # The caller reports the empty result.
        finally:
            done.release()

    _thread.start_new_thread(look_up, ())
    done.acquire(timeout=_left(deadline))
    return list(found)


def _connect(family: int, target: Any, deadline: float) -> Any:
    connection = _socket.socket(family, _socket.SOCK_STREAM)
    try:
        connection.settimeout(_left(deadline))
        connection.connect(target)
    except OSError:
        connection.close()
        raise
    return connection


def _secure(connection: Any, host: str, options: dict[str, str], deadline: float) -> Any:
    import socket
    import ssl

    plain = socket.socket(fileno=connection.detach())
    plain.settimeout(_left(deadline))
    context = ssl.create_default_context(cafile=options.get("ssl_ca_certs"))
    return context.wrap_socket(plain, server_hostname=host)


def _left(deadline: float) -> float:
    return max(deadline - time.monotonic(), 0.001)


def _unquote(text: str) -> str:
    if "%" not in text:
        return text
    from urllib.parse import unquote

    return unquote(text)
