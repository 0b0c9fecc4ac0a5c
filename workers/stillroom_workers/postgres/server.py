"""The statements that read and write the server's tables."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import psycopg
from pgvector import Vector

from stillroom_palace.index.embedding import Packed
from stillroom_palace.model import terms
from stillroom_palace.sharing.items import Item, Position
from stillroom_palace.sharing.joining import ServerWing
from stillroom_workers.postgres.connection import Connection

CHANNEL = "stillroom"
_PAGE = 500
_ITEM = "key, body, nullif(author, session_user::text), erasures, graves"
_ABOUT = """
    SELECT id::text, session_user::text, has_table_privilege('stillroom.items', 'INSERT')
        AND current_setting('transaction_read_only') = 'off'
    FROM stillroom.server
"""
# By the clock where that is higher, so that a server restored from a backup never gives a number twice.
_NEXT_VERSION = """
    WITH pushed AS (
        UPDATE stillroom.wings
        SET version = greatest(version + 1, (extract(epoch FROM clock_timestamp()) * 1e6)::bigint)
        WHERE wing = %s RETURNING wing, version
    ) INSERT INTO stillroom.pushes SELECT * FROM pushed RETURNING version
"""
_PUT_ITEM = """
    INSERT INTO stillroom.items
    VALUES (%s, %s, %s, %s, coalesce(%s, session_user::text), %s, %s, %s, %s, %s, %s, %s, %s, %s)
    ON CONFLICT (wing, key) DO UPDATE SET version = excluded.version, erasures = excluded.erasures,
        graves = excluded.graves, body = excluded.body, thread = excluded.thread, said_at = excluded.said_at,
        line = excluded.line, step = excluded.step, call_id = excluded.call_id, drawer_ids = excluded.drawer_ids,
        author = CASE WHEN items.body IS NULL THEN excluded.author ELSE items.author END
"""
_DROP_PASSAGES = "DELETE FROM stillroom.passages WHERE wing = %s AND key = %s AND digest != ALL(%s::bytea[])"
_PUT_PASSAGE = """
    INSERT INTO stillroom.passages VALUES (%s, %s, %s, array_to_tsvector(%s::text[]), %s, %b, %s, %s)
    ON CONFLICT (wing, key, digest) DO UPDATE SET model = excluded.model, embedding = excluded.embedding,
        positions = excluded.positions, signs = excluded.signs
    WHERE passages.embedding IS NULL AND excluded.embedding IS NOT NULL
"""
_ADD_REMOTES = """
    UPDATE stillroom.wings SET remotes = ARRAY(SELECT DISTINCT unnest(remotes || %s::text[]) ORDER BY 1) WHERE wing = %s
