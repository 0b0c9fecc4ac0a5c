"""Finding and dropping the stored vectors that cannot be used."""

import sqlite3

# The model's fingerprint is one of its vectors, in hexadecimal.
_MISSHAPEN = "length(vector) != (SELECT length(value) / 2 FROM meta WHERE key = 'embedding_probe')"


def count(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM vectors").fetchone()[0])


def lost(db: sqlite3.Connection) -> list[int]:
    """Return the drawers whose vector is gone or has the wrong length."""
    query = f"""
        SELECT drawer FROM embeddings
        WHERE vector IS NOT NULL AND vector NOT IN (SELECT id FROM vectors WHERE NOT coalesce({_MISSHAPEN}, 0))
    """
    return [drawer for (drawer,) in db.execute(query)]


def requeue_lost(db: sqlite3.Connection) -> list[int]:
    """Have those drawers wait for a vector again, and return them."""
    drawers = lost(db)
    db.executemany("UPDATE embeddings SET vector = NULL WHERE drawer = ?", zip(drawers))
    db.execute(f"DELETE FROM vectors WHERE {_MISSHAPEN}")
    return drawers
