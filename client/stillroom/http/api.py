"""A route for each operation."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import APIRouter, Request

from stillroom.http.gateway import Gateway
from stillroom.http.permissions import is_served
from stillroom.http.replies import Json, Refused
from stillroom.local.keys import Access
from stillroom_events.operations import OPERATIONS
from stillroom_events.operations.base import Operation


def routes(gateway: Gateway) -> APIRouter:
    router = APIRouter()

    @router.get("/api/access", tags=["Serving"], operation_id="access")
    async def access(request: Request) -> Access:
        """Say what this key may do."""
        granted: Access = request.state.access
        return granted

    for name, operation in OPERATIONS.items():
        operation.prepare()
        note = "" if is_served(operation) else " Always refused: run it on the server's own machine."
        router.add_api_route(
            f"/api/{name}",
            _endpoint(gateway, operation),
            methods=["POST"],
            operation_id=name,
            summary=name,
            description=f"{operation.request.__doc__}{note}",
            tags=[operation.topic],
            response_model=operation.result,
            openapi_extra={"x-access": operation.access, **body_schema(operation.request)},
        )
    return router


def body_schema(model: Any) -> dict[str, Any]:
    """Describe a body that the route reads itself. `app` moves any `$defs` to the spec's components."""
    schema = model.model_json_schema(ref_template="#/components/schemas/{model}Argument")
    content = {"application/json": {"schema": schema}}
    return {"requestBody": {"required": "required" in schema, "content": content}}


async def json_object(request: Request) -> dict[str, Any]:
    """Read the body whatever its declared type. No body means no arguments."""
    try:
        body = json.loads(await request.body() or b"{}")
    except (ValueError, RecursionError):
        raise Refused(400, "the body is not valid JSON") from None
    if not isinstance(body, dict):
        raise Refused(422, "the body must be a JSON object")
    return body


def _endpoint(gateway: Gateway, operation: Operation[Any, Any]) -> Callable[[Request], Awaitable[Json]]:
    async def perform(request: Request) -> Json:
        return Json(await gateway.call(request, operation.name, **await json_object(request)))

    return perform
