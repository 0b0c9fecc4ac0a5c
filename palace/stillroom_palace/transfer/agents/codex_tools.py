"""Codex's tool calls.

A model either calls tools directly, or sends `exec` a script that calls them. Recent versions also write an item
for each command, patch and MCP call that ends. It alone tells what a script did, and how a long command ended.
"""

import re
import shlex
import zlib
from dataclasses import replace
from typing import Any

from stillroom_palace.model.entries import Content, Kind, Skip
from stillroom_palace.transfer.reading import tools, turns
from stillroom_palace.transfer.reading.jsonl import Row, text_field

_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,9})$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_SHELL_HEADERS = ("Exit code: ", "Chunk ID: ", "Wall time: ")
_ITEMISED_TOOL = re.compile(r"\btools\W{1,2}(?:exec_command|write_stdin|shell|apply_patch|mcp__)")
_MOST_NOTED = 200
# The exit code of a command that Codex itself ended, such as a server that outlived the session.
_KILLED = -1


class Calls:
    def __init__(self, state: dict[str, Any]) -> None:
        self._state, self._open = state, turns.OpenCalls(state.setdefault("calls", {}))

    def opened(self, call_id: str, item: Row) -> Content | Skip:
        namespace, name = text_field(item, "namespace"), text_field(item, "name")
        if item.get("type") == "local_shell_call":
            return self._open.open(call_id, "shell", _arguments(item.get("action")))
        written = item.get("arguments", item.get("input"))
        arguments = _arguments(written)
        is_wrapper = name == "exec" and _ITEMISED_TOOL.search(str(written))
        if self._state.get("itemised") and (is_wrapper or (name == "wait" and self._state.get("yielded"))):
            self._note("scripts", call_id, True)
            return turns.BOOKKEEPING
        if name == "write_stdin":
            self._note("polls", call_id, str(arguments.get("session_id")))
        tool = f"{namespace.rstrip('_')}__{name}" if namespace.startswith("mcp__") else name
        call = self._open.open(call_id, tool, arguments)
        return _formerly(call, call_id) if namespace else call

    def closed(self, call_id: str, written: str) -> Content | Skip:
        if self._noted("scripts").pop(call_id, None):
            self._state["yielded"] = written.startswith("Script running")
            # What a script prints repeats its tools' output. Only its own error is news.
            error = written.rpartition("Script error:")[2].strip() if "Script error:" in written else ""
            if not (error and written.startswith("Script failed")):
                return turns.BOOKKEEPING
            script = tools.Call("exec", None, "exec", False)
            return _formerly(tools.describe_result(call_id, script, error, failed=True), call_id)
        call, (output, failed) = self._open.close(call_id), _outcome(written)
        failed = self._noted("failed").pop(call_id, failed) or written.startswith("Script failed")
        process = self._noted("polls").pop(call_id, "")
        if self._noted("ended").pop(process, None):
            return turns.BOOKKEEPING
        if running := _RUNNING.search(written.partition("\nOutput:")[0]):
            size, checksum = self._noted("running").get(running[1], (0, 0))
            self._note("running", running[1], (size + len(output), _checksum(output, checksum)))
        return tools.describe_result(call_id, call, output, failed=failed)

    def completed(self, item: Row) -> list[Content | Skip]:
        """Return what no call and output of the model's own will tell."""
        state, call_id = self._state, text_field(item, "id")
        # Versions that write no items for tools write one for a plan.
        state["itemised"] = state.get("itemised") or item.get("type") != "Plan"
        if not (use := _use(item)) or item.get("source") == "unified_exec_interaction":
            return [turns.BOOKKEEPING]
        tool, arguments, output = use
        code = item.get("exit_code")
        failed = bool(code) or item.get("status") in ("failed", "declined")
        if call_id in state["calls"]:
            if failed:
                self._note("failed", call_id, True)
            return [turns.BOOKKEEPING]
        process, script = text_field(item, "process_id"), next(reversed(self._noted("scripts")), "")
        shown = self._noted("running").pop(process, None)
        if not (shown or script or call_id.startswith("exec-") or item.get("source") == "user_shell"):
            return [turns.BOOKKEEPING]
        if process and code == _KILLED:
            code, failed = None, False
        if shown:
            self._note("ended", process, True)
            size, checksum = shown
            output = output[size:] if _checksum(output[:size]) == checksum else output
        call, asked = tools.describe_call(call_id, tool, arguments)
        result = tools.describe_result(call_id, call, _worded(code, output), failed=failed)
        if not shown:
            return [_formerly(asked, script), _formerly(result, script)]
        # The call comes again so that exclusions are applied to its result.
        poll = next((poll for poll, polled in self._noted("polls").items() if polled == process), "")
        return [_formerly(asked, call_id), _formerly(result, poll, is_result=True)]

    def _noted(self, name: str) -> dict[str, Any]:
        noted: dict[str, Any] = self._state.setdefault(name, {})
        return noted

    def _note(self, name: str, key: str, value: object) -> None:
        (noted := self._noted(name))[key] = value
        if len(noted) > _MOST_NOTED:
            del noted[next(iter(noted))]


