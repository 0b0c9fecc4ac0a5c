"""How far a derived pass has read, and under which rules."""

import sqlite3
from dataclasses import dataclass

from stillroom_palace.store.database import read_meta, write_meta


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
