"""Timing `history` and `show` as whole commands. The palace's own text has no edits, so coding sessions are added."""

import json
import os
import statistics
import subprocess
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from evals.recall.corpus import opaque_id
from evals.timing import seconds, start_python
from stillroom import Client
from stillroom.hosts import installed_command

SESSIONS, TASKS, EDITS, FILES = 200, 5, 5, 100
_ROUNDS = 11


def _messages(project: Path, session: int) -> Iterator[tuple[str, Any]]:
    for task in range(session * TASKS, (session + 1) * TASKS):
        yield "user", f"Raise the retry limit of payment client {task}"
        for edit in range(task * EDITS, (task + 1) * EDITS):
            path = str(project / f"src/client_{edit % FILES}.py")
            change = {"file_path": path, "old_string": "LIMIT = 0", "new_string": f"LIMIT = {edit}"}
            yield "assistant", [{"type": "tool_use", "id": f"call{edit}", "name": "Edit", "input": change}]
            yield "user", [{"type": "tool_result", "tool_use_id": f"call{edit}", "content": "Updated."}]
        yield "assistant", [{"type": "text", "text": f"Client {task} now retries more often."}]


def _write_sessions(project: Path, out: Path) -> None:
    out.mkdir(exist_ok=True)
    for session in range(SESSIONS):
        name, start = (
            opaque_id("coding", session),
            datetime(2025, 1, 1, tzinfo=UTC) + timedelta(hours=session),
        )
        rows = (
            {
                "type": role,
                "uuid": opaque_id(name, nth),
                "parentUuid": opaque_id(name, nth - 1) if nth else None,
                "sessionId": name,
                "cwd": str(project),
                "timestamp": (start + timedelta(seconds=nth)).isoformat(),
                "message": {"role": role, "content": content},
            }
            for nth, (role, content) in enumerate(_messages(project, session))
        )
        (out / f"{name}.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows), "utf-8")


def measure(client: Client, home: Path, folder: Path) -> dict[str, float]:
    (project := folder / "wing-0").mkdir(exist_ok=True)
    _write_sessions(project, folder / "coding")
    client.call("mine", paths=[folder / "coding"], wing="wing-0")
    client.call("drain")
    if not client.call("history", target="src/client_7.py", wing="wing-0", project=str(project))["more"]:
        raise SystemExit("cannot measure: the coding sessions have no history")
    commands = {
        "history PATH": ["history", "src/client_7.py"],
        "history COMMIT": ["history", "1a2b3c4"],
        "show": ["show"],
        "show SESSION": ["show", opaque_id("coding", 7)[:8]],
    }
    figures, environment = {}, {**os.environ, "STILLROOM_HOME": str(home)}
    for name, words in commands.items():
        command = [installed_command("stillroom"), *words, "--wing", "wing-0"]
        run = partial(subprocess.run, command, cwd=project, env=environment, capture_output=True, check=True)
        pairs = [(seconds(run), seconds(start_python)) for _ in range(_ROUNDS)]
        took, start = map(statistics.median, zip(*pairs, strict=True))
        figures[f"{name}, starts"] = took / start
    return figures
