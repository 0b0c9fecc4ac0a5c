"""Measuring on a noisy machine: interleaved medians of whole commands, and a process tree's idle cost."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import psutil

WARM_UP_ROUNDS = 2


@dataclass(frozen=True)
class Timing:
    median_s: float
    baseline_s: float

    @property
    def ratio(self) -> float:
        """The cost in Python starts, which carries from one machine to another better than seconds do."""
        return self.median_s / self.baseline_s


@dataclass(frozen=True)
class IdleCost:
    cpu_percent: float
    rss_mb: float
    processes: int


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def start_python() -> None:
    """The baseline, with the same pipes as a measured command."""
    subprocess.run([sys.executable, "-c", "pass"], input=b"", capture_output=True, check=True)


def against_python_start(
    actions: Mapping[str, Callable[[], object]], rounds: int, between: Callable[[], object] = lambda: None
) -> dict[str, Timing]:
    """Median wall times. Every round runs each action beside a baseline, so both meet the same load.

    `between` runs off the clock before each sample, to let the work that the last one set off finish.
    """
    samples: dict[str, list[float]] = {name: [] for name in actions}
    baselines: dict[str, list[float]] = {name: [] for name in actions}
    for _ in range(WARM_UP_ROUNDS + rounds):
        for name, action in actions.items():
            between()
            baselines[name].append(seconds(start_python))
            samples[name].append(seconds(action))
    return {name: Timing(_median(samples[name]), _median(baselines[name])) for name in actions}


def idle_cost(pid: int, duration_s: float) -> IdleCost:
    """CPU, as a share of one core, and resident memory of a process with all its descendants."""
    before = cpu_seconds(pid)
    elapsed = seconds(lambda: time.sleep(duration_s))
    used, tree = cpu_seconds(pid) - before, _tree(pid)
    return IdleCost(100 * used / elapsed, sum(process.memory_info().rss for process in tree) / 1e6, len(tree))


def cpu_seconds(pid: int) -> float:
    """Of a process with all its descendants. One that has exited is in its parent's `children_` times."""
    times = [process.cpu_times() for process in _tree(pid)]
    return sum(t.user + t.system + t.children_user + t.children_system for t in times)


def _median(samples: Sequence[float]) -> float:
    return statistics.median(samples[WARM_UP_ROUNDS:])


def _tree(pid: int) -> list[psutil.Process]:
    root = psutil.Process(pid)
    return [root, *root.children(recursive=True)]
