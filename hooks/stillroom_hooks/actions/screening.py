"""Keeping what a tool did in an excluded folder off the queue. The worker does the same for transcripts."""

from __future__ import annotations

from stillroom_events.exclusion import Exclusion, calls
from stillroom_events.wire.captures import Happening
from stillroom_hooks.session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

# Text that is written or handed on. To mention a path there is not to touch it.
_EDITED = ("content", "old_string", "new_string", "oldString", "newString", "new_source", "edits")
_PROSE = (*_EDITED, "todos", "plan", "prompt")
_LEADS = ("command", "file_path", "filePath", "notebook_path", "path")


def screened(session: Session, happenings: Sequence[Happening], cwd: str) -> list[Happening]:
    exclusion, kept = Exclusion(session.config.items("exclude")), []
    for happening in happenings:
        if happening.type != "tool":
            kept.append(happening)
            continue
        given = happening.input if isinstance(happening.input, dict) else {"input": happening.input}
        call = "\n".join(f"{name}: {value}" for name, value in given.items() if name not in _PROSE)
        target = next((str(given[name]) for name in _LEADS if name in given), "")
        if calls.touches(exclusion, call, target, cwd):
            session.skipped("capture", "excluded")
        else:
            kept.append(cut := Happening(**vars(happening)))
            cut.text = calls.without_excluded(exclusion, happening.text, call, cwd)
    return kept
