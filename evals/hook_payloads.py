"""What each host sends its hooks for a prompt and for a shell command, and what it writes meanwhile."""

import json
import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

Payload = dict[str, Any]
_ARGUMENTS = {"command": "pytest -v tests/test_orders.py", "description": "Run the order tests"}
_OUTPUT = "\n".join(f"tests/test_orders.py::test_refund_case_{n} PASSED [{n * 2:3}%]" for n in range(50))
_PROMPT_EVENTS = {
    "claude-code": "UserPromptSubmit",
    "codex": "UserPromptSubmit",
    "copilot": "userPromptSubmitted",
    "cursor": "beforeSubmitPrompt",
    "gemini": "BeforeAgent",
    "opencode": "prompt",
}


def session(host: str, project: Path, session_id: str) -> Payload:
    match host:
        case "copilot":
            return {"sessionId": session_id, "cwd": str(project)}
        case "cursor":
            return {"conversation_id": session_id, "workspace_roots": [str(project)]}
        case "opencode":
            return {"session_id": session_id, "directory": str(project)}
    return {"session_id": session_id, "cwd": str(project)}


def prompt(host: str, project: Path, text: str) -> tuple[str, Payload]:
    """Each is of a new session, or its reminder would be given only once."""
    key = "text" if host == "opencode" else "prompt"
    return _PROMPT_EVENTS[host], {**session(host, project, str(uuid.uuid4())), key: text}


def command(host: str, project: Path) -> tuple[str, Payload]:
    """For a host that is filed from its transcript, that grows too, so that every capture stores something."""
    call = f"call_{uuid.uuid4().hex}"
    output, session_id = f"{_OUTPUT}\nrun {call}", f"speed-{host}"
    sent = session(host, project, session_id)
    use = {**sent, "tool_name": "Bash", "tool_use_id": call, "tool_input": _ARGUMENTS}
    path, now = project.parent / host / "chats" / f"session-{host}.jsonl", datetime.now(UTC).isoformat()
    match host:
        case "claude-code":
            return "PostToolUse", {
                **use,
                "tool_response": {"stdout": output, "stderr": "", "interrupted": False},
            }
        case "cursor":
            result = json.dumps({"exitCode": 0, "stdout": output})
            return "postToolUse", {**use, "tool_name": "Shell", "tool_output": result}
        case "opencode":
            state = {"status": "completed", "input": _ARGUMENTS, "output": output, "metadata": {"exit": 0}}
            return "tool", {**sent, "id": call, "tool": "bash", "state": state}
        case "codex":
            item = {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": output}],
            }
            _append(
                path,
                {"type": "session_meta", "timestamp": now, "payload": {"id": session_id, **sent}},
                {"type": "response_item", "timestamp": now, "payload": item},
            )
            return "PostToolUse", {**use, "tool_response": output, "transcript_path": str(path)}
        case "gemini":
            _append(
                path,
                {"sessionId": session_id, "projectHash": "speed", "startTime": now, "kind": "main"},
                {"id": call, "timestamp": now, "type": "gemini", "content": output},
            )
            use.update(tool_name="run_shell_command", tool_response={"llmContent": f"Output: {output}"})
            return "AfterTool", {**use, "transcript_path": str(path)}
        case "copilot":
            start = {"sessionId": session_id, "copilotVersion": "1", "context": sent}
            _append(
                path,
                {"type": "session.start", "timestamp": now, "data": start},
                {"type": "assistant.message", "id": call, "timestamp": now, "data": {"content": output}},
            )
            sent.update(toolName="bash", toolArgs=_ARGUMENTS, toolResult={"textResultForLlm": output})
            return "postToolUse", {**sent, "transcriptPath": str(path)}
    raise ValueError(f"there is no payload for {host}")


def _append(transcript: Path, header: Payload, row: Payload) -> None:
    rows = [row] if transcript.exists() else [header, row]
    transcript.parent.mkdir(parents=True, exist_ok=True)
    with transcript.open("a", encoding="utf-8") as file:
        file.writelines(f"{json.dumps(one)}\n" for one in rows)
