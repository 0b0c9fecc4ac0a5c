"""What a session in an excluded project gets, for callers other than a hook.

It is decided here and not by the worker, since `exclude` names folders of the caller's machine.
"""

import os
from typing import Any

from stillroom_events.exclusion import is_excluded
from stillroom_events.home import Home
from stillroom_events.home.config import Config
from stillroom_events.home.project import ELSEWHERE, NO_PROJECT

_WARNING = "the setting `exclude` covers this project, so its sessions are neither briefed nor reminded"


def answer(home: Home, name: str, arguments: dict[str, Any], cwd: str | None) -> dict[str, Any] | None:
    """Return the empty result of `wake-up` or `interject`, if the call concerns an excluded folder."""
    folder = _folder(arguments, cwd)
    if folder is None or not is_excluded(folder, Config(home).items("exclude")):
        return None
    from stillroom_events.operations.recall import INTERJECT, WAKE_UP, Briefing, Reminder

    if name == INTERJECT.name:
        INTERJECT.parse(arguments)
        return Reminder(reason="excluded").model_dump()
    WAKE_UP.parse(arguments)
    return Briefing(text="", wing=None, drawer_ids=[], token_estimate=0, warnings=[_WARNING]).model_dump()


def _folder(arguments: dict[str, Any], cwd: str | None) -> str | None:
    """A wing alone names no folder, nor does a stand-in."""
    project = arguments.get("project")
    if project is None and (arguments.get("wing") or cwd == NO_PROJECT):
        return None
    if str(project).startswith(ELSEWHERE):
        return None
    return os.path.abspath(os.path.join(cwd or "", str(project or "")))