"""
# Of an item that both wings have, the one that was erased more often stays.
_MERGE = (
    """DELETE FROM stillroom.items a USING stillroom.items b WHERE a.key = b.key
       AND ((a.wing, b.wing) = (%(wing)s, %(into)s) AND a.erasures <= b.erasures
         OR (a.wing, b.wing) = (%(into)s, %(wing)s) AND a.erasures < b.erasures)""",
    "UPDATE stillroom.items SET wing = %(into)s, version = %(version)s WHERE wing = %(wing)s",
    "UPDATE stillroom.wings SET merged_into = %(into)s WHERE wing = %(wing)s",
    "UPDATE stillroom.wings SET merged_into = NULL WHERE wing = %(into)s",
)


class Server:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.id, self.role, self.may_write = connection.execute(_ABOUT).fetchall()[0]

    def answers(self) -> bool:
        try:
            self.connection.execute("")
        except psycopg.OperationalError:
            self.connection.close()
        return not self.connection.closed

    def listing(self) -> dict[str, ServerWing]:
        query = """
            SELECT wing, version, remotes, merged_into, extract(epoch FROM now() - created_at)::float8
            FROM stillroom.wings
        """
        return {row[0]: ServerWing(*row) for row in self.connection.execute(query)}

    def may_use(self, wing: str) -> bool:
        query = "SELECT ARRAY[%s::text, '*'] && stillroom.granted()"
        return bool(self.connection.execute(query, (wing,)).fetchall()[0][0])

    def open_wing(self, wing: str, remotes: list[str]) -> None:
        with self.connection.transaction():
            self.connection.execute("INSERT INTO stillroom.wings VALUES (%s) ON CONFLICT DO NOTHING", (wing,))
            self.connection.execute(_ADD_REMOTES, (remotes, wing))
            self.announce()

    def announce(self) -> None:
        """Any role may listen, so it does not say which wing changed."""
        self.connection.execute(f"NOTIFY {CHANNEL}")

    @contextmanager
    def snapshot(self, wing: str) -> Iterator[int | None]:
        """Read one state of a wing. Yields its version, or None if it has been merged away."""
        with self.connection.transaction():
            self.connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield self._version(wing, "")

    @contextmanager
    def locked(self, wing: str) -> Iterator[int | None]:
        """Like `snapshot`, and nobody else can push until this ends."""
        with self.connection.transaction():
            yield self._version(wing, "FOR UPDATE")

    def _version(self, wing: str, lock: str) -> int | None:
        query = f"SELECT version FROM stillroom.wings WHERE wing = %s AND merged_into IS NULL {lock}"
        row = self.connection.execute(query, (wing,)).fetchone()
        return int(row[0]) if row else None

    def has_had(self, wing: str, version: int) -> bool:
        query = "SELECT 1 FROM stillroom.pushes WHERE wing = %s AND version = %s"
        return not version or self.connection.execute(query, (wing, version)).fetchone() is not None

    def count_after(self, wing: str, version: int) -> int:
        query = "SELECT count(*) FROM stillroom.items WHERE wing = %s AND is_entry IN (true, false) AND version > %s"
        return int(self.connection.execute(query, (wing, version)).fetchall()[0][0])

    def entries_after(self, wing: str, version: int, model: str) -> Iterator[tuple[int, list[Item]]]:
        """Yield pages, each with the version through which all entries have then been yielded."""
        query = f"""
            SELECT version, {_ITEM} FROM stillroom.items WHERE wing = %s AND is_entry AND (version, key) > (%s, %s)
            ORDER BY version, key LIMIT {_PAGE}
        """
        place = (version + 1, "")
        while rows := self.connection.execute(query, (wing, *place)).fetchall():
            place = rows[-1][:2]
            yield place[0] - 1, self._with_vectors(wing, [Item(*row[1:]) for row in rows], model)

    def entries(self, places: Collection[tuple[str, str]], model: str) -> dict[str, list[Item]]:
        """Return the entries with these wings and keys, by wing and in the order in which they were said."""
        query = f"""
            SELECT {_ITEM} FROM stillroom.items WHERE wing = %s AND key = ANY(%s) AND body IS NOT NULL
            ORDER BY said_at, line, key
        """
        found = {}
        for wing in sorted({wing for wing, _ in places}):
            rows = self.connection.execute(query, (wing, [key for own, key in places if own == wing]))
            found[wing] = self._with_vectors(wing, [Item(*row) for row in rows], model)
        return found

    def _with_vectors(self, wing: str, items: list[Item], model: str) -> list[Item]:
        by_key = {item.key: item for item in items}
        query = """
            SELECT key, digest, embedding, positions, signs FROM stillroom.passages
            WHERE wing = %s AND key = ANY(%s) AND model = %s
        """
        found = self.connection.execute(query, (wing, list(by_key), model), binary=True, prepare=False)
        for key, digest, vector, positions, signs in found:
            numbers = vector.to_numpy() if isinstance(vector, Vector) else vector
            by_key[key].vectors[digest] = Packed(numbers.astype(np.float32).tobytes(), positions, signs)
        return items

    def rows_after(self, wing: str, version: int) -> list[Item]:
        query = f"""
            SELECT {_ITEM} FROM stillroom.items WHERE wing = %s AND NOT is_entry AND version > %s
            ORDER BY body IS NOT NULL, version, key
        """
        return [Item(*row) for row in self.connection.execute(query, (wing, version))]

    def push(self, wing: str, entries: Sequence[Item], rows: Sequence[Item], model: str) -> int:
        """Write to a wing that is locked, and return its new version."""
        version = self._next_version(wing)
        items = [
            (wing, item.key, is_entry, version, item.author, item.erasures, item.graves, item.body)
            + (item.position() if is_entry else Position())
            for is_entry, group in ((True, entries), (False, rows))
            for item in group
        ]
        texts = {item.key: dict(item.passages()) for item in entries}
        passages = [
            (wing, item.key, digest, _terms(text), *_vector(item.vectors.get(digest), model))
            for item in entries
            for digest, text in texts[item.key].items()
        ]
        with self.connection.cursor() as cursor:
            cursor.executemany(_PUT_ITEM, items)
            cursor.executemany(_DROP_PASSAGES, [(wing, key, list(own)) for key, own in texts.items()])
            cursor.executemany(_PUT_PASSAGE, passages)
        return version

    def merge(self, wing: str, into: str, remotes: Collection[str]) -> bool:
        """Return False if another merge got there first."""
        with self.connection.transaction():
            self.open_wing(into, [])
            query = "SELECT wing, merged_into FROM stillroom.wings WHERE wing IN (%s, %s) ORDER BY wing FOR UPDATE"
            merged: dict[str, str | None] = dict(self.connection.execute(query, (wing, into)).fetchall())
            if merged[wing] or merged[into] not in (None, wing):
                return False
            values = {"wing": wing, "into": into, "version": self._next_version(into)}
            for statement in _MERGE:
                self.connection.execute(statement, values)
            self.connection.execute(_ADD_REMOTES, (list(remotes), into))
        return True

    def _next_version(self, wing: str) -> int:
        self.announce()
        return int(self.connection.execute(_NEXT_VERSION, (wing,)).fetchall()[0][0])


def _terms(text: str) -> list[str]:
    return list({term for token in terms.tokens(text) for term in terms.expand(token) if term})


def _vector(packed: Packed | None, model: str) -> tuple[object, ...]:
    if packed is None:
        return None, None, None, None
    return model, Vector(np.frombuffer(packed.vector, np.float32)), packed.positions, packed.signs
