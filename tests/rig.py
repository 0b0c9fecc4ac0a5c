"""Drives the installed commands as a user and a host would."""

import json
import os
import subprocess
import sys
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path

BIN = Path(sys.executable).parent


class Rig:
    def __init__(self, root, home=None):
        self.root = root
        self.home = home or root / "home"
        self.project = root / "shop"
        self.project.mkdir(exist_ok=True)
        self.env = {}

    def run(self, program, *words, stdin=b"", cwd=None, env=None):
        own = {name: value for name, value in os.environ.items() if not name.startswith("STILLROOM_")}
        return subprocess.run(
            [str(BIN / program), *map(str, words)],
            input=stdin,
            capture_output=True,
            cwd=cwd or self.project,
            env={**own, "STILLROOM_HOME": str(self.home), **self.env, **(env or {})},
            timeout=240,
        )

    def cli(self, *words, **options):
        """Run a command that must succeed, and return its JSON."""
        done = self.run("stillroom", words[0], "--json", *words[1:], **options)
        assert done.returncode == 0, done.stderr.decode()
        return json.loads(done.stdout)

    def hook(self, event, session="s1", project=None, env=None, **fields):
        """Fire a Claude Code hook, and return what it injects."""
        project = project or self.project
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(project), **fields}
        done = self.run(
            "stillroom-hook",
            "claude-code",
            stdin=json.dumps(payload, default=str).encode(),
            env={"CLAUDE_PROJECT_DIR": str(project), **(env or {})},
        )
        assert (done.returncode, done.stderr) == (0, b"")
        return json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"] if done.stdout else ""

    def transcript(self, session="s1", project=None):
        return Transcript(self.root / "transcripts" / f"{session}.jsonl", session, project or self.project)

    def configure(self, text):
        self.home.mkdir(exist_ok=True)
        (self.home / "config.toml").write_text(text)

    def texts(self, query, *flags):
        return [hit["text"] for hit in self.cli("search", query, *flags)["results"]]

    def stop(self):
        self.run("stillroom", "stop")


class Transcript:
    """A Claude Code transcript that grows as a session would write it."""

    def __init__(self, path, session, project):
        self.path, self.session, self.project = path, session, project
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()

    def row(self, kind, content, at=None, **fields):
        row = {
            "type": kind,
            "uuid": str(uuid.uuid4()),
            "sessionId": self.session,
            "cwd": str(self.project),
            "timestamp": at or datetime.now(UTC).isoformat(),
            "message": {"role": kind, "content": content},
            **fields,
        }
        with self.path.open("a") as file:
            file.write(json.dumps(row) + "\n")
        return self

    def user(self, text, **fields):
        return self.row("user", text, **fields)

    def assistant(self, text, **fields):
        return self.row("assistant", [{"type": "text", "text": text}], **fields)

    def tool(self, name, arguments, output, failed=False, call_id=None, **fields):
        call_id = call_id or f"toolu_{uuid.uuid4().hex[:20]}"
        self.row(
            "assistant", [{"type": "tool_use", "id": call_id, "name": name, "input": arguments}], **fields
        )
        result = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": failed}
        return self.row("user", [result], **fields)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return result
