"""Drive the real Codex CLI against a scripted Responses API, and see what the model was sent.

Each run gets a loopback-only network namespace, an environment built from nothing, a throwaway HOME and a
dummy key. Run as a module, this file is the inside of that namespace.
"""

import json
import os
import uuid
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from tests.hosts import namespace
from tests.programs import require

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
        self._program = require("codex")
        self._namespace = namespace.Namespace()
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
            "script": list(script),
        }
        requests = self._namespace.run("tests.hosts.codex", plan)
        return [json.dumps(request, ensure_ascii=False) for request in requests]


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
    api = namespace.serve(_ResponsesAPI, plan["script"])
    provider = "model_providers.mock=" + PROVIDER % f"http://127.0.0.1:{api.server_port}/v1"
    argv = [plan["program"], "exec", *(f"--config={one}" for one in (*SETTINGS, provider)), *plan["words"]]
    namespace.run_host(argv, plan["cwd"], plan["env"], api)


if __name__ == "__main__":
    _run_inside(namespace.enter())
