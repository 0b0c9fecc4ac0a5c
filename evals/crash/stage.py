"""A throwaway home, the commands that use it, and the processes that belong to it."""

import json
import os
import resource
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from stillroom_events.home import Home
from stillroom_events.home.locks import ProcessLock

ANCHOR = "The lighthouse keeper logs the tide at dawn."
# Chroma flushes after every 1,000 vectors, so with these each rebuild passes through a flush.
_BALLAST = 1050


class Stage:
    def __init__(self, root: Path) -> None:
        self.root, self.project, self.folder = root, root / "shop", root / "home"
        for folder in (self.project, self.folder):
            folder.mkdir()
        self.home = Home(self.folder)
        own = {
            key: value for key, value in os.environ.items() if not key.startswith(("STILLROOM_", "CLAUDE_"))
        }
        poison = str(Path(__file__).with_name("poison"))
        self._environment = {**own, "STILLROOM_HOME": self.home.path, "PYTHONPATH": poison}
        self._environment["CAMPAIGN_RUNS_CHROMA"] = "1"
        self.mounted = False
        # When the disk last stopped being full.
        self.full_until = 0.0

    @contextmanager
    def running(self, *, mount: bool) -> Iterator[None]:
        with suppress(FileNotFoundError):
            command = ["mount", "-t", "tmpfs", "-o", "size=160m,mode=700", "tmpfs", self.home.path]
            self.mounted = mount and subprocess.run(command, capture_output=True).returncode == 0
        try:
            self._furnish()
            yield
        finally:
            self.command("stop")
            if self.mounted:
                subprocess.run(["umount", "--lazy", self.home.path], check=True)

    def _furnish(self) -> None:
        if self.command("remember", ANCHOR) is None or self.command("drain") is None:
            raise RuntimeError("the worker does not run even without faults")
        vectors = np.random.default_rng(0).normal(size=(_BALLAST, 384)).astype(np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        rows = [(f"ballast {number}".encode(), vector.tobytes()) for number, vector in enumerate(vectors)]
        with closing(sqlite3.connect(self.home.palace, timeout=30)) as db, db:
            db.executemany(
                "INSERT INTO vectors (digest, vector, positions, signs) VALUES (?, ?, x'', x'')", rows
            )

    def run(self, program: str, *words: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        command = [str(Path(sys.executable).with_name(program)), *words]
        return subprocess.run(
            command, input=stdin, capture_output=True, cwd=self.project, env=self._environment
        )

    def command(self, name: str, *words: str) -> dict[str, Any] | None:
        """Return a command's result, or None if it reported an error."""
        done = self.run("stillroom", name, "--json", *words)
        return json.loads(done.stdout) if done.returncode == 0 else None

    def process(self, name: str) -> psutil.Process | None:
        """Return the holder of one of this home's locks: `worker`, `redis` or `index`."""
        holder = ProcessLock(self.home, name).holder()
        with suppress(psutil.Error):
            if holder and holder[0]:
                found = psutil.Process(holder[0])
                if Path(found.cwd()).is_relative_to(self.folder) and found.status() != psutil.STATUS_STOPPED:
                    return found
        return None

    @contextmanager
    def disk_full(self) -> Iterator[None]:
        filler, self.full_until = self.folder / "filler", float("inf")
        try:
            if self.mounted:
                with suppress(OSError), filler.open("wb", buffering=0) as file:
                    while True:
                        file.write(bytes(1 << 20))
            else:
                self._limit_files(0)
            yield
        finally:
            filler.unlink(missing_ok=True)
            if not self.mounted:
                # The worker first, since what it starts meanwhile inherits its limit.
                self._limit_files(resource.RLIM_INFINITY)
            self.full_until = time.monotonic()

    def _limit_files(self, size: int) -> None:
        for name in ("worker", "redis", "index"):
            with suppress(psutil.Error):
                if process := self.process(name):
                    process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def within(seconds: float, condition: Callable[[], object], step_s: float = 0.05) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(step_s)
    return True
