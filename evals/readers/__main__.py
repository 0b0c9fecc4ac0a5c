"""Mine the same text in every built-in format: `python -m evals.readers DATA`. It needs Linux."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from evals.readers import dialogue
from evals.readers.formats import BASELINE, FORMATS, write_all
from stillroom_palace.transfer.sources import SOURCES

LARGER = 5
# Masking changes a few words, and a passage may end within a long one.
_MOST_MISFILED = 0.002

Costs = dict[str, dict[str, Any]]
UNMEASURED = {"claude-code-memory", "copilot"}


def mine_in_turns(written: Path, homes: Path) -> Costs:
    """Let the miner that is furthest behind do one transaction, so that all meet the same load on the machine."""
    with ExitStack() as stack:
        miners, reports = {}, {}
        for name in FORMATS:
            command = [sys.executable, "-m", "evals.readers.miner", written / name, homes / name]
            miners[name] = stack.enter_context(
                subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
            )
        for name, miner in miners.items():
            reports[name] = _report(name, miner)
        while unfinished := [name for name in FORMATS if "cpu_s" not in reports[name]]:
            name = min(unfinished, key=lambda name: reports[name]["drawers"])
            miners[name].stdin.write(b"\n")
            reports[name] = _report(name, miners[name])
    return reports


def _report(name: str, miner: subprocess.Popen[bytes]) -> dict[str, Any]:
    return json.loads(miner.stdout.readline() or sys.exit(f"{name}: the miner failed"))


def check_arrival(costs: Costs, wanted: Counter[str], homes: Path) -> None:
    for name, cost in costs.items():
        if cost["sources"] != [name.partition(".")[0]]:
            sys.exit(f"{name}: it was read by {cost['sources']}")
        cost["misfiled"] = dialogue.misfiled(wanted, homes / name)
        if cost["misfiled"] > _MOST_MISFILED:
            sys.exit(f"{name}: {cost['misfiled']:.2%} of the words are missing or extra")


def measure(data: Path, megabytes: float) -> Costs:
    said = list(dialogue.turns(data, megabytes * 1e6))
    with tempfile.TemporaryDirectory() as folder:
        written, homes = Path(folder, "written").resolve(), Path(folder, "homes")
        write_all(written, dialogue.in_sessions(said))
        costs = mine_in_turns(written, homes)
        check_arrival(costs, dialogue.words(turn.text for turn in said), homes)
    return costs


def show(small: Costs, large: Costs, megabytes: float) -> None:
    print(
        f"| Format | CPU s per MB | Ratio | Drawers | Misfiled words | Peak MB, {megabytes:g} MB of text"
        f" | {megabytes * LARGER:g} MB |\n|---|---|---|---|---|---|---|"
    )
    for name, cost in large.items():
        print(
            f"| `{name}` | {cost['cpu_s'] / megabytes / LARGER:.2f} | {cost['cpu_s'] / large[BASELINE]['cpu_s']:.2f}"
            f" | {cost['drawers']:,} | {cost['misfiled']:.3%} | {small[name]['peak_mb']:.0f} | {cost['peak_mb']:.0f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds longmemeval/")
    parser.add_argument("--megabytes", type=float, default=1, help="of text in the smaller run")
    arguments = parser.parse_args()
    if missing := SOURCES.keys() - {name.partition(".")[0] for name in FORMATS} - UNMEASURED:
        sys.exit(f"nothing writes the format {', '.join(sorted(missing))}")
    print(f"Not measured, since nothing here writes them: {', '.join(sorted(UNMEASURED))}")
    # Its idle threads spin, which would count as the reader's time.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    small, large = (measure(arguments.data, arguments.megabytes * times) for times in (1, LARGER))
    show(small, large, arguments.megabytes)


if __name__ == "__main__":
    main()
