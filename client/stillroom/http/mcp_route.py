"""/mcp: the MCP server over streamable HTTP, and the calls that palace-daemon takes without a handshake."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Literal

from fastapi import Request
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import BaseModel, Field, ValidationError
from starlette.types import Receive, Scope, Send

from stillroom.http import daemon
from stillroom.http.gateway import Gateway
from stillroom.http.guard import replaying
from stillroom.http.replies import Json, line
from stillroom.mcp.server import build_server
from stillroom.tool_calls import CallLog
from stillroom_events.errors import StillroomError

_FAILED = -32000


class _Tool(BaseModel):
    name: str = Field(pattern="^mempalace_")
    arguments: dict[str, Any] | None = None


class _DaemonCall(BaseModel):
    id: int | str | None = None
    method: Literal["tools/call"]
    params: _Tool


class McpRoute:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        # A read-only key writes nothing, not even an event.
        logs = {False: CallLog(gateway.home, "mcp"), True: None}
        # With sessions, because older clients are asked for a confirmation in the middle of a call.
        self._managers = {
            read_only: StreamableHTTPSessionManager(
                build_server(gateway.caller, read_only=read_only, log=log)
            )
            for read_only, log in logs.items()
        }

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self._managers[False].run(), self._managers[True].run():
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        request.state.is_agent = True
        body = await request.body()
        try:
            call = _DaemonCall.model_validate_json(body)
        except ValidationError:
            manager = self._managers[request.state.access.read_only]
            await manager.handle_request(scope, replaying(body, receive), send)
        else:
            reply = Json({"jsonrpc": "2.0", "id": call.id, **await self._outcome(request, call.params)})
            await reply(scope, receive, send)

    async def _outcome(self, request: Request, tool: _Tool) -> dict[str, Any]:
        try:
            result = await daemon.run_tool(self._gateway, request, tool.name, tool.arguments or {})
        except StillroomError as error:
            return {"error": {"code": _FAILED, "message": line(error)}}
        return {"result": {"content": [{"type": "text", "text": json.dumps(result)}]}}
