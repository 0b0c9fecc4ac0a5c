import pytest

from tests.rig import Rig
from tests.served import Served


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """One server and one worker for all of these tests. Callers may reach the folder `allowed`."""
    rig = Rig(tmp_path_factory.mktemp("served")).without_model()
    (rig.root / "allowed").mkdir()
    rig.configure(
        f'http_folders = ["{rig.root}/allowed"]\nhttp_hosts = ["palace.test"]\nhttp_max_body_mb = 1'
    )
    with Served(rig) as server:
        server.call("status")
        yield server
    rig.stop()
