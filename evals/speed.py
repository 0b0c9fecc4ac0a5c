"""How fast and how light Stillroom is: `python -m evals.speed [--transcripts DIR]`.

Latencies are whole processes, as the host and the user meet them, in ratios to `python -c pass`.
The exit status is 1 if a target is missed.
"""

import argparse
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

from evals import hook_payloads
from evals.environment import use_defaults
from evals.timing import Timing, against_python_start, idle_cost, seconds
from stillroom import Client
from stillroom.hosts import installed_command
from stillroom_events import deadlines
from stillroom_events.hosts import HOSTS
from stillroom_events.wire import fence
from stillroom_palace.index import idleness

GENERATED_BYTES = 4_000_000
# As `sitecustomize`, this shortens the time after which the worker releases its memory.
SHORT_IDLE = """
import sys
if "stillroom_workers" in sys.orig_argv:
    from stillroom_palace.index import idleness
    idleness.IDLE_S = {seconds}
"""
QUERY = "why did the test fail after the timeout was changed"
TOPICS = (
    ("We decided to measure the speed of hooks in Python starts.", "how do we measure the speed of hooks?"),
    ("Refunds go back to the original payment card.", "which card do refunds go back to?"),
    ("Thumbnails expire from the cache after one day.", "when do thumbnails expire from the cache?"),
    ("The staging database is called heron.", "what is the staging database called?"),
    ("Invoices are numbered by year and sequence.", "how are invoices numbered?"),
    ("Parcels are shipped from the harbour warehouse.", "which warehouse are parcels shipped from?"),
)


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    target: float
    detail: str
    higher_is_better: bool = False

    @property
    def met(self) -> bool:
        return self.value >= self.target if self.higher_is_better else self.value <= self.target

    def __str__(self) -> str:
        target = f"{'>=' if self.higher_is_better else '<='} {self.target:g}"
        verdict = "met" if self.met else "MISSED"
        return f"{self.name:<28}{self.value:8.2f} {self.unit:<15}{target:<8}{verdict:<8}{self.detail}"


