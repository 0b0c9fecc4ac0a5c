"""Drive the real OpenCode, version 1 or 2, against the scripted API, isolated as in `claude_code.py`."""

import json
import os
from pathlib import Path

from tests.hosts import namespace
from tests.programs import require

_PROVIDER = {
    "npm": "@ai-sdk/anthropic",
    "options": {"baseURL": "{env:ANTHROPIC_BASE_URL}/v1", "apiKey": "dummy"},
    "models": {"scripted": {"limit": {"context": 200_000, "output": 8000}}},
}
_CONFIG = {"model": "mock/scripted", "provider": {"mock": _PROVIDER}, "enabled_providers": ["mock"]}
_OFF = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")


class Host:
    def __init__(self, rig, version=1):
        self.rig, self.version = rig, version
        self._program = require("opencode" if version == 1 else "opencode2")
        self._namespace = namespace.Namespace()
        self.home = rig.root / "opencode-user"
        self.folder = self.home / ".config" / "opencode"
        self.database = self.home / ".local" / "share" / "opencode" / "opencode.db"
        self.env = {"HOME": str(self.home), "XDG_CONFIG_HOME": "", "XDG_DATA_HOME": ""}
        for made in (self.folder / "node_modules", self.home / "tmp"):
            made.mkdir(parents=True, exist_ok=True)
        # With these, version 1 does not try to download its plugin package.
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        (self.folder / "package-lock.json").write_text(json.dumps(lock))

    def install(self):
        return self.rig.cli("install", "opencode", env=self.env)

    def shell(self, command):
        if self.version == 1:
            return {"tool": "bash", "input": {"command": command, "description": "Run it"}}
        return {"tool": "shell", "input": {"command": command}}

    def run(self, prompt, script=(), *flags):
        """Send one prompt, and return the model's requests as text, without the one for a title.

        Each request, also a subagent's, takes a step of the script: see `scripted_api.py`.
        """
        env = {
            "HOME": str(self.home),
            "TMPDIR": str(self.home / "tmp"),
            "PATH": os.pathsep.join([str(Path(require("redis-server")).parent), "/usr/bin", "/bin"]),
            "OPENCODE_CONFIG_CONTENT": json.dumps(_CONFIG),
            **{f"OPENCODE_DISABLE_{name}": "1" for name in _OFF},
            "HF_HOME": os.environ["HF_HOME"],
            "HF_HUB_OFFLINE": "1",
            **self.rig.env,
        }
        # OpenCode puts quotes around an argument that has a space.
        words = [*prompt.split(" "), *(["@@script"] if script else [])]
        plan = {
            "argv": [self._program, "run", *(["--standalone"] if self.version == 2 else []), *flags, *words],
            "cwd": str(self.rig.project),
            "env": env,
            "script": {"script": list(script)},
        }
        report = self._namespace.run("tests.hosts.isolated_run", plan)
        assert report["code"] == 0, report["stdout"] + report["stderr"]
        return [json.dumps(sent, ensure_ascii=False) for sent in report["requests"] if sent.get("tools")]
