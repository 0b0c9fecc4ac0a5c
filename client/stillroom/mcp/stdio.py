"""`stillroom mcp`. The SDK takes seconds to import, and a host may begin its first turn without the tools
of a server that is late. So the opening is answered here, and the SDK takes over once the tools are listed.
"""

import json
import os
from typing import Any, TextIO

from stillroom.mcp.tools import INSTRUCTIONS, NAME, TOOLS
from stillroom_events import __version__
from stillroom_events.errors import StillroomError

# Any other revision is the SDK's to negotiate.
WITH_HANDSHAKE = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_STATELESS = "2026-07-28"
_META = "io.modelcontextprotocol/"
_SERVER = {"name": NAME, "version": __version__}
_ABOUT = {"capabilities": {"tools": {"listChanged": False}}, "instructions": INSTRUCTIONS}
_STATELESS_RESULT = {
    "resultType": "complete",
    "cacheScope": "private",
    "ttlMs": 0,
    "_meta": {f"{_META}serverInfo": _SERVER},
}


def serve_stdio(*, read_only: bool) -> None:
    if project := os.environ.get("CLAUDE_PROJECT_DIR"):
        try:
            os.chdir(project)
        except OSError as error:
            raise StillroomError(f"CLAUDE_PROJECT_DIR is {project}: {error.strerror}") from error
    incoming = os.fdopen(os.dup(0), encoding="utf-8", errors="replace")
    outgoing = os.fdopen(os.dup(1), "w", encoding="utf-8")
    # Neither a child process nor a stray print may touch the conversation.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    tools = [tool.listing() for tool in TOOLS if tool.access == "read" or not read_only]
    if opening := _answer_opening(incoming, outgoing, tools):
        from stillroom.mcp.server import take_over

        take_over(incoming, outgoing, *opening, read_only=read_only)


def _answer_opening(
    incoming: TextIO, outgoing: TextIO, tools: list[dict[str, Any]]
) -> tuple[list[str], bool] | None:
    """Return the lines that the SDK must still see and whether the first is answered, or None at the end."""
    handshake: list[str] = []
    while line := incoming.readline():
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            message = None
        match message:
            case {"method": "notifications/initialized"} if handshake:
                handshake.append(line)
                continue
            case {"jsonrpc": "2.0", "id": int() | str(), "method": str(method)} if result := _result(
                method, message.get("params"), tools, greeted=bool(handshake)
            ):
                reply = {"jsonrpc": "2.0", "id": message["id"], "result": result}
                print(json.dumps(reply), file=outgoing, flush=True)
            case _:
                return [*handshake, line], bool(handshake)
        if method == "initialize":
            handshake.append(line)
        elif method == "tools/list":
            return handshake, bool(handshake)
    return None


def _result(
    method: str, params: object, tools: list[dict[str, Any]], *, greeted: bool
) -> dict[str, Any] | None:
    if greeted:
        return {"tools": tools} if method == "tools/list" else None
    match method, params:
        case "initialize", {
            "protocolVersion": version,
            "capabilities": dict(),
            "clientInfo": {"name": str(), "version": str()},
        } if version in WITH_HANDSHAKE:
            return {**_ABOUT, "protocolVersion": version, "serverInfo": _SERVER}
        case _, {"_meta": dict(meta)} if meta.get(f"{_META}protocolVersion") == _STATELESS:
            if method == "server/discover":
                return {**_STATELESS_RESULT, **_ABOUT, "supportedVersions": [_STATELESS]}
            if method == "tools/list":
                return {**_STATELESS_RESULT, "tools": tools}
    return None
