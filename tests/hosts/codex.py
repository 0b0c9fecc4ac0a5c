"""Drive the real Codex CLI against a scripted Responses API, and see what the model was sent.

Each run gets a loopback-only network namespace, an environment built from nothing, a throwaway HOME and a
dummy key. Run as a module, this file is the inside of that namespace.
"""

import json
import os
import socket
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.programs import require, unavailable

SETTINGS = (
    'model_provider="mock"',
    "check_for_update_on_startup=false",
    "analytics.enabled=false",
    "features.plugins=false",
    "features.apps=false",
)
PROVIDER = '{name="mock", base_url="%s", env_key="MOCK_KEY", wire_api="responses", stream_max_retries=0}'
# Codex gives this model no shell tool, only `exec` for scripts.
SCRIPTING_MODEL = "gpt-6.3-astra"


class Host:
    def __init__(self, rig):
        self._program, self._ip = require("codex"), require("ip")
        self._unshare = [require("unshare"), "-n" if os.geteuid() == 0 else "-rn"]
        if subprocess.run([*self._unshare, "true"], capture_output=True).returncode:
            unavailable("this user may not create a network namespace")
        self.rig, self.home = rig, rig.root / "codex-user"
        self.folder = self.home / ".codex"
        for made in (self.folder, self.home / "tmp"):
            made.mkdir(parents=True, exist_ok=True)
        models = os.environ.get("HF_HOME") or Path.home() / ".cache" / "huggingface"
        self.env = {"HOME": str(self.home), "CODEX_HOME": str(self.folder), "HF_HOME": str(models), **rig.env}

    def install(self):
        return self.rig.cli("install", "codex", env=self.env)

    def run(self, prompt, script=(), *flags, model="scripted", trusted=True):
        """Send one prompt, and return the model's requests as text.

        Each request takes a step of the script: an answer, or `{"tool": NAME, "input": ...}`.
        """
        folders = [str(Path(require("redis-server")).parent), "/usr/local/bin", "/usr/bin", "/bin"]
        env = {
            "TMPDIR": str(self.home / "tmp"),
            "PATH": os.pathsep.join(folders),
            "MOCK_KEY": "dummy",
            "HF_HUB_OFFLINE": "1",
            **self.env,
        }
        options = ["--skip-git-repo-check", "--sandbox", "danger-full-access", "--model", model]
        options += ["--dangerously-bypass-hook-trust"] if trusted else []
        plan = {
            "program": self._program,
            "words": [*options, *flags, prompt],
            "cwd": str(self.rig.project),
            "env": env,
            "ip": self._ip,
            "script": list(script),
        }
        done = subprocess.run(
            [*self._unshare, sys.executable, "-m", "tests.hosts.codex"],
            cwd=Path(__file__).parents[2],
            input=json.dumps(plan),
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stderr
        return [json.dumps(request, ensure_ascii=False) for request in json.loads(done.stdout)]


def _item(step):
    if isinstance(step, str):
        return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    call = {"name": step["tool"], "call_id": f"call_{uuid.uuid4().hex}"}
    if isinstance(step["input"], str):
        return {"type": "custom_tool_call", "input": step["input"], **call}
    return {"type": "function_call", "arguments": json.dumps(step["input"]), **call}


class _ResponsesAPI(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        response = {"id": f"resp_{uuid.uuid4().hex}", "usage": usage}
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in (
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": _item(next(self.server.steps, "Done."))},
            {"type": "response.completed", "response": response},
        ):
            self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *args):
        pass


def _run_inside(plan):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("refusing to run the host: there are interfaces other than loopback")
    subprocess.run([plan["ip"], "link", "set", "lo", "up"], check=True)
    api = ThreadingHTTPServer(("127.0.0.1", 0), _ResponsesAPI)
    api.requests, api.steps = [], iter(plan["script"])
    threading.Thread(target=api.serve_forever, daemon=True).start()
    provider = "model_providers.mock=" + PROVIDER % f"http://127.0.0.1:{api.server_port}/v1"
    argv = [plan["program"], "exec", *(f"--config={one}" for one in (*SETTINGS, provider)), *plan["words"]]
    streams = {"stdin": subprocess.DEVNULL, "stdout": sys.stderr}
    subprocess.run(argv, cwd=plan["cwd"], env=plan["env"], timeout=180, check=True, **streams)
    json.dump(api.requests, sys.stdout)


if __name__ == "__main__":
    _run_inside(json.load(sys.stdin))
