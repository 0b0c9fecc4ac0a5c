"""How soon things arrive, and what a large server costs a machine."""

import sqlite3
import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from evals.crash.stage import within
from evals.recall import sets
from evals.recall.metrics import BUDGET
from evals.sharing import copies
from evals.sharing.team import Machine, Team
from evals.timing import against_python_start, cpu_seconds, idle_cost, seconds
from stillroom_events.home import Home

_DECISIONS, _HOOKS = 30, 15
_LARGE = "archive"
Figures = dict[str, Any]


def _joined(team: Team, name: str, project: str) -> Machine:
    machine = team.machine(name, project)
    machine.connect([project])
    machine.call("remember", text=f"The {name} has joined.")
    machine.call("drain")
    return machine


def _server_cpu(team: Team) -> dict[str, float]:
    """Return the seconds that the server has spent on each role's open connections."""
    spent: dict[str, float] = {}
    for role, pid in team.ask(
        "SELECT usename, pid FROM pg_stat_activity WHERE application_name = 'stillroom'"
    ):
        spent[role] = spent.get(role, 0) + sum(psutil.Process(pid).cpu_times()[:2])
    return spent


def live(team: Team) -> Figures:
    """Time from a prompt's hook on one machine until its decision is in another's briefing."""
    sender, receiver = (_joined(team, name, "shop") for name in ("sender", "receiver"))
    _joined(team, "bystander", "mill")
    before, delays = _server_cpu(team), []
    for number in range(_DECISIONS):
        decision, began = f"We decided to use carrier{number} for zone{number} deliveries.", time.monotonic()
        sender.hook("UserPromptSubmit", "deciding", prompt=decision)
        if not within(60, lambda: decision in receiver.call("wake-up")["text"]):  # noqa: B023 - called at once
            raise RuntimeError("a decision did not arrive")
        delays.append(time.monotonic() - began)
    spent = {role: now - before[role] for role, now in _server_cpu(team).items()}
    return {"median s": statistics.median(delays), "slowest s": max(delays)} | {
        f"server's CPU ms a record, for the {role}": 1000 * used / _DECISIONS for role, used in spent.items()
    }


def _footprint(machine: Machine) -> Figures:
    pid = machine.call("drain")["worker"]["pid"]
    hook = partial(machine.hook, "UserPromptSubmit", "asking", prompt="Which carrier serves the north?")
    timing = against_python_start({"hook": hook}, _HOOKS, lambda: machine.call("drain"))["hook"]
    return {"MB": idle_cost(pid, 0.1).rss_mb, "prompt hook, starts": timing.ratio}


def large(team: Team, data: Path, palace: Path, drawers: int, in_all: int) -> Iterator[tuple[str, Figures]]:
    """`palace` is a home with real sessions and their vectors. The server gets copies of them."""
    small, source = _joined(team, "small", "shop"), team.machine("source", _LARGE)
    yield "a machine, with an empty server", _footprint(small)
    with (
        closing(sqlite3.connect(Home(palace).palace)) as real,
        closing(sqlite3.connect(Home(source.home).palace)) as db,
    ):
        real.backup(db)
        with db:
            db.execute("UPDATE entries SET wing = ?", (_LARGE,))
            # Embedding the requests for habits would take minutes, and they are not shared.
            db.execute("UPDATE requests SET vector = x'' WHERE vector IS NULL")
    source.connect([_LARGE])
    took = seconds(lambda: source.call("drain"))
    pushed = {"drawers": source.call("status")["drawers"], "s": took}
    yield "pushing", pushed | {"server's CPU s": _server_cpu(team)["source"]}
    source.call("stop")
    yield "on the server", (sizes := copies.multiply(team, _LARGE, drawers, in_all))
    yield "a machine, with those on the server", _footprint(small)
    questions = sets.coding(data, None, None).questions
    yield "searching all wings from it", _searches(small, [question.query for question in questions])
    yield "joining", _join(team, sizes["in the wing"])


def _searches(machine: Machine, queries: list[str]) -> Figures:
    def search(query: str) -> None:
        found = machine.call("search", query=query, all=True)
        if not any(hit["wing"].startswith(_LARGE) for hit in found["results"]):
            raise RuntimeError(f"a search did not reach the server: {found['warnings']}")

    search(queries[0])
    took = [1000 * seconds(partial(search, query)) for query in queries]
    return {"median ms": statistics.median(took), "p95 ms": float(np.percentile(took, 95))}


def _join(team: Team, drawers: int) -> Figures:
    (joiner := team.machine("joiner", _LARGE)).connect([_LARGE])
    began = time.monotonic()
    if not within(3600, lambda: joiner.call("status")["drawers"] >= drawers, 0.5):
        raise RuntimeError("the wing did not arrive")
    if not joiner.call("search", query="failing tests", wing=_LARGE)["results"]:
        raise RuntimeError("the wing cannot be searched")
    took, pid = time.monotonic() - began, joiner.call("status")["worker"]["pid"]
    cpu = cpu_seconds(pid)
    ((waiting,),) = joiner.select("SELECT count(*) FROM embeddings WHERE vector IS NULL")
    # The model gives about 30 vectors a second, so it cannot have made these in the time.
    ((vectors,),) = joiner.select("SELECT count(*) FROM embeddings WHERE vector IS NOT NULL")
    return {"searchable s": took, "CPU s": cpu, "drawers with a vector": vectors, "waiting for one": waiting}


def recall(team: Team, data: Path) -> Figures:
    """Ask the coding questions of all wings, on a machine that holds them and on one that holds none."""
    corpus, holder = sets.coding(data, None, None), team.machine("holder")
    holder.connect(["*"])
    holder.call("mine", paths=[str(corpus.folders[None])])
    holder.call("drain")
    questions = [question for question in corpus.questions if question.answerable]

    def grounded(machine: Machine) -> float:
        answers = (
            machine.call("search", query=q.query, all=True, max_chars=BUDGET)["results"] for q in questions
        )
        return statistics.fmean(
            any(text in hit["text"] for hit in hits for text in question.evidence)
            for question, hits in zip(questions, answers, strict=True)
        )

    far = _joined(team, "asker", "mill")
    return {
        "questions": len(questions),
        "grounded here": grounded(holder),
        "through the server": grounded(far),
    }
