"""A real PostgreSQL, and machines that reach it directly or by cables which can be cut."""

import json
import os
import socket
import sqlite3
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import psutil

from evals.crash.stage import within
from stillroom import Client
from stillroom.hosts import installed_command
from stillroom_events.home import Home, write_atomically
from stillroom_events.home.locks import ProcessLock
from tests.sharing.postgres import PASSWORD, Postgres

_HOST = "127.0.0.1"


class Cable:
    """With a `fuse`, it is cut after that many more packets, which may be between a commit and its answer."""

    def __init__(self, target: Path) -> None:
        self._target, self.plugged, self.fuse = str(target), True, 0
        self._open: list[socket.socket] = []
        self._listener = socket.create_server((_HOST, 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self) -> None:
        ends, self._open = self._open, []
        for end in ends:
            with end, suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def plug(self, *, plugged: bool) -> None:
        self.plugged = plugged
        if not plugged:
            self.cut()

    def _accept(self) -> None:
        while near := self._listener.accept()[0]:
            near.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            far = socket.socket(socket.AF_UNIX)
            if far.connect_ex(self._target):
                near.close()
                far.close()
                continue
            self._open += [near, far]
            for ends in ((near, far), (far, near)):
                threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            while (data := source.recv(1 << 16)) and self.plugged:
                self.fuse -= 1
                if self.fuse == 0:
                    self.cut()
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


class Machine:
    def __init__(self, folder: Path, role: str, project: str, server: Path) -> None:
        self._server = server
        self.folder, self.role, self.home, self.project = folder, role, folder / "home", folder / project
        self.home.mkdir(parents=True)
        (self.project / ".git").mkdir(parents=True)
        (self.project / ".git" / "config").write_text(
            f'[remote "origin"]\nurl = git@example.org:acme/{project}\n'
        )
        self.call = Client(self.home, project=str(self.project)).call

    def connect(self, wings: Sequence[str], cable: Cable | None = None) -> None:
        where = f"host={_HOST}&port={cable.port}" if cable else f"host={self._server}"
        url = f"postgresql://{self.role}:{quote(PASSWORD, safe='')}@/postgres?{where}"
        settings = f'postgres_url = "{url}"\nshared_wings = {json.dumps(wings)}\nqueue = "spool"\n'
        write_atomically(str(self.home / "config.toml"), settings.encode())

    def hook(self, event: str, session: str, **fields: str) -> None:
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(self.project), **fields}
        subprocess.run(
            [installed_command("stillroom-hook"), "claude-code"],
            input=json.dumps(payload).encode(),
            env={**os.environ, "STILLROOM_HOME": str(self.home), "CLAUDE_PROJECT_DIR": str(self.project)},
            capture_output=True,
            check=True,
        )

    def skew(self, seconds: int) -> None:
        write_atomically(str(self.folder / "skew"), b"%d" % seconds)

    def kill(self) -> None:
        lock = ProcessLock(Home(self.home), "worker")
        self.call("status")
        if holder := lock.holder():
            psutil.Process(holder[0]).kill()
            within(10, lambda: lock.holder() != holder)

    def select(self, query: str) -> list[Any]:
        with closing(sqlite3.connect(f"file:{Home(self.home).palace}?mode=ro", timeout=60, uri=True)) as db:
            return db.execute(query).fetchall()


class Team(ExitStack):
    def __enter__(self) -> Self:
        self.root = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.server = Postgres()
        self.callback(self.server.remove)
        return self

    def ask(self, query: str) -> list[Any]:
        return list(self.server.sql("postgres", query) or [])

    def cable(self) -> Cable:
        return Cable(self.server.folder / ".s.PGSQL.5432")

    def machine(self, name: str, project: str = "shop") -> Machine:
        """It has a role of its own name, and is not connected yet."""
        self.ask(f"CREATE ROLE {name} LOGIN SUPERUSER PASSWORD '{PASSWORD}'")
        machine = Machine(self.root / name, name, project, self.server.folder)
        self.callback(machine.call, "stop")
        return machine
