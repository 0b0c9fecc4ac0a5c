"""Play three short Claude Code sessions through the real hooks, in a throwaway home.

Only the dialogue is scripted. The hook command, the queue, the worker and the briefing are the real ones.
"""

import json
import os
import subprocess
import tempfile
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from stillroom.hosts import installed_command
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home
from stillroom_events.operations.setup import Demo

PATIENCE_S = 120
WRONG_COMMAND, RIGHT_COMMAND = "alembic upgrade head", "uv run alembic upgrade head"
WRONG_ERROR = "bash: alembic: command not found"


def play(home: Home, request: Demo) -> dict[str, Any]:
    """Play the sessions, and leave no process and no file behind."""
    with tempfile.TemporaryDirectory(prefix="stillroom-demo-") as folder:
        stage = Stage(Path(folder).resolve())
        try:
            # Starts the worker, so that the first captures already travel by its queue.
            stage.settle()
            first = first_session(stage)
            stage.settle()
            second = second_session(stage)
            stage.settle()
            third = third_session(stage)
            status = stage.settle()
        finally:
            stage.stillroom("stop")
    if WRONG_ERROR not in third.briefing:
        raise StillroomError("the demo's third session was not warned of the mistake")
    return {
        "first_session": first.turns,
        "second_session": second.turns,
        "third_session": third.turns,
        "briefing": third.briefing,
        "queue_backend": status["queue"]["backend"],
        "warnings": status["warnings"],
    }


def first_session(stage: "Stage") -> "Session":
    session = Session(stage)
    session.ask(
        "Some customers were refunded twice. We decided to keep idempotency keys in PostgreSQL instead of "
        "Redis, because a key must commit in the same transaction as its refund."
    )
    session.shell(WRONG_COMMAND, WRONG_ERROR, exit_code=127)
    session.shell(RIGHT_COMMAND, "Running upgrade 41c2 -> 9be7, unique index on refunds.request_key")
    session.answer("A retried request now finds its key and returns the first refund.")
    session.end()
    return session


def second_session(stage: "Stage") -> "Session":
    session = Session(stage)
    session.ask("Record when each idempotency key was made.")
    session.shell(WRONG_COMMAND, WRONG_ERROR, exit_code=127)
    session.shell(RIGHT_COMMAND, "Running upgrade 9be7 -> c0d4, add refunds.keyed_at")
    session.answer("Each key now has a `keyed_at` time.\n\nStill to do: expire keys older than 30 days.")
    session.end()
    return session


def third_session(stage: "Stage") -> "Session":
    session = Session(stage)
    session.ask("Let's pick up where we left off.")
    session.shell(RIGHT_COMMAND, "Running upgrade c0d4 -> 77ab, index on refunds.keyed_at")
    session.answer("Keys older than 30 days now expire.")
    session.end()
    return session


class Stage:
    """A throwaway home and project, and this installation's commands run within them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.project = folder / "payments"
        self.project.mkdir()
        # The user's own settings stay out: their `redis_url` would mix these jobs with real ones.
        self.env = {key: value for key, value in os.environ.items() if not key.startswith("STILLROOM_")}
        self.env |= {"STILLROOM_HOME": str(folder / "home"), "CLAUDE_PROJECT_DIR": str(self.project)}

    def stillroom(self, *arguments: str) -> dict[str, Any]:
        result: dict[str, Any] = json.loads(self.execute("stillroom", *arguments, "--json"))
        return result

    def settle(self) -> dict[str, Any]:
        """The status, once no job is pending. `drain` would wait for the embedding model as well."""
        deadline = time.monotonic() + PATIENCE_S
        while (status := self.stillroom("status"))["queue"]["pending"]:
            if time.monotonic() > deadline:
                raise StillroomError(f"the demo's messages were still not stored after {PATIENCE_S} s")
            time.sleep(0.05)
        return status

    def execute(self, command: str, *arguments: str, stdin: str = "") -> str:
        done = subprocess.run(
            [installed_command(command), *arguments],
            cwd=self.project,
            env=self.env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
        )
        if done.returncode:
            cause = (done.stderr or done.stdout).strip().rpartition("\n")[2]
            raise StillroomError(f"`{command} {arguments[0]}` failed in the demo: {cause}")
        return done.stdout


class Session:
    """Does what Claude Code does: appends to a transcript, and calls the hook at each event."""

    def __init__(self, stage: Stage) -> None:
        self.turns: list[dict[str, str]] = []
        self._stage = stage
        self._id = str(uuid.uuid4())
        self._transcript = stage.folder / f"{self._id}.jsonl"
        self._last_row: str | None = None
        self._prompt_id: str | None = None
        printed = self._hook("SessionStart", source="startup")
        self.briefing: str = json.loads(printed)["hookSpecificOutput"]["additionalContext"] if printed else ""

    def ask(self, text: str) -> None:
        self._prompt_id = str(uuid.uuid4())
        self._hook("UserPromptSubmit", prompt=text)
        self._append("user", text, promptId=self._prompt_id)
        self.turns.append({"role": "user", "text": text})

    def shell(self, command: str, output: str, exit_code: int = 0) -> None:
        """Record a command and its output. Nothing is run."""
        call_id, arguments = f"toolu_{uuid.uuid4().hex[:20]}", {"command": command}
        call = {"tool_name": "Bash", "tool_input": arguments, "tool_use_id": call_id}
        self._append("assistant", [{"type": "tool_use", "id": call_id, "name": "Bash", "input": arguments}])
        response: object
        if exit_code:
            output = f"Exit code {exit_code}\n{output}"
            response = f"Error: {output}"
            self._hook("PostToolUseFailure", **call, error=output, is_interrupt=False)
        else:
            response = {"stdout": output, "stderr": "", "interrupted": False, "isImage": False}
            self._hook("PostToolUse", **call, tool_response=response)
        block = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": exit_code != 0}
        self._append("user", [block], promptId=self._prompt_id, toolUseResult=response)
        self.turns.append({"role": "tool", "text": f"$ {command}\n{output}"})

    def answer(self, text: str) -> None:
        self._append("assistant", [{"type": "text", "text": text}])
        self._hook("Stop", last_assistant_message=text, stop_hook_active=False)
        self.turns.append({"role": "assistant", "text": text})

    def end(self) -> None:
        self._hook("SessionEnd", reason="prompt_input_exit")

    def _hook(self, event: str, **fields: object) -> str:
        payload = {
            "session_id": self._id,
            "transcript_path": str(self._transcript),
            "cwd": str(self._stage.project),
            "hook_event_name": event,
            **({"prompt_id": self._prompt_id} if self._prompt_id else {}),
            **fields,
        }
        return self._stage.execute("stillroom-hook", "claude-code", stdin=json.dumps(payload)).strip()

    def _append(self, role: str, content: object, **fields: object) -> None:
        parent, self._last_row = self._last_row, str(uuid.uuid4())
        row = {
            "parentUuid": parent,
            "isSidechain": False,
            "type": role,
            "message": {"role": role, "content": content},
            "uuid": self._last_row,
            "timestamp": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "cwd": str(self._stage.project),
            "sessionId": self._id,
            **fields,
        }
        with self._transcript.open("a", encoding="utf-8") as transcript:
            transcript.write(json.dumps(row, separators=(",", ":")) + "\n")
