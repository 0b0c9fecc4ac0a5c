import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from stillroom_events import deadlines
from tests.programs import require
from tests.rig import Rig, eventually, free_port, listening

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# Tests get throwaway HOMEs, and share the one model cache so that it downloads once.
os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))


def pytest_collection_finish():
    """Hypothesis also draws the literals of every module imported so far. Keep to those of the collection,
    or the seeded examples would depend on which files happened to run earlier in the same process."""
    # It has no setting for this, and a version without the function must not stop the suite.
    if gather := getattr(providers, "_get_local_constants", None):
        literals = gather()
        providers._get_local_constants = lambda: literals


@pytest.fixture(autouse=True)
def _no_personal_settings(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("STILLROOM_", "CLAUDE_")) and not name.startswith("STILLROOM_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("STILLROOM_HOME", str(tmp_path / "unused-home"))


@pytest.fixture(autouse=True)
def _unhurried_redis(monkeypatch):
    """A job that a test enqueues by itself reaches Redis, however long the disk takes."""
    monkeypatch.setattr(deadlines, "ENQUEUE_S", 60)


@pytest.fixture
def unhurried_index(monkeypatch):
    """A query waits for Chroma, which runs at a low priority, instead of leaving it to the exact scan."""
    monkeypatch.setattr("stillroom_palace.index.nearest._QUERY_S", 60)


@pytest.fixture
def rig(tmp_path):
    """An empty palace with its own project, whose worker is stopped afterwards."""
    made = Rig(tmp_path)
    yield made
    made.stop()


@pytest.fixture(scope="module")
def module_rig(tmp_path_factory):
    """One running worker for a whole module, because starting one takes seconds."""
    made = Rig(tmp_path_factory.mktemp("shared")).without_model().unhurried()
    made.cli("status")
    yield made
    made.stop()


@pytest.fixture
def shared(module_rig, tmp_path):
    """A project of this test's own in the module's palace."""
    return module_rig.within(tmp_path)


@pytest.fixture
def redis_server(tmp_path):
    """The port of a Redis on loopback that wants the password `p@ss/word`."""
    port = free_port()
    options = ["--bind", "127.0.0.1", "--port", str(port), "--requirepass", "p@ss/word", "--save", ""]
    server = subprocess.Popen([require("redis-server"), *options], cwd=tmp_path, stdout=subprocess.DEVNULL)
    try:
        eventually(lambda: listening(port))
        yield port
    finally:
        server.kill()
        server.wait()
