"""Upgrading a palace: the same tables by every way, and nothing lost on the way."""

import hashlib
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from stillroom_events import PALACE_FORMAT
from stillroom_events.errors import StillroomError
from stillroom_palace.store import migrations
from stillroom_palace.store.database import Database
from tests.formats.fixtures import unpack
from tests.rig import stored

RELEASED_STEPS = {1: "72139800cdb9eafbb1f1717fc1b29c13558af491f4bd2a50bad9b7fc7778e14b"}
# The smallest cache makes SQLite write before it commits, as it does in a large palace.
KILLED_UPGRADE = """
import os, signal, sqlite3, sys
from stillroom_palace.store import migrations
db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.executescript("PRAGMA journal_mode = WAL; PRAGMA cache_size = 1")
db.set_trace_callback(lambda statement: sys.argv[2] in statement and os.kill(os.getpid(), signal.SIGKILL))
migrations.upgrade(db, 1)
"""


def layout(path):
    with closing(sqlite3.connect(path)) as db:
        (number,) = db.execute("PRAGMA user_version").fetchone()
        return number, set(db.execute("SELECT name, sql FROM sqlite_master"))


@pytest.fixture
def released(tmp_path):
    unpack("1", tmp_path)
    return tmp_path / "home" / "palace.sqlite3"


@pytest.mark.parametrize("number", RELEASED_STEPS)
def test_a_released_step_is_never_edited(number):
    assert hashlib.sha256(migrations.step(number).encode()).hexdigest() == RELEASED_STEPS[number]


@pytest.mark.parametrize("name", ["1-early", "1"])
def test_an_upgraded_palace_has_the_tables_of_a_new_one(name, tmp_path):
    unpack(name, tmp_path)
    old, new = tmp_path / "home" / "palace.sqlite3", tmp_path / "new.sqlite3"
    for path in (old, new):
        Database(str(path)).close()
    assert layout(old) == layout(new) and layout(old)[0] == PALACE_FORMAT


@pytest.mark.parametrize("moment", ["ADD COLUMN rewound", "INSERT INTO unmarked", "user_version = 2"])
def test_a_kill_during_an_upgrade_leaves_the_old_format_whole(moment, released):
    before, entries = layout(released), stored(released.parent)
    assert (
        subprocess.run([sys.executable, "-c", KILLED_UPGRADE, released, moment]).returncode == -signal.SIGKILL
    )
    assert layout(released) == before
    Database(str(released)).close()
    assert layout(released)[0] == PALACE_FORMAT and stored(released.parent) == entries


def test_a_step_that_fails_changes_nothing_and_holds_no_lock(released):
    with closing(sqlite3.connect(released, timeout=0)) as db:
        db.execute("CREATE TABLE misdated (in_the_way)")
        before = layout(released)
        with pytest.raises(StillroomError, match="misdated already exists") as _still_referenced:
            Database(str(released))
        assert layout(released) == before
        db.execute("DROP TABLE misdated")


def test_a_newer_palace_is_refused_and_left_untouched(released):
    with closing(sqlite3.connect(released)) as db:
        db.execute(f"PRAGMA user_version = {PALACE_FORMAT + 1}")
    before = released.read_bytes()
    with pytest.raises(StillroomError, match="upgrade Stillroom"):
        Database(str(released))
    assert released.read_bytes() == before
