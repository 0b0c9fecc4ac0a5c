"""Rebuilding loses nothing, whatever is damaged and wherever it is cut off."""

import hashlib
import os
import signal
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing
from pathlib import Path

import numpy as np

from stillroom import Client
from stillroom_palace.diagnosis import soundness
from stillroom_palace.index.embedding import Embedding, unit
from stillroom_palace.knowledge import derived
from stillroom_palace.model import terms
from stillroom_palace.store import keywords
from tests.palace.recall.library import Library, output
from tests.rig import stored

DRAWERS, EMBEDDED = 10_050, 1_100


class HashEmbedder:
    def embed(self, texts, *, query=False):
        vectors = (np.random.default_rng(zlib.crc32(text.encode())).normal(size=8) for text in texts)
        nothing = np.zeros((0, 8), np.float32), np.zeros((0, 2), np.intp)
        return [Embedding(unit(vector), *nothing) for vector in vectors]


def opened(folder):
    return closing(Library(folder, HashEmbedder(), "hashes"))


def die_halfway(folder):
    """Run in a process of its own: rebuild, search meanwhile, and be killed at the 5,000th drawer."""
    split, count = terms.spaced, iter(range(DRAWERS))
    with opened(folder) as library:

        def counting(text):
            if next(count) == 5000:
                terms.spaced = split
                print(library.texts("crate_10049")[0], flush=True)
                os.kill(os.getpid(), signal.SIGKILL)
            return split(text)

        terms.spaced = counting
        soundness.rebuild(library.palace)


def fingerprint(folder):
    with closing(sqlite3.connect(folder / "palace.sqlite3")) as db:
        db.execute("CREATE VIRTUAL TABLE temp.postings USING fts5vocab (main, keywords, instance)")
        tables = {
            name: db.execute(f"SELECT * FROM {name}").fetchall()
            for name in ("entries", "drawers", "vectors", "embeddings", "postings")
        }
    return {
        name: (len(rows), hashlib.sha256(repr(rows).encode()).hexdigest()) for name, rows in tables.items()
    }


def test_a_truncated_index_and_a_killed_rebuild_leave_counts_and_hashes_as_they_were(
    tmp_path, unhurried_index
):
    texts = [f"crate_{number} went to bay {number % 97}" for number in range(DRAWERS)]
    with opened(tmp_path) as library:
        library.session(*texts[:EMBEDDED], *map(output, texts[EMBEDDED:])).embed()
        while library.palace.index.catch_up():
            pass
    before = fingerprint(tmp_path)
    assert before["drawers"][0] == DRAWERS
    for file in (tmp_path / "index").rglob("*.*"):
        os.truncate(file, file.stat().st_size // 2)

    script = "import sys; from tests.client.care.test_rebuild import die_halfway; die_halfway(sys.argv[1])"
    done = subprocess.run(
        [sys.executable, "-c", script, tmp_path], cwd=Path(__file__).parents[3], capture_output=True
    )
    assert (done.returncode, done.stdout.decode().strip()) == (-signal.SIGKILL, texts[-1]), done.stderr
    assert fingerprint(tmp_path) == before

    with opened(tmp_path) as library:
        palace = library.palace
        with palace.database.writing() as db:
            db.execute("UPDATE keywords_data SET block = substr(block, 1, length(block) / 2) WHERE id > 10")
        assert keywords.fault(str(tmp_path / "palace.sqlite3"))
        soundness.rebuild(palace)
        while palace.index.catch_up() or derived.catch_up(palace):
            pass
        assert keywords.fault(str(tmp_path / "palace.sqlite3")) is None
        with palace.database.reading() as db:
            sample = db.execute("SELECT id, vector FROM vectors WHERE id % 20 = 0").fetchall()
        assert all(palace.index.nearest(np.frombuffer(vector, np.float32), 1) == [n] for n, vector in sample)
    assert fingerprint(tmp_path) == before


def test_everything_remains_after_the_host_deletes_its_transcript_and_all_is_rebuilt(rig):
    transcript = rig.transcript()
    transcript.user("We decided to use MongoDB for orders.", at="2025-03-03T10:00:00Z")
    transcript.tool("Bash", {"command": "pytest"}, "ERR_POOL_4471", failed=True)
    transcript.user("We are dropping MongoDB, orders now use PostgreSQL.", at="2025-09-09T10:00:00Z")
    transcript.user("The request timeout is 30 seconds.", at="2025-09-10T10:00:00Z")
    transcript.user("The request timeout is 45 seconds.", at="2025-09-11T10:00:00Z")
    rig.hook("SessionEnd", transcript_path=transcript.path)
    call = Client(rig.home, project=rig.project).call
    call("drain")
    transcript.path.unlink()
    note = call("remember", text="The bakery van leaves at dawn.")["drawer_id"]
    call("rate", drawer_id=note, rating="useful")
    call("pin", drawer_id=note)
    call("kg-add", subject="checkout", predicate="owned_by", object="payments")
    call("diary-write", entry="Moved the orders table.")
    [conflict] = call("check")["conflicts"]
    call("settle", conflict_id=conflict["conflict_id"], keep=conflict["earlier"]["drawer_id"])
    call("drain")

    def state():
        with closing(sqlite3.connect(rig.home / "palace.sqlite3")) as db:
            kept = ("standing", "settlements", "supersessions", "diaries", "statements")
            rows = [db.execute(f"SELECT * FROM {table}").fetchall() for table in kept]
            rows.append(db.execute("SELECT fact_id FROM facts ORDER BY 1").fetchall())
        assert all(rows)
        found = [
            call("search", query=query)["results"][0]["text"] for query in ("ERR_POOL_4471", "bread truck")
        ]
        return stored(rig.home), rows, found, call("check")["conflicts"]

    def first_vector():
        with closing(sqlite3.connect(rig.home / "palace.sqlite3")) as db:
            return db.execute("SELECT min(id) FROM vectors").fetchone()[0]

    before = state()
    assert rig.cli("rebuild")["warnings"] == []
    assert (state(), first_vector()) == (before, 1)
    assert rig.cli("rebuild", "--vectors")["vectors_pending"] == 0
    assert state() == before and first_vector() > 1
