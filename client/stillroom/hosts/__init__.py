"""Wiring Stillroom into the agents that host it, one module a host."""

import os
import sysconfig
from importlib import metadata
from pathlib import Path

from stillroom_events.errors import StillroomError


def installed_command(name: str) -> Path:
    """The absolute path of one of this installation's commands.

    PATH is no guide: it may lack the command, or lead to another installation's. The installer's own
    record is right for a venv, pipx, `uv tool` and `pip install --user` alike.
    """
    recorded = [
        Path(str(file.locate())).resolve()
        for distribution in metadata.distributions(name="stillroom")
        for file in distribution.files or ()
        if file.name == name
    ]
    # System package managers remove the record.
    for path in (*recorded, Path(sysconfig.get_path("scripts"), name)):
        if os.access(path, os.X_OK):
            return path
    raise StillroomError(f"this installation has no `{name}` command; reinstall Stillroom")
