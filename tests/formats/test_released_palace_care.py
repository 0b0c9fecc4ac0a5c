"""Forgetting, recovery and merging, as a user meets them with what the release stored."""

import sqlite3
from contextlib import closing

import pytest

from stillroom import Client
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, snapshots
from tests.formats.fixtures import unpack
from tests.rig import stored


@pytest.fixture
def released(rig):
    unpack("1", rig.without_model().root)
    return rig


def holding(rig, word):
    files = [path for path in rig.home.rglob("*") if path.is_file()]
    return [path for path in files if word in path.read_bytes().lower()]


def test_forgotten_text_leaves_snapshots_and_stays_out_of_a_restored_backup(released):
    released.cli("drain")
    snapshots.take(Home(released.home))
    assert any("snapshots" in path.parts for path in holding(released, b"bakery"))
    released.cli("forget", "--pattern", "bakery van", "--yes")
    assert holding(released, b"bakery") == []
    released.cli("restore", released.root / "kept" / "backup.zip", "--yes")
    released.cli("drain")
    texts = [text for *_, text in stored(released.home)]
    assert len(texts) >= 6 and not any("bakery" in text for text in texts)
    # It waits for the erasure that the restore set off.
    released.cli("forget", "--pattern", "MongoDB")
    assert holding(released, b"bakery") == []


def test_damage_is_told_at_a_sessions_start_and_recovered(released):
    entries, path = stored(released.home), released.home / "palace.sqlite3"
    with closing(sqlite3.connect(path)) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'entries_in_wing'").fetchone()
        (size,) = db.execute("PRAGMA page_size").fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))
    assert "doctor --fix" in str(released.hook("SessionStart", "after damage", source="startup"))
    released.run("stillroom", "doctor", "--fix")
    released.cli("drain")
    assert stored(released.home)[:7] == entries and len(stored(released.home)) > 7


def test_a_merge_keeps_everything_through_an_export(released):
    released.cli("drain")
    call = Client(released.home).call
    pinned = call("search", query="bakery van", wing="shop")["results"][0]["drawer_id"]
    gone = call("search", query="ERR_POOL_4471", wing="shop")["results"][0]["drawer_id"]
    call("remember", text="The store opens at nine.", wing="store")
    call("tunnel-add", wing="shop", room="notes", to_wing="store", to_room="notes", label="same till")
    released.cli("export", before := released.root / "before", "--format", "jsonl")
    call("forget", drawer_ids=[gone], yes=True)
    ids = {hit["drawer_id"] for hit in call("search", query="orders", wing="shop")["results"]}
    call("wing-merge", source="shop", into="store")

    def check():
        assert list(call("status")["wings"]) == ["store"]
        assert ids == {hit["drawer_id"] for hit in call("search", query="orders", wing="store")["results"]}
        assert call("rate", drawer_id=pinned, rating="useful")["pinned"]
        assert call("fact-get", key="region", wing="store")["value"] == "north"
        assert len(call("diary-read", agent="scribe", wing="store")["entries"]) == 1
        assert [fact["object"] for fact in call("kg-query", entity="checkout", wing="store")["facts"]] == [
            "payments"
        ]
        tunnels = str(call("tunnels", wing="store"))
        assert "same till" in tunnels and "shop" not in tunnels
        with pytest.raises(StillroomError):
            call("get", drawer_id=gone)

    check()
    released.cli("export", after := released.root / "after", "--format", "jsonl")
    for export in (before, after):
        released.cli("mine", export)
        released.cli("drain")
        check()