def text_of(content: object) -> str:
    texts = (text_field(part, "text") or text_field(part, "content") for part in turns.blocks(content))
    return "\n".join(filter(None, texts))


def _formerly(content: Content | Skip, call_id: str, *, is_result: bool = False) -> Content | Skip:
    if isinstance(content, Skip) or not call_id:
        return content
    return replace(content, formerly=Content("tool", Kind.CALL, "", call_id=call_id, is_result=is_result))


def _checksum(text: str, before: int = 0) -> int:
    return zlib.crc32(text.encode(errors="replace"), before)


def _use(item: Row) -> tuple[str, object, str] | None:
    """Return an item's tool, arguments and output."""
    match item.get("type"):
        case "CommandExecution":
            command = _arguments({"command": item.get("command")})
            return "exec_command", command, text_field(item, "aggregated_output")
        case "FileChange":
            changes = turns.mapping(item.get("changes"))
            patch = "\n".join(_patch(path, turns.mapping(change)) for path, change in changes.items())
            return "apply_patch", _arguments(patch), text_field(item, "stdout") + text_field(item, "stderr")
        case "McpToolCall":
            tool = f"mcp__{text_field(item, 'server')}__{text_field(item, 'tool')}"
            output = text_of(turns.mapping(item.get("result")).get("content"))
            return tool, item.get("arguments"), output or text_field(item.get("error"), "message")
    return None


def _patch(path: str, change: Row) -> str:
    added = text_field(change, "content").splitlines(keepends=True) if change.get("type") == "add" else []
    body = text_field(change, "unified_diff") or "".join(f"+{line}" for line in added)
    return f"*** {text_field(change, 'type').title()} File: {path}\n{body}"


def _arguments(written: object) -> dict[str, Any]:
    """Give a command as one text, and a patch the name of its first file, as other hosts do."""
    fields = dict(turns.mapping(written)) or {"input": written}
    if (path := tools.patched_file(text_field(fields, "input"))) is not None:
        return {"file_path": path, **fields}
    command = fields.pop("cmd", None) or fields.pop("command", None)
    if isinstance(command, list):
        words = list(map(str, command))
        command = words[2] if len(words) == 3 and words[1] in ("-lc", "-c") else shlex.join(words)
    return {"command": command, **fields}


def _outcome(written: str) -> tuple[str, bool]:
    """Take a command's output out of the report around it, which is JSON or lines of text by version."""
    report = turns.mapping(written) if written.startswith("{") else {}
    code, output = None, written
    if "output" in report and "metadata" in report:
        code, output = turns.mapping(report["metadata"]).get("exit_code"), text_field(report, "output")
    elif written.startswith(_SHELL_HEADERS) and "\nOutput:" in written:
        header, _, output = written.partition("\nOutput:")
        code, output = (found := _EXIT_CODE.search(header)) and int(found[1]), output.removeprefix("\n")
    return _worded(code, output), bool(code)


def _worded(code: object, output: str) -> str:
    return f"Exit code {code}\n{output}".rstrip() if code else output
