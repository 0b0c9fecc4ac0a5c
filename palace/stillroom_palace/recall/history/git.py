"""What git knows of a commit."""

import os
import re
import subprocess
from dataclasses import dataclass

from stillroom_events.errors import StillroomError

_PATIENCE_S = 10
# A repository's own settings must not make git run another program, or fetch.
_SHOW = (
    *("git", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false", "show", "--no-ext-diff"),
    *("--no-textconv", "--no-show-signature", "--no-color", "--no-relative", "--no-prefix", "--unified=0"),
    *("--format=%H %at %ct", "--end-of-options"),
)
_HEAD = re.compile(r"([0-9a-f]{40,64}) (\d+) (\d+)")


@dataclass(frozen=True)
class Revision:
    hash: str
    # An amend and a rebase keep this time.
    authored_at: float
    committed_at: float
    # Each file's new lines, without their indentation.
    added: dict[str, set[str]]


def revision(folder: str, name: str) -> Revision | None:
    """Return None if there is no such commit, no repository or no git."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    try:
        shown = subprocess.run(
            [*_SHOW, f"{name}^{{commit}}", "--"],
            cwd=folder,
            env={**environment, "GIT_NO_LAZY_FETCH": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PATIENCE_S,
            check=True,
        ).stdout.decode(errors="replace")
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    if not (head := _HEAD.match(shown)):
        return None
    if ".." in name:
        raise StillroomError(f"{name!r} is a range; give one commit")
    added = {}
    for section in shown.split("\ndiff --git ")[1:]:
        path, *lines = section.partition("\n+++ ")[2].split("\n")
        if new := {line[1:].strip() for line in lines if line.startswith("+")}:
            added[path.rstrip("\t")] = new
    return Revision(head[1], float(head[2]), float(head[3]), added)
