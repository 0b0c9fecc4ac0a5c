"""The coordination files, for callers other than a hook."""

import os
from collections.abc import Callable
from typing import Any

from stillroom_events import log
from stillroom_events.home import Home
from stillroom_events.home.config import Config
from stillroom_events.wire.prompt_text import estimate_tokens
from stillroom_hooks.actions.coordination import with_project_context
from stillroom_hooks.actions.scaffold import scaffold
from stillroom_hooks.session import Session


def init(home: Home, project: str | None, *, quote: bool = False) -> dict[str, Any]:
    emits = Config(home).emits("coordination")
    folder, created, kept = scaffold(os.path.abspath(os.path.expanduser(project or ".")), quote=quote)
    if created and emits:
        data = {"pc_dir": folder, "files_created": created}
        log.append(
            home, log.record("coordination", "coordination_scaffolded", log.WORKER_LOG, True, None, data)
        )
    return {"folder": folder, "created": created, "kept": kept}


def wake_up(
    home: Home, arguments: dict[str, Any], ask: Callable[[dict[str, Any], dict[str, int]], dict[str, Any]]
) -> dict[str, Any]:
    """Join the project's files to the worker's briefing, as the hook does. A wing alone names no folder."""
    project = arguments.get("project")
    if arguments.get("wing") and project is None:
        return ask(arguments, {})
    answer: dict[str, Any] = {}

    def recall(further: dict[str, Any], settings: dict[str, int]) -> dict[str, Any]:
        answer.update(ask(arguments | further, settings))
        return answer

    session_id, folder = str(arguments.get("session") or ""), os.path.realpath(str(project or "."))
    # Looking at a briefing must write nothing in the project.
    text = with_project_context(Session(home, "", session_id, folder, {"setup_if_missing": False}), recall)
    return {**answer, "text": text, "token_estimate": estimate_tokens(text)}
