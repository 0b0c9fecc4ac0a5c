"""Drive real Amplifier sessions with a scripted provider, and see what the model was sent.

As for Claude Code, each run gets a loopback-only network namespace, an environment built from nothing and
a throwaway HOME. No Stillroom command is on its PATH, and it does not run in the project's folder.
"""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from stillroom import Client
from tests.hosts import namespace
from tests.programs import require
from tests.rig import NO_UPKEEP, UNHURRIED, eventually, stored

CHECKOUT = Path(__file__).parents[2]


def tool(name, **arguments):
    return {"tool": name, "input": arguments}


@dataclass
class Run:
    session_id: str
    requests: list
    messages: list
    children: list
    handlers: list
    schema: dict | None

    def sent(self, number):
        """The plain text of one request's messages."""
        return "\n".join(row["content"] for row in self.requests[number] if isinstance(row["content"], str))

    @property
    def tool_outputs(self):
        return [row["content"] for row in self.messages if row["role"] == "tool"]


class Amplifier:
    def __init__(self, home, project):
        self._unshare = namespace.unshare()
        self.project, self.palace = project.resolve(), home.resolve() / ".stillroom"
        self.project.mkdir(parents=True, exist_ok=True)
        programs = [str(Path(require("redis-server")).parent), "/usr/bin", "/bin"]
        self.env = {"HOME": str(home.resolve()), "PATH": os.pathsep.join(programs), "HF_HUB_OFFLINE": "1"}
        self.env |= NO_UPKEEP | UNHURRIED
        self.call = Client(self.palace, project=self.project).call
        self.stderr = ""

    def run(self, *prompts, **plan):
        """Run one session. The prompt `/compact` replaces the history with a summary.

        The plan may hold `steps` (the model's script), `agents` (each child's), `behavior`, `config` (by
        module), `without` (modules), `history`, `session` (the host's settings) and `spawn`.
        """
        return self.run_all([{"prompts": prompts, **plan}])[0]

    def run_all(self, sessions):
        done = subprocess.run(
            [*self._unshare, sys.executable, "-m", "tests.hosts.amplifier_app"],
            cwd=CHECKOUT,
            env=self.env,
            input=json.dumps({"project": str(self.project), "sessions": sessions}),
            capture_output=True,
            encoding="utf-8",
            timeout=240,
        )
        self.stderr = done.stderr
        assert done.returncode == 0 and "Failed to load" not in done.stderr, done.stderr
        return [Run(**report) for report in json.loads(done.stdout)]

    def settle(self):
        """Wait for the worker that the host started, and until it has stored and curated every capture."""
        eventually(lambda: list(self.palace.glob("palace.sqlite3")))
        self.call("drain", timeout=120)

    def stored(self, run, **where):
        self.settle()
        return stored(self.palace, session_id=run.session_id, **where)

    def events(self, run, event):
        return self.call("events", session=run.session_id, event=event)["events"]
