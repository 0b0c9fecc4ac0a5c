"""One live call through each way that a model gets at memory. Each returns what the model would be given."""

import asyncio
import json
import os
import shutil
import ssl
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from stillroom.connection import running_at
from stillroom.hosts import claude_code, claude_code_plugin
from stillroom_events import settings
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, probes

_ANSWER_S = 20.0
_HAS_STILLROOM = "import importlib.util; print(bool(importlib.util.find_spec('stillroom')))"
# Nothing is logged or set up, and no choice of the user's passes for broken wiring.
_QUIET = {
    "EMIT_EVENTS": "0",
    "SETUP_IF_MISSING": "0",
    "PAUSED": "0",
    "EXCLUDE": ",",
    "BRIEFING_TOKENS": "1500",
}


class NotTried(Exception):
    """The surface is not installed for this palace, or cannot be called from here. That is no failure."""


@dataclass(frozen=True)
class Errand:
    """What to ask for: the briefing of a project, or a search."""

    home: Home
    project: str
    search: dict[str, Any]

    def environment(self, own: Mapping[str, str] = {}) -> dict[str, str]:
        ours = {f"STILLROOM_{key}": value for key, value in {**_QUIET, "HOME": self.home.path}.items()}
        return {**os.environ, "CLAUDE_PROJECT_DIR": self.home.path, **own, **ours}

    def require_this_palace(self, named: Sequence[str]) -> None:
        if any(os.path.realpath(Home(path).path) != os.path.realpath(self.home.path) for path in named):
            raise NotTried("it serves another palace")


def hooks(errand: Errand) -> str:
    wiring = claude_code.HOOKS.wiring()
    if not (wiring.commands or wiring.plugin):
        raise NotTried("Claude Code is not connected")
    errand.require_this_palace(wiring.homes)
    if wiring.disabled:
        raise StillroomError("disableAllHooks is set")
    own = {"CLAUDE_PROJECT_DIR": errand.project}
    if not wiring.commands:
        plugin = claude_code_plugin.installed()
        command, own = ["/bin/sh", "-c", plugin.start_hook], {**own, **plugin.environment}
    elif wiring.missing:
        raise StillroomError(f"no hook is installed for {', '.join(wiring.missing)}")
    else:
        command = [wiring.commands[0], claude_code.INSTALLER.name]
    payload = {"hook_event_name": "SessionStart", "session_id": probes.SESSION_PREFIX, "source": "startup"}
    printed = _run(errand, command, payload, own)
    try:
        return str(json.loads(printed)["hookSpecificOutput"]["additionalContext"])
    except (ValueError, KeyError, TypeError):
        raise StillroomError("the hook printed no context for the model") from None


def mcp_server(errand: Errand) -> str:
    server = claude_code.MCP_SERVER.entry()
    if server is None and claude_code.HOOKS.wiring().plugin:
        server = claude_code_plugin.installed().mcp_server
    if server is None:
        raise NotTried("Claude Code has no such server")
    own = {name: str(value) for name, value in server.get("env", {}).items()}
    errand.require_this_palace([own["STILLROOM_HOME"]] if own.get("STILLROOM_HOME") else [])
    return asyncio.run(_over_mcp(errand, server["command"], server["args"], errand.environment(own)))


async def _over_mcp(errand: Errand, command: str, arguments: list[str], environment: dict[str, str]) -> str:
    import mcp
    from mcp.client.stdio import stdio_client

    program = mcp.StdioServerParameters(
        command=command, args=arguments, env=environment, cwd=errand.home.path
    )
    with TemporaryFile("w+", encoding="utf-8", errors="replace") as errors:
        try:
            async with asyncio.timeout(_ANSWER_S), mcp.Client(stdio_client(program, errors)) as client:
                result = await client.call_tool("search", errand.search)
        except (ExceptionGroup, mcp.MCPError, OSError, ValueError) as error:
            errors.seek(0)
            cause = getattr(error, "strerror", None) or _last_line(errors.read()) or "it did not answer"
            raise StillroomError(f"{command}: {cause}") from None
    text = "\n".join(block.text for block in result.content if block.type == "text")
    if result.is_error:
        raise StillroomError(text)
    return text


def amplifier_tool(errand: Errand) -> str:
    """Amplifier installs the package into its own environment, so the call must run there."""
    command = shutil.which("amplifier")
    if command is None or not (python := Path(command).resolve().with_name("python")).exists():
        raise NotTried("there is no `amplifier` command with an environment of its own")
    if _run(errand, [str(python), "-c", _HAS_STILLROOM], {}).strip() != "True":
        raise NotTried("Amplifier lacks the bundle")
    return _run(
        errand, [str(python), "-m", "stillroom.amplifier.trial"], {"operation": "search", **errand.search}
    )


def http_server(errand: Errand) -> str:
    import httpx

    if (url := running_at(errand.home)) is None:
        raise NotTried("it is not running")
    key_file, key = Path(errand.home.join("api-key")), settings.for_server(errand.home).api_key
    if not key and key_file.exists():
        key = key_file.read_text(encoding="utf-8", errors="replace").strip()
    try:
        reply = httpx.post(
            f"{url}/api/search",
            json=errand.search,
            headers={b"X-API-Key": key.encode()},
            timeout=_ANSWER_S,
            trust_env=False,
        )
    except httpx.HTTPError as error:
        if _is_distrust(error):
            raise NotTried("its certificate is not valid for its own address") from None
        raise StillroomError(f"{url} does not answer ({type(error).__name__})") from None
    if reply.status_code == 401:
        raise NotTried("it was started with a key that this process lacks")
    if reply.status_code != 200:
        raise StillroomError(f"{url} answered with status {reply.status_code}")
    return reply.text


def _is_distrust(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


def _run(errand: Errand, command: list[str], payload: dict[str, Any], own: Mapping[str, str] = {}) -> str:
    try:
        done = subprocess.run(
            command,
            input=json.dumps(payload),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=errand.environment(own),
            cwd=errand.home.path,
            timeout=_ANSWER_S,
        )
    except OSError as error:
        raise StillroomError(f"{command[0]} cannot be run: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise StillroomError(f"it did not end within {_ANSWER_S:g} s") from None
    if done.returncode or (done.stderr.strip() and not done.stdout):
        raise StillroomError(_last_line(done.stderr) or f"it ended with status {done.returncode}")
    return done.stdout


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]
