"""Drives the installed commands as a user and a host would."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
import time
import uuid
from contextlib import closing
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path

import psutil

BIN = Path(sys.executable).parent
UNHURRIED = {"PYTHONPATH": str(Path(__file__).parent / "unhurried")}
UNHURRIED_CODE = Path(UNHURRIED["PYTHONPATH"], "sitecustomize.py").read_text()
# For `in_the_worker`. A silent worker is still reported as stalled, and waited for.
NEVER_REPLACED = (
    "from stillroom_workers.runtime import watchdog; watchdog.end_if_hung = lambda home, pid: False"
)
# Or a test that compares events, facts or diaries would fail at the hour of a pass.
NO_UPKEEP = {f"STILLROOM_{name}_SCHEDULE": "off" for name in ("GARDEN", "DECAY", "CHECK")}


class Rig:
    def __init__(self, root, home=None):
        self.root = root
        self.home = home or root / "home"
        self.project = root / "shop"
        self.project.mkdir(exist_ok=True)
        self.env = dict(NO_UPKEEP)

    def without_model(self):
        """Leave the worker no embedding model, which spares it loading one."""
        self.env.update(HF_HUB_OFFLINE="1", HF_HOME=str(self.root / "no-models"))
        return self

    def unhurried(self):
        """Have hooks wait for their answers however slow the machine is."""
        self.env.update(UNHURRIED)
        return self

    def hurried(self):
        """Go back to the deadlines that users have."""
        del self.env["PYTHONPATH"]
        return self

    def running_first(self, *code):
        """Return the variables with which each Python process begins by running this code."""
        (folder := self.root / "site").mkdir()
        (folder / "sitecustomize.py").write_text("\n".join(code))
        return {"PYTHONPATH": str(folder)}

    def in_the_worker(self, code, everywhere=""):
        """Run this code in each worker that the rig starts."""
        lines = "".join(f"    {line}\n" for line in code.strip().splitlines())
        self.env |= self.running_first(
            everywhere, "import sys", "if 'stillroom_workers' in sys.orig_argv:", lines
        )

    def within(self, root):
        """Another project that shares this palace and its worker."""
        other = Rig(root, self.home)
        other.project = root / f"project-{uuid.uuid4().hex[:8]}"
        other.project.mkdir()
        other.env = dict(self.env)
        return other

    def environment(self, env=None):
        personal = ("STILLROOM_", "CLAUDE_")
        own = {name: value for name, value in os.environ.items() if not name.startswith(personal)}
        return {**own, "STILLROOM_HOME": str(self.home), **self.env, **(env or {})}

    def start(self, program, *words, env=None):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [str(BIN / program), *map(str, words)]
        return subprocess.Popen(command, cwd=self.project, env=self.environment(env), **pipes)

    def run(self, program, *words, stdin=b"", cwd=None, env=None):
        return subprocess.run(
            [str(BIN / program), *map(str, words)],
            input=stdin,
            capture_output=True,
            cwd=cwd or self.project,
            env=self.environment(env),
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
        # In one step, or a running worker could read it while it is empty.
        (draft := self.root / "config.draft").write_text(text)
        draft.replace(self.home / "config.toml")

    def texts(self, query, *flags):
        return [hit["text"] for hit in self.cli("search", query, *flags)["results"]]

    def error(self, *words, **options):
        """Run a command that must fail with one line, and return that line."""
        done = self.run("stillroom", *words, **options)
        lines = done.stderr.decode().splitlines()
        assert done.returncode != 0 and len(lines) == 1, done
        return lines[0]

    def events(self, *flags):
        return self.cli("events", "--limit", 10_000, *flags)["events"]

    def contents(self):
        """The bytes of each file in the home, where a running worker may remove one at any moment."""
        paths = [Path(folder, name) for folder, _, names in os.walk(self.home) for name in names]
        return {path: _read(path) for path in paths if path.is_file()}

    def files_holding(self, text):
        return [path for path, held in self.contents().items() if text.encode() in held]

    def processes(self):
        """The running processes that were started for this home."""
        return [
            process
            for process in psutil.process_iter(["cwd"])
            if process.info["cwd"] and Path(process.info["cwd"]).is_relative_to(self.home.resolve())
        ]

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


def _read(path):
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""


def stored(home, **where):
    """The entries of a palace as (role, kind, text), read from its file."""
    conditions = "".join(f" AND {column} = :{column}" for column in where)
    with closing(sqlite3.connect(Path(home) / "palace.sqlite3")) as db:
        query = "SELECT e.id, role, kind, text FROM entries e, drawers d WHERE d.entry = e.id"
        rows = db.execute(f"{query}{conditions} ORDER BY e.id, part", where).fetchall()
    return [
        (role, kind, "".join(row[3] for row in parts))
        for (_, role, kind), parts in groupby(rows, key=lambda row: row[:3])
    ]


def freeze(pid):
    """Stop a process, and return it once it stands still."""
    process = psutil.Process(pid)
    process.suspend()
    eventually(lambda: process.status() == psutil.STATUS_STOPPED)
    return process


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def listening(port):
    with socket.socket() as connection:
        return connection.connect_ex(("127.0.0.1", port)) == 0


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return result
