"""How far a derived pass has read, and under which rules."""

import sqlite3
import time
from collections.abc import Iterator
from dataclasses import dataclass

from stillroom_palace.store.database import read_meta, write_meta
from stillroom_palace.store.drawers import last_number
from stillroom_palace.store.queries import record

_FETCHED = 64


@dataclass(frozen=True)
class Watermark:
    """The two keys in `meta`. A rebuild deletes the first, so that the pass starts again."""

    rules_key: str
    position_key: str

    def rules(self, db: sqlite3.Connection) -> str | None:
        return read_meta(db, self.rules_key)

    def adopt(self, db: sqlite3.Connection, rules: str) -> bool:
        """Go back to the start if the rules differ. Return whether the pass must then drop its work."""
        if self.rules(db) == rules:
            return False
        write_meta(db, self.rules_key, rules)
        self.move(db, 0)
        return True

    def position(self, db: sqlite3.Connection) -> int:
        return int(read_meta(db, self.position_key) or 0)

    def move(self, db: sqlite3.Connection, drawer: int) -> None:
        write_meta(db, self.position_key, str(drawer))

    def is_behind(self, db: sqlite3.Connection) -> bool:
        return self.position(db) < last_number(db)

    def take(self, db: sqlite3.Connection, most: int, newest: int | None = None) -> tuple[int, int] | None:
        """Move past the next slice of drawers, and return the numbers before it and at its end."""
        after = self.position(db)
        through = min(last_number(db) if newest is None else newest, after + most)
        if through <= after:
            return None
        self.move(db, through)
        return after, through

    def unread(
        self, db: sqlite3.Connection, most: int, deadline: float, *, spoken: bool = False
    ) -> Iterator[sqlite3.Row]:
        """Yield the next slice's heads until a time on the monotonic clock, and move past those yielded."""
        after, through = self.take(db, most) or (0, 0)
        # A few at a time, since the deadline may come long before the slice's end.
        for start in range(after, through, _FETCHED):
            for head in record.heads(db, start, min(start + _FETCHED, through), spoken=spoken).fetchall():
                yield head
                if time.monotonic() > deadline:
                    self.move(db, head["id"])
                    return
