"""The hooks and the worker as the replay starts them: their own entry points, on its clock."""

import importlib
import io
import os
import pkgutil
import sys
from functools import partial
from pathlib import Path

from evals.replay import clock
from stillroom_events import deadlines
from stillroom_events.home import pulse

END_OF_ANSWER = b"\0\n"
_PATIENCE = 40


def be_patient() -> None:
    """A hook that runs out of time says nothing, and the replay must not measure the machine."""
    deadlines.ANSWER_S *= _PATIENCE
    deadlines.ENQUEUE_S *= _PATIENCE
    pulse.STALLED_S *= _PATIENCE
    pulse.HUNG_S *= _PATIENCE


def run_hooks() -> None:
    """Run the hook command on each line of stdin. Each has its own process, forked to spare the imports."""
    import stillroom_hooks

    deadlines.HOOK_S *= _PATIENCE
    for module in pkgutil.walk_packages(stillroom_hooks.__path__, "stillroom_hooks."):
        if ".amplifier" not in module.name:
            importlib.import_module(module.name)
    from stillroom_hooks import command

    sys.argv = ["stillroom-hook", "claude-code"]
    for payload in sys.stdin.buffer:
        if not (child := os.fork()):
            sys.stdin = io.TextIOWrapper(io.BytesIO(payload))
            command.main()
        os.waitpid(child, 0)
        os.write(1, END_OF_ANSWER)


def run_worker(vectors: Path) -> None:
    from unittest import mock

    from stillroom_workers.runtime import libraries

    libraries.configure()
    from evals.replay.vectors import Remembered, open_store
    from stillroom_workers.__main__ import main
    from stillroom_workers.writer import deriving

    clock.rule_dates("stillroom_palace")
    with mock.patch.object(deriving, "LowPriority", partial(Remembered, open_store(vectors))):
        main()


if __name__ == "__main__":
    role, clock_file, vectors_file = sys.argv[1:]
    be_patient()
    clock.Clock(Path(clock_file)).rule_time()
    if role == "hooks":
        run_hooks()
    else:
        run_worker(Path(vectors_file))
