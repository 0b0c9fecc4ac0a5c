"""Having a damaged palace recovered, by a process that may open it."""

import os
import subprocess
from pathlib import Path

from stillroom.local.care import palace_file, restore
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, launch, palace_mark, snapshots
from stillroom_events.operations.care import Recovery

REMEDY = "run `stillroom doctor --fix`, which recovers it; or `stillroom restore BACKUP --yes`"


def can_replace_lost(home: Home) -> bool:
    own = palace_mark.read(home)
    return any(palace_file.identity(path) == own for path in snapshots.newest_first(home))


def is_lost(home: Home) -> bool:
    """One that cannot be read is damaged instead."""
    path = Path(home.palace)
    found = palace_file.identity(path)
    return (found is not None or palace_file.is_absent(path)) and palace_mark.is_lost(home, found)


def recover(home: Home) -> Recovery:
    with restore.without_worker(home):
        if is_lost(home) and can_replace_lost(home):
            restore.keep_aside(home)
            for suffix in ("", "-wal", "-shm"):
                Path(home.palace + suffix).unlink(missing_ok=True)
        done = subprocess.run(
            launch.worker_command(".recovery"),
            env={**os.environ, "STILLROOM_HOME": home.path},
            capture_output=True,
            text=True,
        )
        launch.forget_start_failure(home)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise StillroomError(f"the palace could not be recovered, and was left as it is: {cause}")
    return Recovery.model_validate_json(done.stdout)
