"""Bringing a palace to the newest format. `schema/N` holds the step to format N, and never changes once released."""

import sqlite3
from importlib.resources import files

from stillroom_events import PALACE_FORMAT


def upgrade(db: sqlite3.Connection, found: int) -> None:
    """Each step commits together with its number, so a kill leaves one format or the next."""
    # Format 1 added tables without a new number, so its step runs again. It makes only what is missing.
    for number in range(1 if found == 1 else found + 1, PALACE_FORMAT + 1):
        db.executescript(f"BEGIN IMMEDIATE; {_step(number)}; PRAGMA user_version = {number}; COMMIT;")


def _step(number: int) -> str:
    scripts = files("stillroom_palace.store").joinpath("schema", str(number)).iterdir()
    return "\n".join(script.read_text("utf-8") for script in sorted(scripts, key=lambda script: script.name))
