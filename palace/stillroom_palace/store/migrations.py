"""Bringing a palace to the newest format. `schema/N` holds the step to format N, and never changes once released."""

import sqlite3
from importlib.resources import files

from stillroom_events import PALACE_FORMAT


def upgrade(db: sqlite3.Connection, found: int) -> None:
    """Each step commits together with its number, so a kill or a fault leaves one format or the next."""
    # Format 1 added tables without a new number, so its step runs again. It makes only what is missing.
    for number in range(1 if found == 1 else found + 1, PALACE_FORMAT + 1):
        with db:
            db.executescript(f"BEGIN IMMEDIATE;\n{step(number)}\n;PRAGMA user_version = {number};")


def step(number: int) -> str:
    """Return the scripts of one step, in the order of the numbers that their names begin with."""
    folder = files("stillroom_palace.store").joinpath("schema", str(number))
    names = (script.name for script in folder.iterdir() if script.name.endswith(".sql"))
    ordered = sorted((int(name.partition("_")[0]), name) for name in names if name[0].isdigit())
    return "\n".join(folder.joinpath(name).read_text("utf-8") for _, name in ordered)
