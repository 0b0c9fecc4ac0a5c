"""What embedders add to the backfill, and what each drawer then costs the writer.

python -m evals.embedders --transcripts FOLDER
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from evals.crash.stage import within
from evals.recall.product import running
from evals.timing import cpu_seconds
from stillroom import Client
from stillroom.hosts import installed_command

_START_S = 120
# Name: how many embedders run, and whether the writer leaves the work to them.
_SET_UPS = {"writer alone": (0, False), "one embedder": (1, True), "two embedders": (2, True)}
_SET_UPS["writer and one embedder"] = (1, False)


@contextmanager
def _process(command: list[Any], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
    ) as started:
        try:
            yield started
        finally:
            started.terminate()


@contextmanager
def _shared_palace(**settings: str) -> Iterator[tuple[Client, str]]:
    with tempfile.TemporaryDirectory() as scratch:
        socket = Path(scratch, "redis.sock")
        options = "--port 0 --appendonly yes --appendfsync always".split()
        with _process(["redis-server", *options, "--unixsocket", socket], cwd=scratch):
            within(_START_S, socket.exists)
            with running(Path(scratch, "home"), {"redis_url": f"unix://{socket}", **settings}) as client:
                yield client, f"unix://{socket}"


def backfill(transcripts: Path, embedders: int, only: bool) -> dict[str, float]:
    """Time from the end of a `mine` until every vector is stored and indexed."""
    with _shared_palace(embedders_only=str(only)) as (client, _), ExitStack() as stack:
        for _ in range(embedders):
            stack.enter_context(_process([installed_command("stillroom"), "embedder"], env=os.environ))
        client.call("remember", text="This loads the model.")
        pid = client.call("drain")["worker"]["pid"]
        if not within(_START_S, lambda: client.call("status")["embedders"] == embedders, 0.5):
            raise RuntimeError("the embedders did not start")
        client.call("mine", paths=[str(transcripts)])
        waiting, cpu, started = client.call("status")["vectors_pending"], cpu_seconds(pid), time.monotonic()
        if client.call("drain")["vectors_pending"]:
            raise RuntimeError("the backfill did not finish")
        return {
            "drawers": waiting,
            "drawers a second": round(waiting / (time.monotonic() - started), 1),
            "writer's CPU ms a drawer": round(1000 * (cpu_seconds(pid) - cpu) / waiting, 1),
        }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--transcripts", type=Path, required=True, help="A folder of Claude Code sessions.")
    transcripts = parser.parse_args().transcripts.resolve()
    for name, (embedders, only) in _SET_UPS.items():
        print(f"backfill, {name}:", json.dumps(backfill(transcripts, embedders, only)), flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