class Bench:
    """A throwaway home and project, reached through the installed commands."""

    def __init__(self, folder: Path, backend: str) -> None:
        self.backend = backend
        self.project = folder / "project"
        self.project.mkdir()
        self.client = Client(home=folder / "home")
        self.env = {**os.environ, "STILLROOM_HOME": str(folder / "home")}
        self.env["CLAUDE_PROJECT_DIR"] = str(self.project)
        self.env["STILLROOM_QUEUE"] = "spool" if backend == "spool" else "auto"
        self._commands = {name: installed_command(name) for name in ("stillroom", "stillroom-hook")}

    def stillroom(self, *arguments: str) -> Any:
        return json.loads(self._run("stillroom", *arguments, "--json"))

    def restart_worker(self, idle_s: float) -> None:
        """Only the worker gets the folder on its path, so that it slows no measured command."""
        (site := self.project.parent / "site").mkdir(exist_ok=True)
        (site / "sitecustomize.py").write_text(SHORT_IDLE.format(seconds=idle_s), "utf-8")
        self.stillroom("stop")
        with mock.patch.dict(self.env, PYTHONPATH=str(site)):
            self.stillroom("status")

    def capture(self, host: str) -> None:
        self.hook(host, *hook_payloads.command(host, self.project))

    def brief(self) -> None:
        session = hook_payloads.session("claude-code", self.project, str(uuid.uuid4()))
        printed = self.hook("claude-code", "SessionStart", {**session, "source": "startup"})
        _expect(fence.OPENING in printed, "the hook printed no briefing")

    def prompt(self, host: str) -> None:
        _, question = TOPICS[list(HOSTS).index(host) % len(TOPICS)]
        printed = self.hook(host, *hook_payloads.prompt(host, self.project, question))
        _expect(fence.OPENING in printed, f"the hook of {host} printed no reminder")

    def list_tools(self) -> float:
        """Return the seconds from starting the MCP server until it has listed its tools."""
        client = {"name": "speed", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        messages: list[dict[str, Any]] = [
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/list"},
        ]
        argv, pipe, started = [self._commands["stillroom"], "mcp"], subprocess.PIPE, time.perf_counter()
        with subprocess.Popen(argv, env=self.env, stdin=pipe, stdout=pipe, text=True) as server:
            assert server.stdout
            for message in messages:
                print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
                reply = server.stdout.readline() if "id" in message else ""
            elapsed = time.perf_counter() - started
            server.terminate()
        _expect("inputSchema" in reply, "the MCP server listed no tools")
        return elapsed

    def search(self) -> None:
        _expect(bool(self.stillroom("search", QUERY, "--all")["results"]), "the search found nothing")

    def settle(self) -> Any:
        """The status, once no job and no vector is pending."""
        self.client.call("drain")
        return self.client.call("status")

    def hook(self, host: str, event: str, payload: dict[str, Any]) -> str:
        return self._run("stillroom-hook", host, event, stdin=json.dumps(payload))

    def _run(self, command: str, *arguments: str, stdin: str = "") -> str:
        argv = [str(self._commands[command]), *arguments]
        done = subprocess.run(
            argv, cwd=self.project, env=self.env, input=stdin, capture_output=True, encoding="utf-8"
        )
        _expect(done.returncode == 0, done.stderr.strip())
        return done.stdout


@contextmanager
def running(backend: str) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory(prefix="stillroom-speed-") as folder:
        bench = Bench(Path(folder).resolve(), backend)
        try:
            found = bench.stillroom("status")["queue"]["backend"]
            _expect(found == backend, f"the queue is {found}, not {backend}")
            yield bench
        finally:
            bench.stillroom("stop")


def measure_capture(bench: Bench, host: str, rounds: int) -> Figure:
    before = bench.settle()["drawers"]
    timing = against_python_start({host: partial(bench.capture, host)}, rounds, bench.settle)[host]
    # A hook exits 0 whatever happens, so only the palace can show that it did its work.
    _expect(bench.settle()["drawers"] >= before + rounds, f"the timed captures of {host} were not stored")
    target = 1.5 if host == "claude-code" else 2.5
    return _latency(f"capture hook, {host if bench.backend == 'redis' else 'spool'}", timing, target)


def measure_mining(bench: Bench, transcripts: Path | None) -> Figure:
    source = "given" if transcripts else "generated"
    transcripts = transcripts or generate_transcripts(bench.project)
    megabytes = sum(file.stat().st_size for file in transcripts.rglob("*.jsonl")) / 1e6
    # One wing, so that the briefing and the search that follow face all of it.
    for note, _ in TOPICS:
        bench.stillroom("remember", note)
    bench.settle()
    [wing] = bench.client.call("status")["wings"]
    elapsed = seconds(lambda: bench.stillroom("mine", str(transcripts), "--wing", wing))
    drawers = bench.client.call("status")["drawers"] - len(TOPICS)
    detail = f"{megabytes:.1f} MB of {source} transcripts, {drawers} drawers, {elapsed:.1f} s"
    return Figure("mining", megabytes / elapsed, "MB/s", 2, detail, higher_is_better=True)


def measure_reads(bench: Bench, rounds: int) -> list[Figure]:
    prompts = {host: partial(bench.prompt, host) for host in HOSTS}
    timings = against_python_start(
        {"brief": bench.brief, **prompts, "search": bench.search}, rounds, bench.settle
    )
    listing_s = statistics.median(bench.list_tools() for _ in range(rounds))
    return [
        _latency("briefing hook", timings["brief"], 3),
        *(_latency(f"prompt hook, {host}", timings[host], 3) for host in HOSTS),
        Figure("MCP tools listed", listing_s, "s", 1, "from the start of the process"),
        _latency("warm CLI search", timings["search"], 12),
    ]


def measure_idle(bench: Bench, idle_s: float, duration_s: float) -> list[Figure]:
    bench.restart_worker(idle_s)
    pid = bench.settle()["worker"]["pid"]
    bench.search()
    in_use = idle_cost(pid, 0.1)
    time.sleep(idle_s + 20)  # The worker looks every few seconds, and then starts afresh.
    cost = idle_cost(pid, duration_s)
    detail = f"{cost.processes} processes, {duration_s:g} s, after {idle_s:g} idle seconds"
    # No session start comes before it, as when a user returns to an open session.
    first_s = seconds(lambda: bench.prompt("claude-code"))
    return [
        Figure("memory in use", in_use.rss_mb, "MB resident", 500, "straight after a search"),
        Figure("idle CPU", cost.cpu_percent, "% of a core", 1, detail),
        Figure("idle memory", cost.rss_mb, "MB resident", 150, detail),
        Figure("first prompt after idling", first_s, "s", deadlines.HOOK_S, "once, with its reminder"),
    ]


def generate_transcripts(project: Path) -> Path:
    """Sessions in which an agent reads through Python's standard library, so the text is real code."""
    folder = project.parent / "transcripts"
    folder.mkdir()
    sources = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    texts = {source.name: source.read_text(encoding="utf-8") for source in sources}
    pages = [(name, text[at : at + 6000]) for name, text in texts.items() for at in range(0, len(text), 6000)]
    moment, written = datetime.now(UTC) - timedelta(days=7), 0
    for number, (name, page) in enumerate(pages):
        session = str(uuid.UUID(int=number // 40))
        call = {"type": "tool_use", "id": f"toolu_{number}", "name": "Read", "input": {"file_path": name}}
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": page}
        turn = [
            ("user", f"What does part {number} of {name} do?", {}),
            ("assistant", [call], {}),
            (
                "user",
                [result],
                {"toolUseResult": {"type": "text", "file": {"filePath": name, "content": page}}},
            ),
            ("assistant", [{"type": "text", "text": f"This part of {name} begins:\n{page[:300]}"}], {}),
        ]
        with (folder / f"{session}.jsonl").open("a", encoding="utf-8") as transcript:
            for role, content, extra in turn:
                moment += timedelta(seconds=20)
                row = {"type": role, "message": {"role": role, "content": content}, "uuid": str(uuid.uuid4())}
                place = {"sessionId": session, "cwd": str(project), "timestamp": moment.isoformat()}
                written += transcript.write(json.dumps({**row, **place, **extra}) + "\n")
        if written >= GENERATED_BYTES:
            break
    return folder


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m evals.speed", description=__doc__)
    parser.add_argument("--transcripts", type=Path, help="Claude Code transcripts (default: generated ones)")
    parser.add_argument("--rounds", type=int, default=31, help="samples for each median")
    parser.add_argument("--idle-seconds", type=float, default=30)
    parser.add_argument(
        "--release-after", type=float, default=30, help=f"idle seconds, in place of {idleness.IDLE_S:g}"
    )
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    if not (shutil.which("redis-server") or shutil.which("valkey-server")):
        parser.error("redis-server is not on PATH")
    use_defaults()

    with running("redis") as bench:
        mining = measure_mining(bench, options.transcripts and options.transcripts.resolve())
        print("Waiting for the vectors...", file=sys.stderr)
        warnings = bench.settle()["warnings"]
        figures = [measure_capture(bench, host, options.rounds) for host in HOSTS]
        figures += [*measure_reads(bench, options.rounds), mining]
        figures += measure_idle(bench, options.release_after, options.idle_seconds)
    with running("spool") as bench:
        figures.insert(len(HOSTS), measure_capture(bench, "claude-code", options.rounds))

    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    machine += f", Python {platform.python_version()}"
    if options.json:
        rows = [{**asdict(figure), "met": figure.met} for figure in figures]
        print(json.dumps({"machine": machine, "figures": rows, "warnings": warnings}, indent=2))
    else:
        print(machine, *figures, *(f"warning: {warning}" for warning in warnings), sep="\n")
    return 0 if all(figure.met for figure in figures) else 1


def _latency(name: str, timing: Timing, target: float) -> Figure:
    detail = f"{timing.median_s * 1000:.0f} ms against {timing.baseline_s * 1000:.0f} ms"
    return Figure(name, timing.ratio, "Python starts", target, detail)


def _expect(condition: bool, otherwise: str) -> None:
    if not condition:
        sys.exit(f"cannot measure: {otherwise}")


if __name__ == "__main__":
    sys.exit(main())
