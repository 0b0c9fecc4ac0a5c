"""`stillroom serve`, started for a rig as a user would start it."""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryFile

import httpx

from tests.rig import BIN


class Served:
    """A server on a free port of loopback. Use it in a `with`; the rig's worker is the rig's to stop."""

    def __init__(self, rig, *flags, env=None, verify=True):
        self.rig, self._errors = rig, TemporaryFile()  # noqa: SIM115 - open until `stop`
        environment = rig.environment(env)
        command = [str(BIN / "stillroom"), "serve", "--json", "--port", "0", *map(str, flags)]
        self.process = subprocess.Popen(
            command, cwd=rig.project, env=environment, stdout=subprocess.PIPE, stderr=self._errors
        )
        line = self.process.stdout.readline()
        assert b'"url"' in line, (line, self.process.wait(), self.errors())
        self.announced = json.loads(line)
        self.url, key_file = self.announced["url"], self.announced["key_file"]
        self.key = Path(key_file).read_text().strip() if key_file else environment.get("STILLROOM_API_KEY")
        self._verify = verify
        self.http = self.client(self.key)

    def client(self, key=None, **options):
        headers = {"X-API-Key": key} if key else {}
        return httpx.Client(
            base_url=self.url, headers=headers, timeout=120, trust_env=False, verify=self._verify, **options
        )

    def crowd(self, key):
        """A client for many threads. It keeps no connection, which one thread could close under another."""
        return self.client(key, limits=httpx.Limits(max_keepalive_connections=0))

    def call(self, op, /, **arguments):
        """Run an operation that must succeed, and return its result."""
        reply = self.http.post(f"/api/{op}", json=arguments)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def errors(self):
        self._errors.seek(0)
        return self._errors.read().decode()

    def stop(self):
        self.http.close()
        self.process.terminate()
        self.process.communicate(timeout=30)
        self._errors.close()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()
