"""A real PostgreSQL on a private socket."""

import os
import pwd
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path
from urllib.parse import quote

from tests.programs import unavailable

PASSWORD = "p@ss/w0rd-of-the-team"


class Postgres:
    def __init__(self):
        found = shutil.which("initdb", path=os.environ.get("STILLROOM_TEST_POSTGRES"))
        if found is None:
            unavailable("PostgreSQL is not installed: set STILLROOM_TEST_POSTGRES to its bin folder")
        self._bin = Path(found).parent
        # Short enough for a socket's address, and within the reach of another user.
        self.folder = Path(tempfile.mkdtemp(prefix="pg-", dir="/tmp"))
        self._as = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self._as = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        self._run("initdb", "-U", "admin", "-E", "UTF8", "--no-locale", "--no-sync")
        (self.folder / "data/pg_hba.conf").write_text("local all admin trust\nlocal all all scram-sha-256\n")
        self.start()

    def _run(self, program, *words):
        command = [self._bin / program, "-D", self.folder / "data", *words]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **self._as)
        assert done.returncode == 0, done.stderr

    def start(self):
        options = f"-k {self.folder} -c listen_addresses= -c fsync=off"
        self._run("pg_ctl", "-w", "-l", self.folder / "log", "-o", options, "start")

    def stop(self, mode="fast"):
        self._run("pg_ctl", "-w", "-m", mode, "stop")

    def remove(self):
        self.stop("immediate")
        shutil.rmtree(self.folder)

    def url(self, database, role="admin", password=PASSWORD):
        return f"postgresql://{role}:{quote(password, safe='')}@/{database}?host={self.folder}"

    def sql(self, database, statement):
        import psycopg

        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def new_database(self, template="template0"):
        self.sql("template1", f"CREATE DATABASE {(name := f'db_{uuid.uuid4().hex[:8]}')} TEMPLATE {template}")
        return name
