"""Forgetting takes the whole thing, wherever a copy of the palace lies."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from stillroom.local.care import palace_file
from stillroom_events.home import Home
from stillroom_palace.erasure import hints, replay, selection, steps
from stillroom_palace.erasure.order import Order
from stillroom_palace.knowledge.graph import diary
from stillroom_palace.model import entries
from stillroom_palace.palace import Palace
from stillroom_palace.transfer.joining import merging
from stillroom_workers.writer.erasing import set_aside
from tests.palace.erasure.test_erasure import FILLER, arrive, drawers, erase, holds, remember
from tests.palace.sessions import MORNING, said


@pytest.fixture
def palace(tmp_path):
    with closing(Palace(Home(tmp_path))) as opened:
        yield opened


def copy(home, folder):
    folder.mkdir(parents=True)
    palace_file.copy(Path(Home(home).palace), Path(Home(folder).palace))
    return folder


def test_an_id_takes_the_whole_note_and_names_its_copies(palace):
    note = remember(palace, FILLER)
    own = set(drawers(palace))
    arrive(palace, said("user", FILLER), "r1")
    others = [drawer for drawer in drawers(palace) if drawer not in own]
    order = Order("forget", [note.drawer_id])
    with palace.database.reading() as db:
        assert hints.copies(db, order, selection.select(db, order))[0].endswith(f"forget {others[0]}")
    assert erase(palace, order) == len(own) > 1 and list(drawers(palace)) == others


@pytest.mark.parametrize(
    "text", ["Jos%C3%A9%20Doe", "q=José+Doe", "Jos&eacute;&nbsp;Doe", "Jos%25C3%25A9%2520Doe"]
)
def test_a_pattern_sees_through_the_webs_encodings(palace, text):
    remember(palace, text)
    assert erase(palace, pattern="josé doe") == 1


def test_a_miss_suggests_what_lies_near(palace):
    arrive(palace, said("user", "hello"), "r1", "abcdef-123")
    with palace.database.reading() as db:
        assert "--wing shop" in hints.why_nothing(db, Order("forget", wing="Shop"))
        assert "--session abcdef-123" in hints.why_nothing(db, Order("forget", session="abc"))
    merging.merge(palace, "shop", "store")
    with palace.database.reading() as db:
        assert "merged into 'store'" in hints.why_nothing(db, Order("forget", wing="shop"))


def test_a_branch_loses_its_name_and_a_drawer_keeps_its_dismissal(palace, tmp_path):
    remember(palace, "Harmless.")
    with palace.database.writing() as db:
        db.execute("UPDATE entries SET branch = 'fix/zorblat-prime'")
        db.execute("INSERT INTO dismissals SELECT id FROM drawers")
    erase(palace, pattern="Zorblat Prime")
    with palace.database.reading() as db:
        assert db.execute("SELECT 1 FROM dismissals").fetchone() and not holds(tmp_path, "zorblat")


def test_erasures_are_repeated_in_a_restored_palace(palace, tmp_path, monkeypatch):
    with monkeypatch.context() as before_the_pattern_existed:
        before_the_pattern_existed.setattr(entries, "mask", lambda text, *_: text)
        remember(palace, f"<private>zorblat</private> {FILLER} quokka")
    remember(palace, "Harmless.", room="quokka")
    with palace.database.writing() as db:
        diary.write(db, "curator", "Met a quokka.", topic="day", wing="shop", now=MORNING)
    older = copy(tmp_path, tmp_path / "older")
    erase(palace, Order("redact"))
    erase(palace, pattern="quokka")
    palace_file.keep_tombstones(Path(Home(tmp_path).palace), Path(Home(older).palace))
    with closing(Palace(Home(older))) as restored:
        replay.catch_up(restored)
        steps.merge_keywords(restored, lambda: None)
        steps.rewrite_file(restored)
        assert drawers(restored) == drawers(palace)
    assert not holds(older, "zorblat") and not holds(older, "quokka")


@pytest.mark.parametrize("zeroed", [None, "sqlite_master", "entries_in_wing"])
def test_a_palace_set_aside_loses_only_the_text_even_if_it_is_damaged(palace, tmp_path, zeroed):
    remember(palace, "zorblat")
    remember(palace, "harmless")
    aside = copy(tmp_path, tmp_path / "replaced" / "a")
    with closing(sqlite3.connect(Home(aside).palace)) as db:
        roots = {"sqlite_master": 1, **dict(db.execute("SELECT name, rootpage FROM sqlite_master"))}
        (size,) = db.execute("PRAGMA page_size").fetchone()
    if zeroed:
        with Path(Home(aside).palace).open("r+b") as file:
            file.seek((roots[zeroed] - 1) * size)
            file.write(bytes(size))
    order = Order("forget", pattern="zorblat")
    assert set_aside.survey(Home(tmp_path), order)[0] == 1
    set_aside.scrub(palace, Home(tmp_path), order, lambda: None)
    assert holds(aside, "harmless") and not holds(aside, "zorblat")


def test_an_unreadable_file_set_aside_goes_only_if_it_shows_the_text(palace, tmp_path):
    for word in ("zorblat", "harmless"):
        (tmp_path / "replaced" / word).mkdir(parents=True)
        Path(Home(tmp_path / "replaced" / word).palace).write_text(word * 1000)
    set_aside.scrub(palace, Home(tmp_path), Order("forget", pattern="zorblat"), lambda: None)
    assert [path.parent.name for path in tmp_path.glob("replaced/**/*.sqlite3")] == ["harmless"]


def test_a_forgotten_session_was_told_nothing(palace):
    remember(palace, "Harmless.")
    with palace.database.writing() as db:
        db.executemany("INSERT INTO tellings SELECT id, ? FROM drawers", ["a", "b"])
    erase(palace, session="a")
    with palace.database.reading() as db:
        assert [row["session_id"] for row in db.execute("SELECT * FROM tellings")] == ["b"]
