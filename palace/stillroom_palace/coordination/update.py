"""Bringing the handoff and the provenance up to date with one session."""

from dataclasses import dataclass, field
from pathlib import Path

from stillroom_events.coordination.folder import HANDOFF, PROVENANCE, Folder
from stillroom_events.errors import StillroomError
from stillroom_events.home import write_atomically
from stillroom_palace.coordination import markdown
from stillroom_palace.coordination.account import Account
from stillroom_palace.coordination.rewriting import Change, rewrite


@dataclass
class Outcome:
    updated: list[str] = field(default_factory=list)
    # Why a file was left alone, by its name.
    problems: dict[str, str] = field(default_factory=dict)


def update(folder: Folder, account: Account, receipt: Path) -> Outcome:
    """Update the files that exist. `receipt` lists the decisions written, so that a deleted one stays deleted."""
    outcome = Outcome()
    written = receipt.read_text().split() if receipt.exists() else []
    lines = {key: line for key, line in markdown.decision_lines(account).items() if key not in written}

    def apply(name: str, change: Change) -> bool:
        try:
            if (path := folder.file(name)) and rewrite(Path(path), change):
                outcome.updated.append(name)
        except (StillroomError, OSError) as error:
            outcome.problems[name] = getattr(error, "strerror", None) or str(error)
            return False
        return path is not None

    apply(HANDOFF, lambda section, newline: markdown.with_session(section, newline, account))
    if lines and apply(PROVENANCE, lambda section, newline: markdown.with_decisions(section, newline, lines)):
        written += lines
    write_atomically(str(receipt), "\n".join(written).encode())
    return outcome
