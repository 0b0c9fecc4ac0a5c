"""The copies that SQLite leaves where it has moved a row."""

import random
import re
import sqlite3
from contextlib import closing

import pytest

from stillroom_palace.store import slack
from stillroom_palace.store.database import Database


def churned(path):
    """Return a database in which rows have grown, moved and gone, and the marks of those that are left."""
    database, chance = Database(str(path)), random.Random(3)
    with database.writing() as db:
        db.execute("CREATE TABLE churn (id INTEGER PRIMARY KEY, text TEXT)")
        db.execute("CREATE INDEX churn_by_text ON churn (text)")
        for number in range(6000):
            text = f"<{number:05}>" * chance.choice([2, 9, 40, 90, 900])
            db.execute("INSERT OR REPLACE INTO churn VALUES (?, ?)", (chance.randrange(1500), text))
        db.execute("DELETE FROM churn WHERE id % 3 = 0")
        left = {text[:7].encode() for (text,) in db.execute("SELECT text FROM churn")}
    return database, left


def marks_in(path):
    return set(re.findall(rb"<\d{5}>", path.read_bytes()))


def test_nothing_deleted_is_left_in_the_file_or_comes_back_with_later_writes(tmp_path):
    database, left = churned(path := tmp_path / "palace.sqlite3")
    with closing(database):
        assert database.empty_log() and marks_in(path) > left
        with database.writing() as db:
            before = list(map(tuple, db.execute("SELECT * FROM churn")))
            db.execute("PRAGMA cache_size = 100000")
            db.execute("PRAGMA integrity_check").fetchall()
        assert database.zero_slack() and marks_in(path) == left
        with database.writing() as db:
            assert list(map(tuple, db.execute("SELECT * FROM churn"))) == before
            assert db.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
            db.execute("UPDATE churn SET text = substr(text, 1, length(text) - 1) || '.'")
        assert database.empty_log() and marks_in(path) == left


def test_a_file_of_another_layout_is_left_untouched(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "other.sqlite3")) as db:
        db.executescript("PRAGMA auto_vacuum = FULL; CREATE TABLE notes (text)")
    before = path.read_bytes()
    with path.open("r+b") as file, pytest.raises(slack.UnknownLayout):
        slack.zero(file.fileno(), [3])
    assert path.read_bytes() == before
