"""Bringing the handoff and the provenance up to date with one session."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from stillroom_events.coordination import sections
from stillroom_events.coordination.folder import HANDOFF, PROVENANCE, Folder
from stillroom_events.errors import StillroomError
from stillroom_events.home import file_name, write_atomically
from stillroom_events.operations.coordination import Recapped
from stillroom_palace.handoff import markdown
from stillroom_palace.handoff.account import Account
from stillroom_palace.handoff.rewriting import Change, rewrite


@dataclass
class Outcome:
    updated: list[str] = field(default_factory=list)
    # Why a file was left alone, by its name.
    problems: dict[str, str] = field(default_factory=dict)


def earlier_accounts(folder: Folder, session_id: str, recap: Callable[[str], Recapped]) -> dict[str, Account]:
    """Return what still stands of the handoff's other sessions, for those that the palace knows."""
    try:
        path = folder.file(HANDOFF)
        found = sections.split(Path(path).read_bytes().decode()) if path else None
    except (StillroomError, OSError, UnicodeDecodeError):
        return {}  # The update meets the same problem, and reports it.
    entries = sections.revisable(sections.entries(found[1])[1]) if found else []
    told = {
        entry.session: recap(entry.session) for entry in entries if entry.session != file_name(session_id)
    }
    return {other: Account(other, recapped, []) for other, recapped in told.items() if recapped.last_at}


def update(folder: Folder, account: Account, receipt: Path, earlier: dict[str, Account]) -> Outcome:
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

    def hand_off(section: str, newline: str) -> str:
        return markdown.with_session(markdown.revised(section, newline, earlier), newline, account)

    apply(HANDOFF, hand_off)
    if lines and apply(PROVENANCE, lambda section, newline: markdown.with_decisions(section, newline, lines)):
        written += lines
    write_atomically(str(receipt), "\n".join(written).encode())
    return outcome
