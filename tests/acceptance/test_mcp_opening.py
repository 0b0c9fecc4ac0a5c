"""The opening that `stillroom mcp` answers by itself is the one that the SDK would give."""

import json
import subprocess
import sys

import pytest
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS

from stillroom.mcp.stdio import WITH_HANDSHAKE

CLIENT = {"name": "editor", "version": "1"}
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": CLIENT}
FIELDS = {"protocolVersion": "2026-07-28", "clientCapabilities": {}, "clientInfo": CLIENT}
META = {"_meta": {f"io.modelcontextprotocol/{key}": value for key, value in FIELDS.items()}}
OURS = "from stillroom.mcp.stdio import serve_stdio; serve_stdio(read_only=False)"
SDK = (
    "from stillroom.mcp.server import take_over; take_over(sys.stdin, sys.stdout, [], False, read_only=False)"
)


def replies(program, messages):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([sys.executable, "-c", f"import sys; {program}"], **pipes) as server:
        for number, (method, params) in enumerate(messages):
            request = {} if method.startswith("notifications/") else {"id": number}
            message = {"jsonrpc": "2.0", "method": method, "params": params, **request}
            print(json.dumps(message), file=server.stdin, flush=True)
            if request:
                yield json.loads(server.stdout.readline())


@pytest.mark.parametrize(
    "messages",
    [
        [("initialize", HELLO), ("notifications/initialized", {}), ("tools/list", {}), ("tools/list", {})],
        [("server/discover", META), ("tools/list", META), ("tools/list", META)],
    ],
    ids=["handshake", "stateless"],
)
def test_the_opening_is_answered_as_the_sdk_does_and_only_once(messages):
    assert list(replies(OURS, messages)) == list(replies(SDK, messages))


def test_the_tools_are_listed_without_the_sdk():
    without = f"sys.modules['mcp'] = None; {OURS}"
    _, listed = replies(without, [("initialize", HELLO), ("tools/list", {})])
    assert "search" in [tool["name"] for tool in listed["result"]["tools"]]
    assert set(WITH_HANDSHAKE) <= set(HANDSHAKE_PROTOCOL_VERSIONS)
