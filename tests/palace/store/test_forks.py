"""Which of a session's turns are stored under another one."""

from contextlib import closing

import pytest

from stillroom_events.home import Home
from stillroom_palace.model.entries import Content, Kind, Origin
from stillroom_palace.palace import Palace
from stillroom_palace.store import forks
from stillroom_palace.transfer.ingest import PAUSED, Ingest
from stillroom_palace.transfer.reading.base import Record


@pytest.fixture
def palace(tmp_path):
    with closing(Palace(Home(tmp_path))) as opened:
        yield opened


def file(palace, session, moments, refusal=None):
    turns = [
        Record(Origin(at, f"r{at}", session), [Content("user", Kind.MESSAGE, f"At {at}")]) for at in moments
    ]
    return Ingest(palace, lambda origin: refusal).records(turns).tally


def inherited(palace, session, since=0):
    with palace.database.reading() as db:
        return sorted(forks.inherited(db, session, since))


def test_a_fork_of_a_fork_inherits_only_what_it_copied_and_has_not_compacted(palace):
    for _ in range(2):
        file(palace, "parent", [1, 2, 3, 4])
        file(palace, "fork", [2, 3, 5, 6, 8])
        file(palace, "second", [2, 3, 5, 6, 7])
    assert inherited(palace, "parent") == []
    assert inherited(palace, "second") == [("fork", 5, 6), ("parent", 2, 3)]
    assert inherited(palace, "second", since=6) == [("fork", 6, 6)]


def test_a_parent_that_is_filed_after_its_fork_knows_its_own_turns(palace):
    file(palace, "fork", [1, 2, 4])
    file(palace, "parent", [1, 2, 3])
    assert inherited(palace, "parent") == [("fork", 1, 2)]


def test_copies_that_a_pause_keeps_out_are_still_known_as_inherited(palace):
    file(palace, "parent", [1, 2])
    assert file(palace, "fork", [1, 2, 3], PAUSED).skipped == {PAUSED: 3}
    assert inherited(palace, "fork") == [("parent", 1, 2)]
