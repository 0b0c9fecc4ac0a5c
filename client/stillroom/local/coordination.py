"""The briefing with the coordination files, for callers other than a hook."""

import os
from typing import Any

from stillroom.connection import Connection
from stillroom_events.home.project import NO_PROJECT
from stillroom_events.wire.prompt_text import estimate_tokens
from stillroom_hooks.actions.coordination import with_project_context
from stillroom_hooks.session import Session


def wake_up(connection: Connection, arguments: dict[str, Any], cwd: str | None) -> dict[str, Any]:
    """Join the project's files to the worker's briefing, as the hook does. A wing alone names no folder."""
    if (project := arguments.get("project")) is None:
        if arguments.get("wing") or cwd == NO_PROJECT:
            return connection.ask("wake-up", arguments)
        project = arguments["project"] = cwd
    answer: dict[str, Any] = {}

    def recall(further: dict[str, Any], settings: dict[str, int]) -> dict[str, Any]:
        answer.update(connection.ask("wake-up", arguments | further, settings))
        return answer

    home = connection.home
    session_id, folder = str(arguments.get("session") or ""), os.path.realpath(str(project or "."))
    # Looking at a briefing must write nothing in the project.
    text = with_project_context(Session(home, "", session_id, folder, {"setup_if_missing": False}), recall)
    return {**answer, "text": text, "token_estimate": estimate_tokens(text)}
