"""A palace's own servers on loopback, and machines that are homes of their own."""

import subprocess
from contextlib import ExitStack

import httpx
import redis
import trustme

from tests.programs import require
from tests.rig import BIN, Rig, eventually, free_port, listening

REMOTE = "git@example.org:acme/shop.git"


class ChromaServer:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        command = [BIN / "chroma", "run", "--host", "127.0.0.1", "--port", self.port, "--path", self.folder]
        self._process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
        eventually(lambda: listening(self.port))
        return self

    def __exit__(self, *exception):
        self._process.kill()
        self._process.wait()

    def vectors(self):
        base = f"{self.url}/api/v2/tenants/default_tenant/databases/default_database/collections"
        with httpx.Client(trust_env=False) as http:
            return sum(http.get(f"{base}/{each['id']}/count").json() for each in http.get(base).json())


class Site(ExitStack):
    """A Redis with a password and TLS, a Chroma server, and the writer."""

    def __init__(self, root):
        super().__init__()
        self.root, self.authority, self._certificate = root, root / "ca.pem", root / "server.pem"
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.authority)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(self._certificate)

    def start(self):
        self.redis_port = free_port()
        options = (
            f"--bind 127.0.0.1 --port 0 --tls-port {self.redis_port} --tls-auth-clients no --appendonly yes"
        )
        secrets = ["--tls-cert-file", self._certificate, "--tls-key-file", self._certificate]
        command = [require("redis-server"), *options.split(), *secrets, "--requirepass", "p@ss/word"]
        self.redis_folder = self.root / "redis"
        self.redis_folder.mkdir()
        self.process(subprocess.Popen(command, cwd=self.redis_folder, stdout=subprocess.DEVNULL))
        self.chroma = self.enter_context(ChromaServer(self.root / "chroma"))
        eventually(lambda: listening(self.redis_port))
        self.redis = redis.Redis.from_url(self.redis_url())
        self.writer = self.machine("writer").unhurried()
        self.writer.configure(
            f'redis_url = "{self.redis_url()}"\nchroma_url = "{self.chroma.url}"\nembedders_only = true'
        )
        self.writer.cli("status")

    def redis_url(self):
        return f"rediss://:p%40ss%2Fword@127.0.0.1:{self.redis_port}/0?ssl_ca_certs={self.authority}"

    def process(self, started):
        self.callback(started.wait)
        self.callback(started.kill)
        return started

    def machine(self, name):
        """Each has a clone of one repository, at a path of its own."""
        (self.root / name).mkdir()
        rig = Rig(self.root / name)
        (rig.project / ".git").mkdir()
        (rig.project / ".git" / "config").write_text(f'[remote "origin"]\nurl = {REMOTE}\n')
        self.callback(rig.stop)
        return rig

    def embedder(self, **settings):
        rig = Rig(self.root, self.root / "no-home")
        env = {f"STILLROOM_{key.upper()}": value for key, value in settings.items()}
        env.setdefault("STILLROOM_REDIS_URL", self.redis_url())
        return self.process(rig.start("stillroom", "embedder", "--json", env=env))
