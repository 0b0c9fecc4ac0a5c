"""One campaign, and the audit that follows it."""

import random
import re
import sqlite3
import time
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import psutil

from evals.crash.faults import FAULTS, deal
from evals.crash.load import SESSIONS, Ledger, Load
from evals.crash.stage import Stage, within
from stillroom_events import deadlines
from stillroom_events.log.reader import EventReader

_NO_TARGET_S = 120.0
_RECOVERY_S = 180
# Faults are paced by work done, so a fast machine does not get through them with little at stake.
ITEMS_BETWEEN_FAULTS = 4


def run(root: Path, faults: int, seed: int, *, mount: bool = True) -> dict[str, Any]:
    """Return the figures. `problems` is empty if every guarantee held."""
    stage = Stage(root.resolve())
    with stage.running(mount=mount), ThreadPoolExecutor(SESSIONS + 2) as pool:
        load, started = Load(stage, seed), time.monotonic()
        users = [pool.submit(load.session, number) for number in range(SESSIONS)]
        users += [pool.submit(load.imports), pool.submit(load.searches)]
        try:
            landed = _strike(stage, load.ledger, faults, random.Random(seed))
        finally:
            load.stopping.set()
        for user in users:
            user.result()
        problems = _audit(stage, load.ledger)
        problems["faults without a target"] = faults - landed.total()
        seconds = sorted(load.ledger.hook_seconds)
        events = EventReader(stage.home, "worker", None, None).pick(100_000, newest=True)
        return {
            "seed": seed,
            "seconds": round(time.monotonic() - started),
            "full disk": "tmpfs" if stage.mounted else "file size limit",
            "faults": dict(landed.most_common()),
            "items owed": len(load.ledger.owed),
            "hooks": len(seconds),
            "hook seconds": {
                name: round(seconds[int(share * (len(seconds) - 1))], 2)
                for name, share in (("median", 0.5), ("p99", 0.99), ("slowest", 1))
            },
            "hooks that reported a full disk": len(load.ledger.hooks_refused),
            "commands that reported an error": len(load.ledger.commands_refused),
            "searches": dict(Counter(load.ledger.searches)),
            "worker events": dict(Counter(event["event"] for event in events)),
            "problems": {name: found for name, found in problems.items() if found},
        }


def _strike(stage: Stage, ledger: Ledger, faults: int, chance: random.Random) -> Counter[str]:
    deck, landed, last = deque(deal(faults, chance)), Counter[str](), time.monotonic()
    owed_by_next = ITEMS_BETWEEN_FAULTS
    while deck and time.monotonic() - last < _NO_TARGET_S:
        if len(ledger.owed) < owed_by_next:
            time.sleep(0.05)
            continue
        name, hit = deck.popleft(), False
        # The target can go away at any moment, by an earlier fault or by its repair.
        with suppress(psutil.Error, OSError):
            hit = FAULTS[name][0](stage, chance)
        if hit:
            landed[name] += 1
            last, owed_by_next = time.monotonic(), len(ledger.owed) + ITEMS_BETWEEN_FAULTS
        else:
            # Soon, so that every kind stays spread over the whole campaign.
            deck.insert(3, name)
        time.sleep(chance.uniform(0.1, 0.4) if hit else 0.05)
    return landed


def _audit(stage: Stage, ledger: Ledger) -> dict[str, Any]:
    """Only wait and look: nothing is retried, restarted or repaired from here."""

    def recovered() -> bool:
        state = stage.command("drain", "--timeout", str(_RECOVERY_S))
        if not state or state["vectors_pending"] or state["queue"]["backend"] != "redis":
            return False
        expected = ("dead-letters", "was replaced")
        healthy = all(any(words in warning for words in expected) for warning in state["warnings"])
        return healthy and stage.process("index") is not None

    def stored() -> Counter[str]:
        return Counter(
            mark for (text,) in rows("SELECT text FROM drawers") for mark in re.findall(r"mark\d+x\d+", text)
        )

    def rows(query: str) -> list[Any]:
        with closing(sqlite3.connect(stage.home.palace, timeout=30)) as db:
            return db.execute(query).fetchall()

    healed = within(_RECOVERY_S, recovered, 1)
    marks = stored()
    letters = (stage.folder / "spool" / "dead").glob("*.json")
    return {
        "not recovered": None if healed else stage.command("status") or "no status",
        "lost": [mark for mark in ledger.owed if not marks[mark]],
        "doubled": [mark for mark, copies in marks.items() if copies > 1],
        "hooks failed": ledger.hooks_failed,
        "hooks late": [seconds for seconds in ledger.hook_seconds if seconds > deadlines.HOOK_S],
        "wrong searches": ledger.searches.count("wrong"),
        "sound jobs given up": [text for path in letters if "poison" not in (text := path.read_text())],
        "store damaged": [row for row in rows("PRAGMA integrity_check") if row != ("ok",)],
    }
