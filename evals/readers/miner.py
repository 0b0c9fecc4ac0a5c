"""A process that mines one folder as the worker does, and waits for its turn before each transaction."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from stillroom_events.home import Home
from stillroom_events.settings import Settings
from stillroom_palace.palace import Palace
from stillroom_palace.transfer.ingest import Batch, Ingest
from stillroom_workers.intake.survey import Survey
from stillroom_workers.runtime.imports import Import


def transactions(palace: Palace, folder: Path) -> Iterator[tuple[str, Batch]]:
    for path, source in Survey(Import(), Settings.model_validate({})).below([folder]):
        for batch in Ingest(palace).file(path, source):
            yield source.name, batch


def _peak_mb() -> float:
    # Not `ru_maxrss`, which starts at the size of the parent.
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def _wait_for_turn(**progress: object) -> None:
    print(json.dumps(progress), flush=True)
    input()


def main(folder: str, home: str) -> None:
    with closing(Palace(Home(home))) as palace:
        drawers, sources = 0, set()
        _wait_for_turn(drawers=0)
        started = time.process_time()
        for source, batch in transactions(palace, Path(folder)):
            sources.add(source)
            _wait_for_turn(drawers=(drawers := drawers + batch.tally.drawers))
        cost = {"cpu_s": time.process_time() - started, "peak_mb": _peak_mb()}
    print(json.dumps({"drawers": drawers, "sources": sorted(sources), **cost}))


if __name__ == "__main__":
    main(*sys.argv[1:])
