import tempfile

import pytest

from tests.sharing.machines import Machine
from tests.sharing.postgres import Postgres


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    yield server
    server.remove()


@pytest.fixture
def database(postgres):
    postgres.sql("postgres", "DROP SCHEMA IF EXISTS stillroom CASCADE")
    return "postgres"


@pytest.fixture
def machine(postgres, database, tmp_path):
    made = []

    def make(*named, role="admin", **more):
        made.append(Machine(tempfile.mkdtemp(dir=tmp_path), postgres.url(database, role), named, **more))
        return made[-1]

    yield make
    for each in made:
        each.palace.close()


@pytest.fixture
def pair(machine):
    """Two machines of one person that share the wing `shop`."""
    return machine("shop").sync(), machine("shop").sync()


@pytest.fixture
def on_server(postgres, database):
    """Everything that the server's tables hold, as one text."""
    tables = ("wings", "items", "passages")
    return lambda: repr([postgres.sql(database, f"SELECT * FROM stillroom.{table}") for table in tables])
