"""`python -m evals.diagnose HOME...`: what a diagnosis costs, on palaces such as `evals.scale` leaves behind."""

import argparse
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from evals.recall.product import running
from evals.timing import seconds

_PROMPT = "Why did the deployment fail after the database migration?"
_BETWEEN_PROMPTS_S = 0.5


def figures(home: Path) -> dict[str, float]:
    with running(home, {}) as client, ThreadPoolExecutor(1) as beside:
        status = client.call("drain")
        worker, wing = psutil.Process(status["worker"]["pid"]), max(status["wings"], key=status["wings"].get)

        def prompt() -> float:
            time.sleep(_BETWEEN_PROMPTS_S)
            return seconds(lambda: client.call("interject", text=_PROMPT, wing=wing))

        client.call("search", query="warm up", all=True)
        at_rest, meanwhile = [prompt() for _ in range(11)], []
        before = sum(worker.cpu_times()[:2])
        diagnosis = beside.submit(seconds, lambda: client.call("diagnose"))
        while not diagnosis.done():
            meanwhile.append(prompt())
        return {
            "drawers": status["drawers"],
            "diagnose, s": diagnosis.result(),
            "worker CPU, s": sum(worker.cpu_times()[:2]) - before,
            "a reminder at rest, median ms": 1000 * statistics.median(at_rest),
            "a reminder meanwhile, median ms": 1000 * statistics.median(meanwhile),
            "a reminder meanwhile, slowest ms": 1000 * max(meanwhile),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("homes", nargs="+", type=Path, metavar="HOME")
    for home in parser.parse_args().homes:
        print(home)
        for name, value in figures(home).items():
            print(f"  {name:<36}{value:>10,.0f}")


if __name__ == "__main__":
    main()
