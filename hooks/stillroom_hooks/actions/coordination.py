"""The coordination files' part of a briefing. The hook reads them itself, so they need no worker."""

from __future__ import annotations

import os

from stillroom_events.coordination import folder
from stillroom_events.errors import StillroomError
from stillroom_hooks.session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    # Given further arguments and settings to override, returns the answer to `wake-up`, or nothing if none came.
    Recall = Callable[[dict[str, Any], dict[str, int]], dict[str, Any]]

# Claude Code replaces a hook's output of over 10,000 characters with a preview.
MOST_CHARS = 9_800
_CHARS_A_TOKEN = 4
_GAP = "\n\n"


def project_context(session: Session) -> str:
    """Return the tier 1 files alone, fenced and within the briefing's budget; empty if they say nothing."""
    return with_project_context(session, lambda arguments, settings: {})


def with_project_context(session: Session, recall: Recall) -> str:
    """Return the tier 1 files and then the palace's part. Each gets half the budget, and what the other leaves."""
    found = None if session.excluded else folder.find(session.project) or _set_up(session)
    if found is None:
        return str(recall({}, {}).get("text", ""))
    from stillroom_events.wire.prompt_text import estimate_tokens
    from stillroom_hooks.actions.tier_one import TierOne

    files, budget = TierOne(found), _budget(session)
    for name, problem in files.problems.items():
        session.skipped("coordination", "unreadable", file=name, detail=problem)
    # The palace tells of its own sessions. Room is kept only for one that ended elsewhere, such as a teammate's.
    foreign = [entry for entry in files.entries if not _ended_here(session, entry.session)][:1]
    reserved, _ = files.fitted(budget // 2, MOST_CHARS // 2, foreign)
    left = min(budget - estimate_tokens(reserved + _GAP), (MOST_CHARS - len(reserved)) // _CHARS_A_TOKEN)
    answer = recall({"handed_off": files.sessions}, {"briefing_tokens": left} if reserved else {})
    recalled = str(answer.get("text", ""))
    # An entry may hold what has been replaced or resolved since, which the palace's own account leaves out.
    unknown = [entry for entry in files.entries if entry.session not in answer.get("known_sessions", ())]
    rest = _GAP + recalled if recalled else ""
    text, names = files.fitted(budget - estimate_tokens(rest), MOST_CHARS - len(rest), unknown)
    if not text:
        return recalled
    session.emit("coordination", "coordination_read", files_read=names, token_estimate=estimate_tokens(text))
    return text + rest


def _set_up(session: Session) -> folder.Folder | None:
    if not session.config.flag("setup_if_missing"):
        return None
    if not os.path.isabs(session.project) or not folder.checkout(session.project):
        return None
    from stillroom_hooks.actions.scaffold import scaffold

    try:
        path, created, _ = scaffold(session.project)
    except (StillroomError, OSError) as error:
        session.skipped("coordination", "not_scaffolded", detail=str(error))
        return None
    if created:
        session.emit("coordination", "coordination_scaffolded", pc_dir=path, files_created=created)
    return folder.find(session.project)


def _budget(session: Session) -> int:
    try:
        return int(float(session.config.value("briefing_tokens")))
    except (TypeError, ValueError, OverflowError):
        raise StillroomError("bad setting `briefing_tokens`: it must be a whole number") from None


def _ended_here(session: Session, other_id: str) -> bool:
    return os.path.exists(session.home.context_file(other_id, "handoff"))
