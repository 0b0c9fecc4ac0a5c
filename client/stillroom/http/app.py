"""The ASGI application."""

from functools import cache
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.routing import Route

from stillroom.http import api, daemon, daemon_notes
from stillroom.http.gateway import Gateway
from stillroom.http.guard import Guard
from stillroom.http.health import Health
from stillroom.http.mcp_route import McpRoute
from stillroom.http.metrics import Metrics
from stillroom.http.permissions import Permissions
from stillroom.http.replies import FAILURES, Json, Refused, failure
from stillroom.local.keys import Keyring
from stillroom_events import __version__
from stillroom_events.errors import InternalError, StillroomError
from stillroom_events.home import Home
from stillroom_events.settings import ServerSettings

_VIEWER = Path(__file__).parents[1] / "viewer"
_KEY_SCHEMES = {
    "key": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
    "bearer": {"type": "http", "scheme": "bearer"},
}


def build_app(home: Home, settings: ServerSettings, keyring: Keyring, host: str) -> FastAPI:
    gateway = Gateway(home, Permissions(home, settings.http_folders))
    mcp, health = McpRoute(gateway), Health(home)
    metrics = Metrics(health)
    app = FastAPI(
        title="Stillroom",
        version=__version__,
        # Both pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        # Or variables that were set for other programs could send each query to a collector.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        redirect_slashes=False,
        lifespan=lambda app: mcp.running(),
        responses=FAILURES,
        default_response_class=Json,
        exception_handlers=dict.fromkeys(
            (StillroomError, RequestValidationError, HTTPException, Exception), _failed
        ),
    )
    for area in (api, daemon, daemon_notes):
        app.include_router(area.routes(gateway))
    app.include_router(health.routes())
    app.include_router(metrics.routes())
    app.router.routes.append(Route("/mcp", mcp))
    app.add_api_route("/", _viewer, methods=["GET", "HEAD"], include_in_schema=False)
    app.mount("/viewer", StaticFiles(directory=_VIEWER))
    app.add_middleware(Guard, keyring, [*settings.http_hosts, host], int(settings.http_max_body_mb * 1e6))
    app.add_middleware(metrics.counting)
    derived = app.openapi
    app.openapi = cache(lambda: _completed(derived()))  # type: ignore[method-assign]
    return app


async def _viewer() -> FileResponse:
    return FileResponse(_VIEWER / "index.html")


async def _failed(request: Request, error: Exception) -> Json:
    if isinstance(error, HTTPException):
        return Json({"error": error.detail.lower()}, error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        error = Refused(422, f"bad argument `{problem['loc'][-1]}`: {problem['msg']}")
    if not isinstance(error, StillroomError):
        error = InternalError(f"the server failed with {type(error).__name__}; its output says where")
    return failure(error)


def _completed(spec: dict[str, Any]) -> dict[str, Any]:
    components = spec["components"]
    components["securitySchemes"] = _KEY_SCHEMES
    spec["security"] = [{name: []} for name in _KEY_SCHEMES]
    for route in (route for methods in spec["paths"].values() for route in methods.values()):
        for content in route.get("requestBody", {}).get("content", {}).values():
            parts = content["schema"].pop("$defs", {})
            components["schemas"].update({f"{name}Argument": part for name, part in parts.items()})
    return spec
