"""Drive the real Claude Code against a scripted API, and see what the model was sent.

The host never has a way out: each run gets a loopback-only network namespace, an environment built from
nothing, a throwaway HOME and a dummy key. The worker's sockets are files, so they cross namespaces.
"""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from stillroom.hosts import installed_command
from tests.hosts import namespace
from tests.hosts.scripted_api import texts
from tests.programs import require
from tests.rig import NO_UPKEEP, UNHURRIED

CHECKOUT = Path(__file__).parents[2]
ALLOWED_TOOLS = "Bash,Read,Edit,Write,Grep,Glob,Agent,Skill,mcp__stillroom,mcp__plugin_stillroom_stillroom"


@dataclass
class Run:
    """One `claude -p` process."""

    session_id: str
    requests: list[dict]

    @property
    def context(self):
        """The text of the first request's messages. Injections use role `system` or `user`, by model."""
        return "\n".join(text for message in self.requests[0]["messages"] for text in texts(message))


class ClaudeCode:
    """A user's machine in a folder: a HOME, one git project, Claude Code and Stillroom."""

    def __init__(self, folder):
        self._claude, self._git = require("claude"), require("git")
        self._namespace = namespace.Namespace()
        self.home = folder.resolve()
        self.project = self.home / "project"
        self.settings_file = self.home / ".claude" / "settings.json"
        for made in (self.project, self.home / "tmp"):
            made.mkdir(parents=True)
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(self.home / "tmp"),
            "PATH": os.pathsep.join([str(Path(require("redis-server")).parent), "/usr/bin", "/bin"]),
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "HF_HUB_OFFLINE": "1",
            **NO_UPKEEP,
            **UNHURRIED,
        }
        self.git("init")

    def prompt(self, text, *flags, script=None):
        """Send one prompt. See `scripted_api.py` for the script."""
        argv = [self._claude, "-p", text, "--output-format", "json", *flags]
        argv += ["--permission-mode", "manual", "--allowedTools", ALLOWED_TOOLS]
        plan = {
            "argv": argv,
            "cwd": str(self.project),
            "env": self.env,
            "script": script or {},
        }
        report = self._namespace.run("tests.hosts.isolated_run", plan)
        assert report["code"] == 0, report["stdout"] + report["stderr"]
        return Run(json.loads(report["stdout"])["session_id"], report["requests"])

    def manage(self, *arguments):
        """Run one of the host's own commands, such as `plugin validate`, with no network at all."""
        # With a key, some of them spend a quarter of a minute trying to reach the API.
        keyless = {name: value for name, value in self.env.items() if name != "ANTHROPIC_API_KEY"}
        return self._run([*namespace.unshare(), self._claude, *arguments], env=keyless)

    def stillroom(self, *arguments):
        """Run a Stillroom command in the project, and return its JSON."""
        return json.loads(self._run([installed_command("stillroom"), *arguments, "--json"]))

    def settle(self):
        """Wait until every capture is stored and curated, and return the status."""
        return self.stillroom("drain", "--timeout", "120")

    def git(self, *arguments):
        return self._run([self._git, *arguments])

    def _run(self, argv, env=None):
        done = subprocess.run(
            argv,
            cwd=self.project,
            env=env or self.env,
            input="",
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout
