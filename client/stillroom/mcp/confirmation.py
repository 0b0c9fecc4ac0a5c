"""The user's word before a destructive operation. It comes through the client, where no model can give it."""

import secrets
import shlex
from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.types.version import is_version_at_least

from stillroom.render.text import printable
from stillroom_events.errors import StillroomError
from stillroom_events.operations.base import Operation

# From this revision on, a server asks by answering the call with a question, and the client calls again.
_ASKS_BY_RESULT = "2026-07-28"
_FIELD = "confirm"
_FORM = {
    "type": "object",
    "properties": {
        _FIELD: {"type": "boolean", "title": "Yes, do this. It cannot be undone.", "default": False}
    },
    "required": [_FIELD],
}


class Confirmations:
    def __init__(self) -> None:
        # An answer counts once, and only for the command that the user was shown.
        self._asked: dict[str, str] = {}

    async def require(
        self,
        context: ServerRequestContext[Any],
        call: types.CallToolRequestParams,
        operation: Operation[Any, Any],
        arguments: dict[str, Any],
    ) -> types.InputRequiredResult | None:
        """Return None if the user agreed, or the question that must go to them first. Otherwise raise."""
        command = command_line(operation, confirmed(operation, arguments))
        cannot_ask = StillroomError(
            "nothing was changed: this needs the user's confirmation, and this client cannot ask for it. "
            f"Do not run it yourself; tell the user that they can run: {command}"
        )
        if not _shows_forms(context):
            raise cannot_ask
        message = printable(f"An agent asks to run: {command}\n{operation.request.__doc__}")
        answer: object
        if not is_version_at_least(context.protocol_version, _ASKS_BY_RESULT):
            try:
                answer = await context.session.elicit_form(message, _FORM, context.request_id)
            except MCPError:
                raise cannot_ask from None
        elif self._asked.pop(call.request_state or "", None) == command:
            answer = (call.input_responses or {}).get(_FIELD)
        else:
            ticket = secrets.token_urlsafe()
            self._asked[ticket] = command
            form = types.ElicitRequestFormParams(message=message, requested_schema=_FORM)
            questions: types.InputRequests = {_FIELD: types.ElicitRequest(params=form)}
            return types.InputRequiredResult(input_requests=questions, request_state=ticket)
        if not _is_yes(answer):
            raise StillroomError("nothing was changed: the user did not confirm")
        return None


def confirmed(operation: Operation[Any, Any], arguments: dict[str, Any]) -> dict[str, Any]:
    """Add the operation's own `yes`, if it has one."""
    return {**arguments, "yes": True} if operation.previews else arguments


def command_line(operation: Operation[Any, Any], arguments: dict[str, Any]) -> str:
    flags: list[str] = []
    positionals: list[str] = []
    for name, field in operation.request.model_json_schema()["properties"].items():
        given, flag = arguments.get(name, []), name.replace("_", "-")
        for value in given if isinstance(given, list) else [given]:
            if field.get("positional"):
                positionals.append(str(value))
            elif not isinstance(value, bool):
                flags.append(f"--{flag}={value}")
            elif value != field.get("default"):
                flags.append(f"--{flag}" if value else f"--no-{flag}")
    separator = ["--"] if any(word.startswith("-") for word in positionals) else []
    return shlex.join(["stillroom", operation.name, *flags, *separator, *positionals])


def _shows_forms(context: ServerRequestContext[Any]) -> bool:
    capabilities = context.session.client_capabilities
    modes = capabilities.elicitation if capabilities else None
    # A client that names no mode means forms.
    return modes is not None and (modes.form is not None or modes.url is None)


def _is_yes(answer: object) -> bool:
    if not isinstance(answer, types.ElicitResult) or answer.action != "accept":
        return False
    return (answer.content or {}).get(_FIELD) is True
