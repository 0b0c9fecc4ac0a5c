"""Reaching the server, bringing its tables up to date, and saying what went wrong without the password."""

from importlib.resources import files
from typing import Any

import psycopg
from pgvector.psycopg import register_vector
from psycopg.conninfo import conninfo_to_dict

from stillroom_events.errors import StillroomError
from stillroom_palace.sharing.items import Item

Connection = psycopg.Connection[tuple[Any, ...]]
VERSION = 2
_MIGRATION_LOCK = 0x5717_1200
# A connection that was cut without a word must not keep a push, or a wing's lock, waiting for long.
_DEFAULTS = {
    "application_name": "stillroom",
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 3,
    "keepalives_count": 3,
    "tcp_user_timeout": 20_000,
}
_SESSION = """
    SET idle_in_transaction_session_timeout = '30s'; SET lock_timeout = '40s'; SET jit = off;
    SET client_encoding = 'UTF8'; SET default_transaction_isolation = 'read committed'
"""
_PLACE = """
    UPDATE stillroom.items SET (thread, said_at, line, step, call_id, drawer_ids) = (%s, %s, %s, %s, %s, %s)
    WHERE wing = %s AND key = %s
"""
_UNREADABLE = "bad setting `postgres_url`: it cannot be read; write special characters of a password as %XX"


def _parameters(url: str) -> dict[str, Any]:
    try:
        given = conninfo_to_dict(url)
    except (psycopg.Error, ValueError):
        raise StillroomError(_UNREADABLE) from None
    # A bare `@` or `/` in a password puts the rest of it where errors would quote it.
    is_misread = any("@" in str(given.get(part, "")) for part in ("host", "port", "dbname"))
    if is_misread or not str(given.get("port", "0")).replace(",", "0").isdigit():
        raise StillroomError(_UNREADABLE)
    return {**_DEFAULTS, **given}


def trouble(url: str, error: psycopg.Error) -> str:
    """Only the first line, as the others may quote a row."""
    line = " ".join((error.diag.message_primary or str(error)).partition("\n")[0].split())
    password = _parameters(url).get("password")
    return (line.replace(password, "***") if password else line)[:300]


def connect(url: str) -> Connection:
    connection = psycopg.connect(autocommit=True, **_parameters(url))
    try:
        connection.execute(_SESSION)
        if _version(connection) != VERSION:
            _migrate(connection)
        register_vector(connection)
    except BaseException:
        connection.close()
        raise
    return connection


def _version(connection: Connection) -> int:
    made = "SELECT 1 FROM pg_tables WHERE schemaname = 'stillroom' AND tablename = 'server'"
    if not connection.execute(made).fetchone():
        return 0
    return int(connection.execute("SELECT version FROM stillroom.server").fetchall()[0][0])


def _migrate(connection: Connection) -> None:
    """All steps commit together, and of several workers that start at once only the first finds any to take."""
    with connection.transaction():
        connection.execute("SELECT pg_advisory_xact_lock(%s)", (_MIGRATION_LOCK,))
        if (found := _version(connection)) > VERSION:
            raise StillroomError(
                f"its tables have version {found}, and this Stillroom knows {VERSION}; upgrade it"
            )
        for number in range(found + 1, VERSION + 1):
            connection.execute(files(__package__).joinpath("schema", f"{number}.sql").read_bytes())
            connection.execute("UPDATE stillroom.server SET version = %s", (number,))
        if found < 2:
            _place_entries(connection)


def _place_entries(connection: Connection) -> None:
    """SQL cannot work out a drawer's id."""
    with connection.cursor("entries") as entries, connection.cursor() as cursor:
        entries.execute("SELECT wing, key, body FROM stillroom.items WHERE is_entry AND body IS NOT NULL")
        while rows := entries.fetchmany(2000):
            cursor.executemany(_PLACE, [(*Item(key, body).position(), wing, key) for wing, key, body in rows])
