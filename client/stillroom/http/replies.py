"""JSON replies, and the status that each failure gets."""

import json
from typing import Any

from fastapi.responses import JSONResponse
from pydantic import BaseModel

from stillroom_events.errors import InternalError, NotFound, StillroomError, Unavailable
from stillroom_events.masking import mask

_LONGEST_ERROR = 400
_STATUSES = {NotFound.kind: 404, InternalError.kind: 500, Unavailable.kind: 503}
_MEANINGS = {
    400: "The request cannot be carried out.",
    401: "The key is missing or wrong.",
    403: "The key, the Host or the Origin may not do this.",
    404: "What the request names does not exist.",
    413: "The body is too large.",
    422: "An argument is not valid.",
    503: "The worker is not available.",
}


class Failure(BaseModel):
    error: str


FAILURES: dict[int | str, dict[str, Any]] = {
    status: {"model": Failure, "description": meaning} for status, meaning in _MEANINGS.items()
}


class Refused(StillroomError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        # ASCII, because a lone surrogate has no UTF-8.
        return json.dumps(content, separators=(",", ":")).encode()


def failure(error: StillroomError) -> Json:
    status = error.status if isinstance(error, Refused) else _STATUSES.get(error.kind, 400)
    return Json({"error": line(error)}, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)


def line(error: StillroomError) -> str:
    """An error can name an argument or an id as the caller spelled it."""
    return mask(str(error)[: 10 * _LONGEST_ERROR]).partition("\n")[0][:_LONGEST_ERROR]
