"""Time `mine` and `drain` without vectors: `python -m evals.importing (--transcripts DIR | --dialogue DATA)`.

`--against` names the `stillroom` command of another installation, which then takes turns with this one.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from evals.environment import with_only
from evals.recall.corpus import opaque_id, write_transcript
from evals.scale.palaces import haystacks
from evals.timing import cpu_seconds
from stillroom.hosts import installed_command


def write_dialogue(data: Path, out: Path, size: float) -> Path:
    """Write LongMemEval's sessions as transcripts, until they hold this many characters."""
    sessions = (session for item in haystacks(data) for session in item["haystack_sessions"])
    for number, session in enumerate(sessions):
        started = datetime(2025, 1, 1) + timedelta(hours=number)
        write_transcript(out, opaque_id(number), [(started, t["role"], t["content"]) for t in session])
        if (size := size - sum(len(turn["content"]) for turn in session)) <= 0:
            return out
    raise SystemExit(f"the data is {size / 1e6:.1f} MB short of the text wanted")


def measure(command: Path, transcripts: Path) -> dict[str, float]:
    """Both steps are timed from the start of `mine`. CPU is that of the worker and all that it starts."""
    with tempfile.TemporaryDirectory(prefix="stillroom-import-") as home:
        environment = with_only(home=home, embed_roles="note")

        def run(*words: str | Path) -> Any:
            argv = [command, *words, "--json"]
            return json.loads(subprocess.check_output(argv, cwd=home, env=environment))

        try:
            pid = run("drain")["worker"]["pid"]
            # It returns once the worker has loaded all that it needs, which is no part of an import.
            run("search", "warm up", "--all")
            figures, started, used = {}, time.perf_counter(), cpu_seconds(pid)
            for step in (["mine", str(transcripts), "--wing", "imported"], ["drain"]):
                reply = run(*step)
                figures[f"until {step[0]} returns, s"] = time.perf_counter() - started
                figures[f"until {step[0]} returns, CPU s"] = cpu_seconds(pid) - used
            return figures | {"drawers": reply["drawers"]}
        finally:
            run("stop")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals.importing", description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--transcripts", type=Path)
    source.add_argument("--dialogue", type=Path, metavar="DATA", help="the folder that holds longmemeval/")
    parser.add_argument("--megabytes", type=float, default=60, help="of dialogue")
    parser.add_argument("--against", type=Path, metavar="COMMAND")
    parser.add_argument("--rounds", type=int, default=1, help="samples for each median")
    options = parser.parse_args()
    commands = {"this": Path(installed_command("stillroom"))}
    if options.against:
        commands["other"] = options.against.absolute()
    with tempfile.TemporaryDirectory() as folder:
        path = options.transcripts or write_dialogue(options.dialogue, Path(folder), options.megabytes * 1e6)
        rounds = [
            [measure(each, path.resolve()) for each in commands.values()] for _ in range(options.rounds)
        ]
    print(" " * 30 + "".join(f"{name:>12}" for name in commands))
    for name in rounds[0][0]:
        medians = (statistics.median(run[name] for run in runs) for runs in zip(*rounds, strict=True))
        print(f"{name:<30}" + "".join(f"{median:>12,.1f}" for median in medians))


if __name__ == "__main__":
    main()
