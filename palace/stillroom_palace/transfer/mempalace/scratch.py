"""A place for copies of MemPalace's files, which hold its text unmasked."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# It waits for its input to close, which happens however this process ends.
_REMOVE_AFTERWARDS = 'trap "" HUP INT TERM; read -r _; command -p rm -rf -- "$1"'


@contextmanager
def private_folder() -> Iterator[Path]:
    """Yield a folder that only this user can enter. It is removed even if this process is killed."""
    folder = Path(tempfile.mkdtemp(prefix="stillroom-")).absolute()
    try:
        with subprocess.Popen(
            ["/bin/sh", "-c", _REMOVE_AFTERWARDS, "stillroom-cleanup", folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            start_new_session=True,
        ):
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
