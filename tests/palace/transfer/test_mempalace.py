"""Importing a palace laid out as MemPalace 3.11 does it, in real Chroma."""

import json
import os
import pickle
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from stillroom_events.errors import StillroomError
from stillroom_palace.knowledge.graph import diary, facts, tunnels
from stillroom_palace.store import backlog
from stillroom_palace.transfer.ingest import Ingest, Tally
from stillroom_palace.transfer.mempalace import vectors
from stillroom_palace.transfer.mempalace.source import MemPalace
from tests.palace.recall.library import Library, default_model
from tests.rig import eventually

NOTE = "Invoices are numbered per country. " * 30
EXCHANGE = "> Why is checkout slow?\nThe tax service is called once for each item."
DIARY = {"wing": "wing_claude", "room": "diary", "type": "diary_entry", "agent": "claude"}
CHUNKED = {"wing": "blog", "room": "payments", "parent_drawer_id": "note"}
DRAWERS = {
    "file": (
        "def total(cart): return sum(cart)",
        {"wing": "my_shop", "room": "backend", "source_file": "/code/my-shop/cart.py", "line_start": 12},
    ),
    "exchange": (
        EXCHANGE,
        {
            "wing": "wing_my_shop",
            "room": "problems",
            "ingest_mode": "convos",
            "authored_at": "2025-03-02T10:00:00Z",
        },
    ),
    "note_chunk_000001": (NOTE[800:], CHUNKED),
    "note_chunk_000000": (NOTE[:800], CHUNKED),
    "diary": ("Fixed the cart.", {**DIARY, "topic": "cart"}),
    "checkpoint": ("CHECKPOINT:msgs:15", {**DIARY, "topic": "checkpoint"}),
    "registry": ("[registry] a.jsonl", {"wing": "my_shop", "room": "_registry"}),
    "deleted": ("Text that only the queue still holds.", {"wing": "my_shop", "room": "backend"}),
}
# In a process of its own, so that Chroma has let go of the files.
BUILD = """
import pickle, sys, chromadb
client = chromadb.PersistentClient(sys.argv[1], chromadb.Settings(anonymized_telemetry=False))
rows = pickle.load(sys.stdin.buffer)
drawers = client.create_collection("mempalace_drawers", embedding_function=None)
drawers.add(**rows)
drawers.delete(["deleted"])
client.create_collection("mempalace_closets", embedding_function=None).add(["c"], [[1.0]], documents=["cart|file"])
"""
READ_FOR_EVER = """
import pathlib, sys
from stillroom_palace.transfer.mempalace.layout import reading
with reading(pathlib.Path(sys.argv[1])):
    input("reading\\n")
"""
GRAPH = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE entities (id, name);
    CREATE TABLE triples (subject, predicate, object, valid_from, valid_to);
    INSERT INTO entities VALUES ('shop', 'Shop'), ('mongodb', 'MongoDB'), ('postgresql', 'PostgreSQL');
    INSERT INTO triples VALUES ('shop', 'uses', 'mongodb', '2025-01', '2025-06-01'),
        ('shop', 'uses', 'postgresql', '2025-06-02', NULL), ('shop', 'uses', 'redis', 'last spring', NULL);
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    config = tmp_path_factory.mktemp("mempalace")
    texts = [text for text, _ in DRAWERS.values()]
    rows = {
        "ids": list(DRAWERS),
        "documents": texts,
        "metadatas": [{"filed_at": "2025-07-01T09:00:00", **metadata} for _, metadata in DRAWERS.values()],
        "embeddings": [embedding.vector for embedding in default_model().embed(texts)],
    }
    subprocess.run([sys.executable, "-c", BUILD, config / "palace"], input=pickle.dumps(rows), check=True)
    ends = {
        "source": {"wing": "wing_my_shop", "room": "problems"},
        "target": {"wing": "blog", "room": "payments"},
    }
    (config / "tunnels.json").write_text(json.dumps([{**ends, "label": "tax"}, {**ends, "kind": "topic"}]))
    live = tmp_path_factory.mktemp("live")
    with closing(sqlite3.connect(live / "knowledge_graph.sqlite3")) as db:
        db.executescript(GRAPH)
        # Copied while it is open, so that every row is in the log alone.
        shutil.copytree(live, config, dirs_exist_ok=True)
    return config


@pytest.fixture
def config(built, tmp_path):
    return shutil.copytree(built, tmp_path / "their #1")


@pytest.fixture
def library(tmp_path):
    with closing(Library(tmp_path / "ours")) as made:
        yield made


