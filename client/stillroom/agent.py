"""The client that an agent's tool calls go through."""

import os
from collections.abc import Mapping
from typing import Any

from stillroom.client import Client
from stillroom_events import operations
from stillroom_events.errors import StillroomError
from stillroom_events.exclusion import is_excluded
from stillroom_events.home.config import Config
from stillroom_events.operations.base import Operation, Reach

# A whole session would fill a model's context.
_TURNS = 40


class AgentClient(Client):
    """It runs only what is declared for agents, on the project's own files, and nothing in an excluded project."""

    def __init__(self, project: str, overrides: Mapping[str, Any] | None = None) -> None:
        super().__init__(project=project)
        self._folder, self._overrides = os.path.abspath(project), overrides

    def call(self, op: str, /, **arguments: Any) -> dict[str, Any]:
        operation = operations.named(op)
        if not operation.for_agents:
            raise StillroomError(f"only the user can do that, with `stillroom {op}`")
        if is_excluded(self._folder, self._exclude()):
            raise StillroomError("the setting `exclude` covers this project, so memory is closed to it")
        if self._reaches_out(operation, arguments):
            raise StillroomError(f"only the user can read outside this project, with `stillroom {op}`")
        if operation.name == "show" and arguments.get("session") and not arguments.get("limit"):
            arguments["limit"] = _TURNS
        return super().call(op, **arguments)

    def _exclude(self) -> list[str]:
        return Config(self._home, self._overrides).items("exclude")

    def _reaches_out(self, operation: Operation[Any, Any], arguments: dict[str, Any]) -> bool:
        request, root = operation.parse(arguments), os.path.realpath(self._folder)
        paths: list[str] = []
        for name in operation.marked(Reach.PATH) + operation.marked(Reach.PROJECT):
            given = getattr(request, name) or []
            paths += [given] if isinstance(given, str) else given
        return any(getattr(request, name) for name in operation.marked(Reach.MACHINE)) or any(
            "\0" in path
            or os.path.commonpath([root, os.path.realpath(os.path.join(root, os.path.expanduser(path)))])
            != root
            for path in paths
        )

    def _standpoint(self) -> dict[str, Any]:
        standpoint = super()._standpoint()
        return {
            **standpoint,
            "settings": {**standpoint["settings"], "exclude": self._exclude()},
            "agent": True,
        }
