"""The servers of a shared palace on loopback, and machines that are homes of their own."""

import socket
import subprocess
import threading
from contextlib import ExitStack, suppress

import httpx
import redis
import trustme

from tests.programs import require
from tests.rig import BIN, Rig, eventually, free_port, listening
from tests.served import Served

REMOTE = "git@example.org:acme/shop.git"


class Cable:
    """A machine's way to one server. While it is pulled, connections open but nothing comes through.

    It ends the next `drops` connections that are used, as a server does that has just found them idle.
    """

    def __init__(self, port):
        self._target, self._open, self._plugged = ("127.0.0.1", port), [], True
        self.drops = 0
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def plug(self, plugged):
        self._plugged = plugged
        while self._open:
            with self._open.pop() as end, suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.plug(False)
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while near := self._listener.accept()[0]:
                self._open.append(near)
                if self._plugged:
                    self._open.append(far := socket.create_connection(self._target))
                    for ends in ((near, far), (far, near)):
                        threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if self.drops:
                    self.drops -= 1
                    break
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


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
    """A Redis with a password and TLS, a Chroma server, the writer, and its API over HTTPS."""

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
        self.served = self.enter_context(Served(self.writer, "--tls-cert", self._certificate))
        self.writer.cli("status")

    def redis_url(self, port=None, database=0):
        return f"rediss://:p%40ss%2Fword@127.0.0.1:{port or self.redis_port}/{database}?ssl_ca_certs={self.authority}"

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

    def client(self, name, *key_options):
        """A machine without the model, which reaches the servers by cables that can be pulled."""
        rig = self.machine(name).without_model()
        rig.cables = [Cable(self.redis_port), Cable(httpx.URL(self.served.url).port)]
        for cable in rig.cables:
            self.callback(cable.close)
        rig.configure(
            f'redis_url = "{self.redis_url(rig.cables[0].port)}"\n'
            f'server_url = "https://127.0.0.1:{rig.cables[1].port}"\n'
            f'server_ca = "{self.authority}"\napi_key = "{self.writer.cli("key-add", name, *key_options)["key"]}"\n'
        )
        return rig

    def embedder(self, **settings):
        rig = Rig(self.root, self.root / "no-home")
        env = {f"STILLROOM_{key.upper()}": value for key, value in settings.items()}
        env.setdefault("STILLROOM_REDIS_URL", self.redis_url())
        return self.process(rig.start("stillroom", "embedder", "--json", env=env))
