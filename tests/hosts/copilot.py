"""Drive the real Copilot CLI against a scripted chat API, and see what the model was sent.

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


class Host:
    def __init__(self, rig):
        self._program = require("copilot")
        self._namespace = namespace.Namespace()
        self.rig, self.home = rig, rig.root / "copilot-user"
        (self.home / "tmp").mkdir(parents=True, exist_ok=True)
        self.folder = self.home / ".copilot"
        models = os.environ.get("HF_HOME") or Path.home() / ".cache" / "huggingface"
        self.env = {
            "HOME": str(self.home),
            "COPILOT_HOME": str(self.folder),
            "HF_HOME": str(models),
            **rig.env,
        }

    def install(self):
        return self.rig.cli("install", "copilot", env=self.env)

    def run(self, prompt, script=(), *flags):
        """Send one prompt, and return the model's requests as text.

        Each request takes a step of the script: an answer, or `{"tool": NAME, "input": {...}}`.
        """
        env = {
            "TMPDIR": str(self.home / "tmp"),
            "PATH": os.pathsep.join([str(Path(require("redis-server")).parent), "/usr/bin", "/bin"]),
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_MODEL": "scripted",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "HF_HUB_OFFLINE": "1",
            "STILLROOM_HOME": str(self.rig.home),
            **self.env,
        }
        argv = [self._program, "--allow-all-tools", *flags, "-p", prompt]
        plan = {
            "argv": argv,
            "cwd": str(self.rig.project),
            "env": env,
            "script": list(script),
        }
        requests = self._namespace.run("tests.hosts.copilot", plan)
        return [json.dumps(request, ensure_ascii=False) for request in requests]


class _ChatAPI(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(request)
        step = next(self.server.steps, "Done.") if request.get("tools") else "OK."
        message, ending = {"role": "assistant", "content": step}, "stop"
        if not isinstance(step, str):
            function = {"name": step["tool"], "arguments": json.dumps(step["input"])}
            call = {"index": 0, "id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}
            message, ending = {"role": "assistant", "tool_calls": [call]}, "tool_calls"
        streams = request.get("stream")
        choice = {"index": 0, "delta" if streams else "message": message, "finish_reason": ending}
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        reply = json.dumps(
            {"id": "chat", "model": "scripted", "created": 0, "choices": [choice], "usage": usage}
        )
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        self.wfile.write((f"data: {reply}\n\ndata: [DONE]\n\n" if streams else reply).encode())

    def log_message(self, *args):
        pass


def _run_inside(plan):
    api = namespace.serve(_ChatAPI, plan["script"])
    env = {**plan["env"], "COPILOT_PROVIDER_BASE_URL": f"http://127.0.0.1:{api.server_port}/v1"}
    namespace.run_host(plan["argv"], plan["cwd"], env, api)


if __name__ == "__main__":
    _run_inside(namespace.enter())
