"""Drive the real Gemini CLI against a scripted Gemini API, and see what the model was sent.

Each run gets a loopback-only network namespace, an environment built from nothing, a throwaway HOME and a
dummy key. Run as a module, this file is the inside of that namespace.
"""

import json
import os
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from tests.hosts import namespace
from tests.programs import require

SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    # With no fixed model, a router makes requests of its own.
    "model": {"name": "gemini-2.5-pro"},
}


def shell(command):
    return {"tool": "run_shell_command", "input": {"command": command}}


class Host:
    def __init__(self, rig):
        self._program = require("gemini")
        self._namespace = namespace.Namespace()
        self.rig, self.home = rig, rig.root / "gemini-user"
        self.folder = self.home / ".gemini"
        for made in (self.folder, self.home / "tmp"):
            made.mkdir(parents=True)
        (self.folder / "settings.json").write_text(json.dumps(SETTINGS))
        self.env = {"HOME": str(self.home), "GEMINI_CLI_HOME": str(self.home)}

    def install(self):
        return self.rig.cli("install", "gemini", env=self.env)

    def run(self, prompt, script=(), *flags):
        """Send one prompt, and return the model's requests as text.

        Each request takes a step of the script: an answer, or `{"tool": NAME, "input": {...}}`.
        """
        (self.folder / "trustedFolders.json").write_text(json.dumps({str(self.rig.project): "TRUST_FOLDER"}))
        programs = [str(Path(require(name)).parent) for name in ("node", "redis-server")]
        env = {
            "TMPDIR": str(self.home / "tmp"),
            "PATH": os.pathsep.join([*programs, "/usr/bin", "/bin"]),
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "HF_HOME": os.environ["HF_HOME"],
            "HF_HUB_OFFLINE": "1",
            **self.env,
            **self.rig.env,
        }
        argv = [self._program, "--approval-mode", "yolo", *flags, "-p", prompt]
        plan = {
            "argv": argv,
            "cwd": str(self.rig.project),
            "env": env,
            "script": list(script),
        }
        requests = self._namespace.run("tests.hosts.gemini", plan)
        return [json.dumps(request, ensure_ascii=False) for request in requests]


class _GeminiAPI(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        reply = {"totalTokens": 100}
        if ":countTokens" not in self.path:
            self.server.requests.append(request)
            has_tools = any(tool.get("functionDeclarations") for tool in request.get("tools", []))
            step = next(self.server.steps, "Done.") if has_tools else "OK."
            call = {} if isinstance(step, str) else {"name": step["tool"], "args": step["input"]}
            content = {"role": "model", "parts": [{"functionCall": call} if call else {"text": step}]}
            reply = {
                "candidates": [{"content": content, "finishReason": "STOP"}],
                "usageMetadata": {"promptTokenCount": 100, "totalTokenCount": 110},
            }
        streams = "alt=sse" in self.path
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        self.wfile.write((f"data: {json.dumps(reply)}\n\n" if streams else json.dumps(reply)).encode())

    def log_message(self, *args):
        pass


def _run_inside(plan):
    api = namespace.serve(_GeminiAPI, plan["script"])
    env = {**plan["env"], "GOOGLE_GEMINI_BASE_URL": f"http://127.0.0.1:{api.server_port}"}
    namespace.run_host(plan["argv"], plan["cwd"], env, api)


if __name__ == "__main__":
    _run_inside(namespace.enter())