def mine(library, path):
    total = Tally()
    for batch in Ingest(library.palace).file(path, MemPalace()):
        total.add(batch.tally)
    return total


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_everything_arrives_once_and_the_palace_is_untouched(library, config):
    before, tally = contents(config), mine(library, config)
    assert tally.stored == 7
    assert tally.skipped == dict.fromkeys("checkpoint registry closet malformed derived_tunnel".split(), 1)
    assert mine(library, config / "palace").stored == 0
    assert vectors.reuse(library.palace, config, library.model) == 2
    assert contents(config) == before

    hit = library.search("sluggish purchases", "my-shop").results[0]
    assert (hit.text, hit.room, hit.matched_via) == (EXCHANGE, "problems", "vector")
    assert (hit.role, hit.authored_at) == ("assistant", "2025-03-02T10:00:00+00:00")
    hit = library.search("total", "my-shop").results[0]
    assert (hit.role, hit.source_file, hit.source_line) == ("file", "/code/my-shop/cart.py", 12)
    with library.palace.database.reading() as db:
        note = db.execute("SELECT text FROM drawers JOIN entries e ON e.id = entry WHERE kind = 'note'")
        assert "".join(text for (text,) in note) == NOTE
        assert [(day.entry, day.topic, day.wing) for day in diary.read(db)] == [
            ("Fixed the cart.", "cart", None)
        ]
        assert [(tunnel.wings, tunnel.label) for tunnel in tunnels.find(db)] == [(["my-shop", "blog"], "tax")]
        assert [(fact.object, fact.valid_from, fact.valid_to) for fact in facts.select(db, "1", {})] == [
            ("MongoDB", "2025-01-01T00:00:00+00:00", "2025-06-02T00:00:00+00:00"),
            ("PostgreSQL", "2025-06-02T00:00:00+00:00", None),
        ]


def test_a_fact_that_ended_since_the_last_import_ends_here_too(library, config):
    mine(library, config)
    with closing(sqlite3.connect(config / "knowledge_graph.sqlite3")) as db, db:
        db.execute("UPDATE triples SET valid_to = '2025-08-01' WHERE object = 'postgresql'")
    assert mine(library, config).stored == 1
    with library.palace.database.reading() as db:
        assert facts.current(db, "my-shop", 10) == []


def test_another_models_vectors_are_refused(library, config):
    class Other:
        def embed(self, texts):
            return default_model().embed([text[::-1] for text in texts])

    added = mine(library, config).drawers
    with pytest.raises(StillroomError, match="not those of the embedding model"):
        vectors.reuse(library.palace, config, Other())
    with library.palace.database.reading() as db:
        assert backlog.count(db) == added


def test_a_damaged_database_is_named(library, config):
    (config / "palace/chroma.sqlite3").write_bytes(b"not a database" * 100)
    with pytest.raises(StillroomError, match=r"cannot read chroma\.sqlite3"):
        mine(library, config)


def test_the_unmasked_copy_is_private_and_goes_when_the_reader_is_killed(config, tmp_path):
    (scratch := tmp_path / "scratch $(here)").mkdir()
    command = [sys.executable, "-c", READ_FOR_EVER, config / "knowledge_graph.sqlite3"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env={**os.environ, "TMPDIR": str(scratch)}, **pipes) as reader:
        reader.stdout.readline()
        [copy] = scratch.glob("*/knowledge_graph.sqlite3")
        assert copy.parent.stat().st_mode & 0o777 == 0o700
        reader.kill()
    eventually(lambda: not os.listdir(scratch))


def test_mempalaces_name_for_a_wing_finds_ours_but_never_erases_it(shared):
    shared.cli("remember", "The kiln is fired on Mondays", "--wing", "clay-works")
    assert shared.texts("kiln", "--wing", "wing_clay_works") == ["The kiln is fired on Mondays"]
    assert shared.cli("remember", "Cone six", "--wing", "wing_clay_works")["wing"] == "clay-works"
    shared.run("stillroom", "forget", "--wing", "wing_clay_works", "--yes")
    assert shared.texts("kiln", "--wing", "clay-works")
    assert shared.cli("remember", "Ribs", "--wing", "wing_design")["wing"] == "wing_design"
    shared.cli("remember", "Fonts", "--wing", "design")
    assert shared.texts("ribs", "--wing", "wing_design") == ["Ribs"]


def test_verify_names_each_drawer_that_differs(shared, config):
    assert shared.cli("mine", config, "--verify")["verified"] == 4
    with closing(sqlite3.connect(config / "palace/chroma.sqlite3")) as db, db:
        change = "UPDATE embedding_metadata SET string_value = ? WHERE string_value = ?"
        db.executemany(change, [("Edited.", EXCHANGE), ("frontend", "backend")])
    done = shared.run("stillroom", "mine", config, "--verify", "--dry-run", "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["verified"]) == (1, 2)
    reasons = {failure["reason"] for failure in result["failed_files"]}
    assert reasons == {"file differs in its room", "exchange is missing"}


def test_what_was_forgotten_does_not_return_with_the_next_import(rig, config):
    rig.without_model().cli("mine", config)
    rig.cli("forget", "--pattern", "cart", "--yes")
    (config / "tunnels.json").touch()
    result = json.loads(rig.run("stillroom", "mine", config, "--verify", "--json").stdout)
    assert (result["stored"], result["verified"]) == (0, 2)
    reasons = {failure["reason"] for failure in result["failed_files"]}
    assert reasons == {f"{drawer} was forgotten or redacted here" for drawer in ("file", "diary")}
