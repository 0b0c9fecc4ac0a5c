"""Wings that are on the server and not held here."""

import time
from importlib.resources import files

import psycopg
import pytest

from stillroom_events.home import Home
from stillroom_events.operations.recall import Found, Search
from stillroom_palace.erasure.order import Order
from stillroom_palace.model.entries import Content, Kind, Origin
from stillroom_palace.sharing import elsewhere
from stillroom_workers.postgres import shortlist, surroundings
from tests.palace.erasure.test_erasure import erase

TURNS = [
    Content("user", Kind.MESSAGE, "Paint the fence by the orchard gate."),
    Content("assistant", Kind.MESSAGE, "It has two coats of green now."),
    Content("user", Kind.MESSAGE, "Make the invoices export faster."),
    Content("tool", Kind.CALL, "Bash time ./run", tool="Bash", call_id="c1"),
    Content("tool", Kind.OUTPUT, "real 41s", tool="Bash", call_id="c1", is_result=True),
    Content("assistant", Kind.MESSAGE, "Let me look at the query."),
    Content("assistant", Kind.MESSAGE, "An index on customer_id was missing, and I added it."),
    Content("user", Kind.MESSAGE, "Now order more tea for the kitchen."),
]
POSITIONS = "SELECT key, thread, said_at, line, step, call_id, drawer_ids FROM stillroom.items ORDER BY key"


@pytest.fixture
def holder(machine):
    holder, began = machine("shop"), time.time() - 60
    with holder.palace.filing() as filing:
        for number, content in enumerate(TURNS):
            filing.file(content, Origin(began + number, f"r{number}", "s1"), "shop")
    return holder.sync()


@pytest.fixture
def far(machine):
    return machine(folder="mill", remote=None)


def search(far, query):
    with far.server() as server:
        listed = shortlist.of(server, ["shop"], query, None, "")
    own = Found(results=[], available_in_scope=0, total_before_filter=0, weak_match=True)
    request = Search(query=query, all=True)
    return elsewhere.ranked_with(
        far.palace, Home(far.root / "home"), request, own, listed, None, None
    ).results


def test_a_request_finds_the_reply_that_closed_its_task_and_no_other_task(holder, far):
    found = [hit.text for hit in search(far, "how did we speed up the invoices export?")]
    assert TURNS[6].text in found and TURNS[1].text not in found


def test_a_call_finds_its_result(holder, far):
    assert "real 41s" in [hit.text for hit in search(far, "time ./run")]


def test_a_drawer_opens_among_its_neighbours(holder, far):
    with far.server() as server:
        found = surroundings.of_drawer(server, ["shop"], search(far, "41s")[0].drawer_id, 2)
    opened = elsewhere.opened(Home(far.root / "home"), *found, 2)
    shown = [*opened.before, opened.drawer, *opened.after]
    assert [drawer.text for drawer in shown] == [content.text for content in TURNS[2:7]]


def test_an_erased_entry_leaves_no_position(holder, postgres, database):
    erase(holder.palace, Order("forget", session="s1"))
    holder.sync()
    assert {row[1:] for row in postgres.sql(database, POSITIONS)} == {(None,) * 6}


def test_the_first_versions_tables_are_upgraded(holder, far, postgres, database):
    pushed = postgres.sql(database, POSITIONS)
    first = files("stillroom_workers.postgres").joinpath("schema", "1.sql").read_text()
    columns = "wing, key, is_entry, version, author, erasures, graves, body"
    postgres.sql(
        database,
        f"""ALTER SCHEMA stillroom RENAME TO newer; {first}; UPDATE stillroom.server SET version = 1;
        INSERT INTO stillroom.items SELECT {columns} FROM newer.items;
        INSERT INTO stillroom.items VALUES ('shop', 'unreadable', true, 1, 'admin', 0, NULL, '?');
        INSERT INTO stillroom.passages SELECT * FROM newer.passages; DROP SCHEMA newer CASCADE""",
    )
    assert TURNS[6].text in [hit.text for hit in search(far, "invoices export")]
    assert postgres.sql(database, POSITIONS)[:-1] == pushed
    with pytest.raises(psycopg.errors.CheckViolation):
        postgres.sql(
            database, "INSERT INTO stillroom.items VALUES ('shop', 'k', true, 1, 'old', 0, NULL, '{}')"
        )
