"""The private Redis: a socket in the home, no TCP port, and every write on disk before it is acknowledged."""

import os
import shutil
import signal
import subprocess

from stillroom_events.home import Home
from stillroom_events.home.locks import ProcessLock

_PATIENCE_S = 2.0


def installed() -> str | None:
    return shutil.which("redis-server") or shutil.which("valkey-server")


class PrivateRedis:
    def __init__(self, home: Home, program: str) -> None:
        self._home, self._program = home, program
        self._lock = ProcessLock(home, "redis")
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    @property
    def failed(self) -> bool:
        """It ended of its own accord, and with an error."""
        endings = (None, 0, -signal.SIGKILL, -signal.SIGTERM)
        return self._process is not None and self._process.poll() not in endings

    def start(self) -> None:
        self.stop()
        # One left by a killed worker may be frozen or of other settings. Its jobs are in its file.
        self._lock.end_holder(_PATIENCE_S)
        if (held := self._lock.acquire()) is None:
            return
        options = {
            "port": "0",
            "unixsocket": self._home.socket("redis"),
            "unixsocketperm": "700",
            "appendonly": "yes",
            "appendfsync": "always",
            "auto-aof-rewrite-min-size": "8mb",
            # Damage can look like a cut-off file, and Redis would drop all after it. `salvage` does not,
            # and it reads plain commands.
            "aof-load-truncated": "no",
            "aof-use-rdb-preamble": "no",
            "save": "",
            "hz": "2",
            "loglevel": "warning",
        }
        arguments = [word for name, value in options.items() for word in (f"--{name}", value)]
        try:
            self._process = subprocess.Popen(
                # It signs the lock itself, so that it can be found even if the worker dies this instant.
                ["/bin/sh", "-c", 'printf $$ >&0 && exec "$@"', "sh", self._program, *arguments],
                cwd=self._home.folder("redis"),
                # Redis refuses to start in a locale that is not installed.
                env={**os.environ, "LC_ALL": "C"},
                stdin=held,
                start_new_session=True,
            )
        finally:
            os.close(held)

    def stop(self) -> None:
        if self._process:
            self._process.terminate()
            self._process.send_signal(signal.SIGCONT)
            try:
                self._process.wait(_PATIENCE_S)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()
        self._process = None
