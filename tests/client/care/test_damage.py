"""A damaged palace is announced, keeps capturing, and is recovered."""

import os
import random
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from stillroom_events.home import Home, snapshots
from stillroom_palace.palace import Palace
from stillroom_palace.transfer import sources
from stillroom_palace.transfer.ingest import Ingest
from stillroom_palace.transfer.recovery import log
from stillroom_palace.transfer.recovery.pages import Pages
from stillroom_palace.transfer.recovery.recover import recover
from tests.palace.erasure.test_erasure import erase
from tests.rig import Transcript

ROWS = "SELECT d.id, drawer_id, text, wing, role, session_id FROM drawers d JOIN entries e ON e.id = d.entry"


def rows(home, query=ROWS):
    with closing(sqlite3.connect(home.palace)) as db:
        return set(db.execute(query))


def root_of(home, name):
    return rows(home, f"SELECT rootpage FROM sqlite_master WHERE name = '{name}'").pop()[0]


def leaf_of(home, name):
    with open(home.palace, "rb") as file:
        pages = Pages(file.fileno(), log.Log())
        number = pages.node(root_of(home, name)).children[1]
        return number, {rowid for rowid, _ in pages.node(number).rows}


def overwrite(path, page, content=bytes(4096)):
    with open(path, "r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(content)


def mine(palace, transcript, numbers):
    for number in numbers:
        transcript.user(f"Firing {number} " + "went well and the glaze held. " * 12)
    list(Ingest(palace).file(transcript.path, sources.detect(transcript.path)))


@pytest.fixture
def transcript(tmp_path):
    return Transcript(tmp_path / "s1.jsonl", "s1", tmp_path)


@pytest.fixture
def home(tmp_path, transcript):
    with closing(Palace(home := Home(tmp_path / "home"))) as palace:
        mine(palace, transcript, range(120))
    return home


@pytest.mark.parametrize("garbled", [False, True])
@pytest.mark.parametrize("name", [None, "drawers", "entries", "entries_in_wing", "meta"])
def test_the_header_or_a_root_page_costs_no_drawer(home, transcript, name, garbled):
    before = rows(home)
    transcript.path.unlink()
    overwrite(
        home.palace,
        root_of(home, name) if name else 1,
        random.Random(1).randbytes(4096) if garbled else bytes(4096),
    )
    report = recover(home)
    assert rows(home) == before and not report.lost and Path(report.kept_aside, "palace.sqlite3").exists()


def test_a_page_of_text_costs_only_its_drawers_and_they_are_named(home, transcript):
    before, (page, numbers) = rows(home), leaf_of(home, "drawers")
    transcript.path.unlink()
    overwrite(home.palace, page)
    report = recover(home)
    lost = before - rows(home)
    assert {row[0] for row in lost} == numbers and all(row[1] in str(report.lost) for row in lost)


@pytest.mark.parametrize("table", ["drawers", "entries"])
@pytest.mark.parametrize("source", ["snapshot", "transcript"])
def test_gaps_are_filled_with_the_same_ids(home, transcript, table, source):
    before = rows(home)
    if source == "snapshot":
        snapshots.take(home)
        transcript.path.unlink()
    overwrite(home.palace, leaf_of(home, table)[0])
    assert not recover(home).lost and rows(home) == before


# The first is as long as its marker, so that its length does not tell the two texts apart.
@pytest.mark.parametrize("value", ["Vt47" + "hpRw93ksQ2x", "Vt47" + "hpRw93ks"])
def test_text_from_a_transcript_is_masked_as_it_was_when_filed(home, transcript, value):
    transcript.user(f"DB_PASSWORD={value}")
    transcript.tool("Bash", {"command": f"./connect {value}"}, "unclosed: <private>\nconnected")
    transcript.user(f"Try {value} again.")
    with closing(Palace(home)) as palace:
        mine(palace, transcript, [])
    before = rows(home)
    with closing(sqlite3.connect(home.palace)) as db, db:
        db.execute("DELETE FROM drawers WHERE id > 120")
    report = recover(home)
    assert value not in str(rows(home))
    assert not report.lost and {row[1:] for row in rows(home)} == {row[1:] for row in before}


@pytest.mark.parametrize("share", [0, 0.5, 0.9])
def test_a_truncated_file_is_filled_from_the_snapshot(home, share):
    before = rows(home)
    snapshots.take(home)
    os.truncate(home.palace, int(os.path.getsize(home.palace) * share))
    recover(home)
    assert rows(home) == before


def test_what_follows_damage_in_the_log_is_recovered(home, transcript, tmp_path):
    with closing(Palace(home)) as palace:
        for number in range(200, 206):
            mine(palace, transcript, [number])
        before, killed = rows(home), Home(shutil.copytree(home.path, tmp_path / "killed"))
    assert not log.read(killed.palace).is_damaged
    overwrite(f"{killed.palace}-wal", 3)
    assert log.read(killed.palace).is_damaged
    recover(killed)
    assert rows(killed) == before


def test_snapshots_are_daily_bounded_and_never_of_a_damaged_palace(home):
    for day in range(4):
        now = time.time() + day * 90_000
        assert snapshots.is_due(home, now)
        snapshots.take(home, now)
        assert not snapshots.is_due(home, now + 3600)
    kept = snapshots.newest_first(home)
    overwrite(home.palace, leaf_of(home, "drawers")[0])
    with pytest.raises(sqlite3.DatabaseError):
        snapshots.take(home)
    assert len(kept) == 2 and set(kept) == set(kept[0].parent.iterdir())


def test_the_user_is_told_and_captures_wait_for_the_recovery(rig):
    rig.cli("remember", "The kiln is fired on Fridays.")
    rig.cli("stop")
    home = Home(rig.home)
    overwrite(home.palace, root_of(home, "copies"))
    overwrite(home.palace, root_of(home, "entries_in_time"))
    rig.hook("UserPromptSubmit", prompt="The slip bucket is behind the wheel.")
    assert "doctor --fix" in rig.error("remember", "Glaze is on the top shelf.")
    assert "doctor --fix" in str(rig.hook("SessionStart", session="s2", source="startup"))
    done = rig.cli("doctor", "--fix")
    assert done["ok"] and done["recovery"]["damaged_tables"] == ["copies"]
    assert "slip bucket" in rig.texts("slip bucket")[0] and "Fridays" in rig.texts("kiln")[0]


def test_a_deleted_palace_returns_from_its_snapshot_with_what_was_filed_since(rig):
    rig.cli("remember", "The kiln is fired on Fridays.")
    rig.cli("stop")
    snapshots.take(home := Home(rig.home))
    os.unlink(home.palace)
    rig.cli("remember", "The slip bucket is behind the wheel.")
    assert rig.cli("doctor", "--fix")["recovery"]["from_snapshot"] == 1
    assert {row[2] for row in rows(home)} == {
        "The kiln is fired on Fridays.",
        "The slip bucket is behind the wheel.",
    }


@pytest.mark.parametrize("place", range(3))
def test_a_page_of_a_long_row_costs_only_that_row(home, place):
    with closing(sqlite3.connect(home.palace)) as db, db:
        for name in "xyz":
            db.execute("INSERT INTO diaries VALUES (NULL, ?, 'a', 't', NULL, 0, ?)", (name, name * 14_000))
    raw = Path(home.palace).read_bytes()
    pages = [n + 1 for n in range(len(raw) // 4096) if raw[n * 4096 + 4 :].startswith(b"y" * 100)]
    overwrite(home.palace, pages[place])
    assert recover(home).lost == ["diary entry y"]
    assert rows(home, "SELECT entry FROM diaries") == {("x" * 14_000,), ("z" * 14_000,)}


def test_what_was_forgotten_returns_neither_from_a_snapshot_nor_from_its_transcript(home):
    snapshots.take(home)
    with closing(Palace(home)) as palace:
        erase(palace, pattern="Firing 15 ")
    before = rows(home)
    for table in ("drawers", "entries"):
        overwrite(home.palace, leaf_of(home, table)[0])
    recover(home)
    assert rows(home) == before and len(before) == 119
