"""The loopback-only network namespace in which every real host runs, from outside and from inside."""

import json
import os
import socket
import subprocess
import sys
import threading
from http.server import ThreadingHTTPServer
from pathlib import Path

from tests.programs import require, unavailable


def unshare():
    """Return the words that start a command with no network."""
    words = [require("unshare"), "-n" if os.geteuid() == 0 else "-rn"]
    if subprocess.run([*words, "true"], capture_output=True).returncode:
        unavailable("this user may not create a network namespace")
    return words


class Namespace:
    def __init__(self):
        self._ip, self._unshare = require("ip"), unshare()

    def run(self, module, plan):
        """Run a module inside, which calls `enter`, and return the JSON that it prints."""
        done = subprocess.run(
            [*self._unshare, sys.executable, "-m", module],
            cwd=Path(__file__).parents[2],
            input=json.dumps({**plan, "ip": self._ip}),
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)


def enter():
    """Bring loopback up, and return the plan."""
    plan = json.load(sys.stdin)
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("refusing to run the host: there are interfaces other than loopback")
    subprocess.run([plan["ip"], "link", "set", "lo", "up"], check=True)
    return plan


def serve(handler, script):
    """Start a scripted API. Its handler takes the server's `steps`, and adds to its `requests`."""
    api = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    api.requests, api.steps = [], iter(script)
    threading.Thread(target=api.serve_forever, daemon=True).start()
    return api


def run_host(argv, cwd, env, api):
    """Run the host to its end, and print the requests that it sent."""
    subprocess.run(
        argv, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=sys.stderr, timeout=180, check=True
    )
    json.dump(api.requests, sys.stdout)
