"""How soon things arrive, and what a large server costs a machine."""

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
from evals.scale import palaces
from evals.sharing.team import Machine, Team
from evals.timing import against_python_start, cpu_seconds, idle_cost, seconds
from stillroom_events.home import Home
from stillroom_palace.knowledge.lessons import requests
from stillroom_palace.palace import Palace

_DECISIONS, _SEARCHES, _HOOKS = 30, 60, 15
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


def large(team: Team, data: Path, drawers: int) -> Iterator[tuple[str, Figures]]:
    small, source = _joined(team, "small", "shop"), team.machine("source", _LARGE)
    yield "a machine, with an empty server", _footprint(small)
    palaces.write_transcripts(data, folder := team.root / "transcripts", drawers)
    (source.home / "config.toml").write_text('embed_roles = ["note"]')
    drawers = source.call("mine", paths=[str(folder)], wing=_LARGE)["drawers_added"]
    source.call("stop")
    palaces.give_vectors(source.home)
    # Embedding the requests for habits would take minutes, and they are not shared.
    with closing(Palace(Home(source.home))) as palace:
        while requests.read_new(palace):
            pass
        with palace.database.writing() as db:
            db.execute("UPDATE requests SET vector = x''")
    source.connect([_LARGE])
    took = seconds(lambda: source.call("drain"))
    yield "pushing", {"drawers": drawers, "s": took, "server's CPU s": _server_cpu(team)["source"]}
    source.call("stop")
    yield "a machine, with those of another wing on the server", _footprint(small)
    yield "searching all wings from it", _searches(small, palaces.queries(data)[-_SEARCHES:])
    yield "joining", _join(team, source, drawers)


def _searches(machine: Machine, queries: list[str]) -> Figures:
    def search(query: str) -> None:
        found = machine.call("search", query=query, all=True)
        if not any(hit["wing"] == _LARGE for hit in found["results"]):
            raise RuntimeError(f"a search did not reach the server: {found['warnings']}")

    search(queries[0])
    took = [1000 * seconds(partial(search, query)) for query in queries]
    return {"median ms": statistics.median(took), "p95 ms": float(np.percentile(took, 95))}


def _join(team: Team, source: Machine, drawers: int) -> Figures:
    (joiner := team.machine("joiner", _LARGE)).connect([_LARGE])
    began = time.monotonic()
    if not within(3600, lambda: joiner.call("status")["drawers"] == drawers, 0.5):
        raise RuntimeError("the wing did not arrive")
    if not joiner.call("search", query="travel plans", wing=_LARGE)["results"]:
        raise RuntimeError("the wing cannot be searched")
    took, pid = time.monotonic() - began, joiner.call("status")["worker"]["pid"]
    cpu = cpu_seconds(pid)
    joiner.call("drain")
    # Most of the source's vectors are perturbed, so the model would not give them again.
    own, sent = (set(machine.select("SELECT digest, vector FROM vectors")) for machine in (joiner, source))
    return {"searchable s": took, "CPU s": cpu, "vectors": len(own), "embedded again": len(own - sent)}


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
