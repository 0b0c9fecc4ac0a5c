"""`python -m evals.crash.pages PALACE`: zero one page of a copy at a time, and count what recovery loses.

There is no snapshot and no transcript. SQLite's `dbstat` says whose each page is, and how many rows it holds.
"""

import argparse
import json
import random
import shutil
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from stillroom_events.home import Home
from stillroom_palace.transfer.recovery.recover import recover

_KEPT = (
    "drawers",
    "entries",
    "copies",
    "own_copies",
    "cursors",
    "vectors",
    "projects",
    "tombstones",
    "diaries",
)


def _rows(path: str) -> dict[str, set[int]]:
    with closing(sqlite3.connect(path)) as db:
        return {table: set(map(hash, db.execute(f"SELECT * FROM {table}"))) for table in _KEPT}


def run(palace: Path, trials: int, seed: int) -> dict[str, object]:
    chance, struck, lost, beyond = random.Random(seed), Counter[str](), Counter[str](), list[str]()
    with tempfile.TemporaryDirectory() as scratch:
        sound = f"{scratch}/sound"
        with closing(sqlite3.connect(f"{palace.resolve().as_uri()}?mode=ro", uri=True)) as db:
            db.execute("VACUUM INTO ?", (sound,))
        with closing(sqlite3.connect(sound)) as db:
            db.executescript(
                "UPDATE entries SET source_file = NULL; UPDATE cursors SET path = 'gone' || path; VACUUM"
            )
            kinds: dict[tuple[str, str], list[tuple[int, int]]] = {}
            for name, kind, page, cells in db.execute("SELECT name, pagetype, pageno, ncell FROM dbstat"):
                owner = name if name in (*_KEPT, "sqlite_master", "sqlite_schema") else "other"
                kinds.setdefault((owner, kind), []).append((page, 1 if kind == "overflow" else cells))
        before = _rows(sound)
        for trial in range(trials):
            owner, kind = sorted(kinds)[trial % len(kinds)]
            page, cells = chance.choice(kinds[owner, kind])
            home = Home(f"{scratch}/home")
            home.folder()
            shutil.copy(sound, home.palace)
            with open(home.palace, "r+b") as file:
                file.seek((page - 1) * 4096)
                file.write(bytes(4096))
            recover(home)
            gone = {table: len(before[table] - rows) for table, rows in _rows(home.palace).items()}
            # An entry goes with the last of its text, and takes its hashes along so that it can be mined again.
            may_lose = {owner, "entries", "copies", "own_copies"} if owner == "drawers" else {owner}
            if any(count > (cells if table in may_lose else 0) for table, count in gone.items()):
                beyond.append(f"{kind} page {page} of {owner}: {gone}")
            struck[kind] += 1
            lost["drawers"] += gone["drawers"]
            shutil.rmtree(home.path)
    return {"pages": struck, "lost": lost, "lost beyond the page": beyond}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("palace", type=Path)
    parser.add_argument("--trials", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    print(json.dumps(run(given.palace, given.trials, given.seed), indent=2))
