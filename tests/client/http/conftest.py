import uuid

import pytest

from tests.rig import NEVER_REPLACED, Rig
from tests.served import Served


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """One server and one worker for all of these tests. Callers may reach the folder `allowed`."""
    rig = Rig(tmp_path_factory.mktemp("served")).without_model()
    rig.env["HOME"] = str(rig.root)
    rig.in_the_worker(NEVER_REPLACED)
    (rig.root / "allowed").mkdir()
    rig.configure(
        f'http_folders = ["{rig.root}/allowed"]\nhttp_hosts = ["palace.test"]\nhttp_max_body_mb = 1'
    )
    try:
        with Served(rig) as server:
            server.call("status")
            yield server
    finally:
        rig.stop()


@pytest.fixture(scope="session")
def reader(served):
    """An HTTP client with a read-only key."""
    with served.client(served.rig.cli("key-add", "reader", "--read-only")["key"]) as client:
        yield client


@pytest.fixture
def wing():
    return f"w{uuid.uuid4().hex[:8]}"


@pytest.fixture
def allowed(served, wing):
    """An empty folder that callers may reach."""
    folder = served.rig.root / "allowed" / wing
    folder.mkdir()
    return folder
