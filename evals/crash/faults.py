"""The faults. Each returns whether it landed; one that found no target is dealt again and not counted."""

import os
import random
import re
import shutil
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from evals.crash.stage import Stage, within
from stillroom_events.wire import jobs, spool

Fault = Callable[[Stage, random.Random], bool]


def kill(name: str, stage: Stage, chance: random.Random) -> bool:
    if process := stage.process(name):
        process.kill()
    return process is not None


def freeze(name: str, stage: Stage, chance: random.Random) -> bool:
    """Nothing here thaws it: that is left to Stillroom."""
    if process := stage.process(name):
        process.suspend()
    return process is not None


def pause_worker(stage: Stage, chance: random.Random) -> bool:
    if process := stage.process("worker"):
        process.suspend()
        time.sleep(chance.uniform(0.2, 3))
        process.resume()
    return process is not None


def kill_during_flush(stage: Stage, chance: random.Random) -> bool:
    """Force a rebuild, and strike when Chroma starts to write its id map."""
    index = Path(stage.home.index)

    def flushed() -> bool:
        return any(index.glob("*/index_metadata.pickle"))

    if not flushed() or not stage.process("worker") or not damage_index(stage, chance):
        return False
    if not (within(10, lambda: not flushed()) and within(20, flushed, 0.001)):
        return False
    landed = kill("index", stage, chance) and not (index / "sealed").exists()
    if landed and chance.random() < 0.5:
        kill("worker", stage, chance)
    return landed


def damage_index(stage: Stage, chance: random.Random) -> bool:
    if not (files := sorted(path for path in Path(stage.home.index).glob("*/*") if path.stat().st_size)):
        return False
    path, way = chance.choice(files), chance.choice(["halve", "zero", "remove", "remove all"])
    if way == "halve":
        os.truncate(path, path.stat().st_size // 2)
    elif way == "zero":
        path.write_bytes(bytes(path.stat().st_size))
    elif way == "remove":
        path.unlink()
    else:
        shutil.rmtree(path.parent)
    return True


def damage_redis_file(stage: Stage, chance: random.Random) -> bool:
    """Garble the start of a command. Bytes destroyed inside a job would be beyond any repair."""
    files = sorted((stage.folder / "redis").rglob("*.aof"), key=lambda path: path.stat().st_size)
    starts = [found.end() for found in re.finditer(rb"\r\n(?=\*\d)", files[-1].read_bytes())] if files else []
    if not starts or not (process := stage.process("redis")):
        return False
    with files[-1].open("r+b") as file:
        file.seek(chance.choice(starts))
        file.write(b"\xff\x00")
    process.kill()
    return True


def damage_palace(stage: Stage, chance: random.Random) -> bool:
    """Destroy the header or a page that leads to others, and do as the session is told.

    The audit allows no loss, so pages that hold the only copy of a row are left to `evals.crash.pages`.
    """
    if not kill("worker", stage, chance):
        return False
    with closing(sqlite3.connect(stage.home.palace, timeout=30)) as db:
        roots = [page for (page,) in db.execute("SELECT rootpage FROM sqlite_master WHERE type = 'index'")]
        if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            return False
    with open(stage.home.palace, "r+b") as file:
        interior = [n for n in range(1, max(roots)) if os.pread(file.fileno(), 1, (n - 1) * 4096) == b"\x05"]
        file.seek((chance.choice(chance.choice([[1], roots, interior or roots])) - 1) * 4096)
        file.write(chance.choice([bytes(4096), chance.randbytes(4096)]))
    stage.command("doctor", "--fix")
    return True


def fill_disk(stage: Stage, chance: random.Random) -> bool:
    if not stage.process("worker"):
        return False
    with stage.disk_full():
        time.sleep(chance.uniform(0.5, 2))
    return True


def send_bad_job(stage: Stage, chance: random.Random) -> bool:
    queue, way = chance.choice(jobs.QUEUES), chance.randrange(3)
    if way == 0:
        spool.put(stage.home, queue, b"poison" + chance.randbytes(40))
    else:
        job = {"path": str(stage.root / "poison-missing.jsonl"), "source": "claude-code"}
        jobs.enqueue(
            stage.home, jobs.redis_address(stage.home, "auto", ""), queue, ["", "mine_file", "x"][way], job
        )
    return True


def send_crashing_job(stage: Stage, chance: random.Random) -> bool:
    (path := stage.root / "poison.jsonl").touch()
    job = {"path": str(path), "source": "claude-code"}
    jobs.enqueue(stage.home, jobs.redis_address(stage.home, "auto", ""), jobs.BULK, "mine_file", job)
    return True


def kill_worker(stage: Stage, chance: random.Random) -> bool:
    """Spare a worker that is still starting, or most kills would hit one that holds no work."""
    return bool(stage.command("dead-letters")) and kill("worker", stage, chance)


# Each fault, and how many of it are in 200. A short round takes the first ones, which are over quickly.
FAULTS: dict[str, tuple[Fault, int]] = {
    "kill Redis": (partial(kill, "redis"), 32),
    "damage the index": (damage_index, 18),
    "kill the worker": (kill_worker, 15),
    "send a bad job": (send_bad_job, 34),
    "fill the disk": (fill_disk, 22),
    "freeze Redis": (partial(freeze, "redis"), 20),
    "damage Redis's file": (damage_redis_file, 18),
    "kill Chroma": (partial(kill, "index"), 12),
    "freeze Chroma": (partial(freeze, "index"), 6),
    "pause the worker": (pause_worker, 14),
    "kill during a flush": (kill_during_flush, 3),
    "freeze the worker": (partial(freeze, "worker"), 3),
    "damage the palace": (damage_palace, 2),
    "send a crashing job": (send_crashing_job, 1),
}


def deal(count: int, chance: random.Random) -> list[str]:
    """Return one of each kind, then more in proportion, shuffled."""
    rest = [name for name, (_, share) in FAULTS.items() for _ in range(share - 1)]
    deck: list[str] = []
    while len(deck) < count:
        deck += [*FAULTS, *chance.sample(rest, len(rest))]
    return chance.sample(deck[:count], count)
