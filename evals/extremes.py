"""Time a huge capture and a small erasure in a large palace: `python -m evals.extremes TRANSCRIPTS`."""

import argparse
import os
import statistics
import sys
import uuid
from pathlib import Path

from evals import hook_payloads, leftovers
from evals.environment import use_defaults
from evals.speed import Bench, Figure, running
from evals.timing import seconds

_RESULT_CHARS, _ROUNDS = 20_000_000, 5


def capture(bench: Bench) -> float:
    """Return how long the host takes to write the payload and wait for the hook."""
    event, payload = hook_payloads.command("claude-code", bench.project)
    output, mark = payload["tool_response"]["stdout"], uuid.uuid4().hex
    payload["tool_response"]["stdout"] = f"{output * (_RESULT_CHARS // len(output))}\n{mark}"
    elapsed = seconds(lambda: bench.hook("claude-code", event, payload))
    _stored(bench, mark)
    return elapsed


def forget(bench: Bench) -> float:
    mark = uuid.uuid4().hex
    bench.hook("claude-code", *hook_payloads.prompt("claude-code", bench.project, f"The ticket is {mark}"))
    drawer_id = _stored(bench, mark)
    elapsed = seconds(lambda: bench.stillroom("forget", drawer_id, "--yes"))
    if left := _holders(bench, mark):
        raise SystemExit(f"the forgotten text is still in {left[0]}")
    return elapsed


def _stored(bench: Bench, mark: str) -> str:
    bench.settle()
    for hit in bench.stillroom("search", mark)["results"]:
        if mark in hit["text"]:
            return str(hit["drawer_id"])
    raise SystemExit("cannot measure: what the hook was given was not stored")


def _holders(bench: Bench, text: str) -> list[Path]:
    return [path for _, path in leftovers.in_files(Path(bench.env["STILLROOM_HOME"]), [text])]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m evals.extremes", description=__doc__)
    parser.add_argument("transcripts", type=Path, help="they fill the palace, without vectors")
    transcripts = parser.parse_args().transcripts.resolve()
    use_defaults()
    os.environ["STILLROOM_EMBED_ROLES"] = "note"
    with running("redis") as bench:
        bench.stillroom("mine", str(transcripts))
        drawers = bench.settle()["drawers"]
        figures = []
        for name, measure in (("forgetting a message", forget), ("capture hook with 20 MB", capture)):
            samples = [measure(bench) for _ in range(_ROUNDS)]
            detail = f"slowest of {_ROUNDS} {max(samples):.2f} s, {drawers:,} drawers"
            figures.append(Figure(name, statistics.median(samples), "s", 1, detail))
    print(*figures, sep="\n")
    return 0 if all(figure.met for figure in figures) else 1


if __name__ == "__main__":
    sys.exit(main())
