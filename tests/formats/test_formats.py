"""Every version opens the palaces of every format so far. If this fails, write a migration: the fixtures stay."""

import json
import sqlite3
from contextlib import closing

import pytest
import redis

from stillroom import Client
from stillroom_events.home import Home
from stillroom_palace.palace import Palace
from stillroom_palace.transfer.ingest import Ingest
from stillroom_palace.transfer.sources import detect
from tests.formats.fixtures import FORMATS, unpack
from tests.rig import stored


def vectors(home):
    with closing(sqlite3.connect(home / "palace.sqlite3")) as db:
        return set(db.execute("SELECT id, vector FROM vectors"))


@pytest.mark.parametrize("name", ["1-early", *FORMATS])
def test_a_palace_of_each_format_opens_whole_runs_its_jobs_and_is_searched(name, rig, redis_server):
    unpack(name, rig.root)
    url = rig.env["STILLROOM_REDIS_URL"] = f"redis://:p%40ss%2Fword@127.0.0.1:{redis_server}"
    with redis.Redis.from_url(url) as server:
        for command in json.loads((rig.root / "redis.json").read_text()):
            server.execute_command(*command)
    entries, embedded = stored(rig.home), vectors(rig.home)
    assert len(entries) == 7 and embedded

    state = rig.cli("drain")
    assert (state["queue"]["pending"], state["queue"]["dead"], state["vectors_pending"]) == (0, 0, 0)
    assert stored(rig.home)[:7] == entries and embedded <= vectors(rig.home)
    assert {text for *_, text in stored(rig.home)[7:]} == {
        "The invoices are printed on lilac paper.",
        "The spare tyre is under the counter.",
        "The warehouse key hangs behind the barometer.",
    }

    def call(operation, **arguments):
        return Client(rig.home).call(operation, wing="shop", **arguments)

    def first(query):
        return call("search", query=query)["results"][0]

    assert "ERR_POOL_4471" in first("ERR_POOL_4471")["text"]
    assert "回调" in first("回调")["text"]
    assert "lilac" in first("invoices")["text"]
    note = first("when does the bread truck depart")
    assert "bakery van" in note["text"] and note["matched_via"] == "vector"
    standing = Client(rig.home).call("rate", drawer_id=note["drawer_id"], rating="useful")
    assert standing["pinned"] and standing["uses"] >= 1
    hits = {hit["text"]: hit for hit in call("search", query="which database holds orders")["results"]}
    later = hits["We are dropping MongoDB, orders now use PostgreSQL."]
    assert hits["We decided to use MongoDB for orders."]["superseded_by"] == later["drawer_id"]
    assert [fact["object"] for fact in call("kg-query", entity="checkout")["facts"]] == ["payments"]
    assert call("fact-get", key="region")["value"] == "north"
    assert call("diary-read", agent="scribe")["entries"][0]["entry"] == "Moved the orders table today."
    assert rig.cli("verify")["ok"]


@pytest.mark.parametrize("name", FORMATS)
def test_the_backups_and_exports_of_each_format_give_every_entry_back(name, rig):
    rig.without_model()
    unpack(name, old := rig.root / "old")
    entries = stored(old / "home")
    assert rig.cli("restore", old / "kept" / "backup.zip")["jobs"]
    rig.cli("drain")
    assert stored(rig.home)[:7] == entries and stored(rig.home)[7:]
    for export in (old / "kept" / "jsonl", old / "kept" / "markdown"):
        with closing(Palace(Home(rig.root / export.name))) as palace:
            list(Ingest(palace).file(export, detect(export)))
        assert set(entries) <= set(stored(rig.root / export.name))


def test_a_palace_that_is_not_upgraded_yet_can_be_backed_up_and_examined(rig):
    rig.without_model()
    unpack("1", rig.root)
    assert rig.cli("backup", rig.root / "before.zip", env={"STILLROOM_QUEUE": "spool"})["drawers"] == 7
    checks = json.loads(rig.run("stillroom", "doctor", "--json").stdout)["checks"]
    assert [check["ok"] for check in checks if check["name"] in ("worker", "store")] == [True, True]
