"""A memory says when a file that it rests on is gone, and raises no false alarm."""

import shutil

import pytest

from stillroom_events.operations.recall import Search
from stillroom_palace.recall.search import asking
from stillroom_palace.store import wings
from tests.palace.recall.test_briefing import Project, tool, user

DECISION = "We decided to keep the backoff in `src/retry.py` because both clients need it."


@pytest.fixture
def folder(palace, tmp_path):
    made = tmp_path / "shop"
    (made / "src").mkdir(parents=True)
    with palace.database.writing() as db:
        wings.assign(db, str(made))
    return made


def alarms(palace, folder, *work):
    project = Project(palace)
    project.session("a", *work, user(DECISION))
    hits = asking.search(palace, Search(query="backoff retry.py"), str(folder), None).results
    assert DECISION in [hit.text for hit in hits]
    gone = {path for hit in hits for path in hit.gone_files}
    assert ("user (src/retry.py is gone) [" in project.briefing().text) == bool(gone)
    return gone


@pytest.mark.parametrize("name", ["Edit", "Read"])
def test_a_file_that_was_there_is_said_to_be_gone(palace, folder, name):
    assert alarms(palace, folder, *tool(name, file_path=f"{folder}/src/retry.py")) == {"src/retry.py"}


def test_a_file_that_is_there_raises_no_alarm(palace, folder):
    (folder / "src/retry.py").touch()
    assert not alarms(palace, folder, *tool("Edit", file_path=f"{folder}/src/retry.py"))


@pytest.mark.parametrize("name", ["Write", "Read"])
def test_a_file_that_never_was_raises_no_alarm(palace, folder, name):
    assert not alarms(palace, folder, *tool(name, "denied", failed=True, file_path=f"{folder}/src/retry.py"))


def test_another_machines_clone_raises_no_alarm(palace, folder):
    with palace.database.writing() as db:
        wings.put(db, "folder:/elsewhere/shop", "shop")
    assert not alarms(palace, folder, *tool("Edit", file_path="/elsewhere/shop/src/retry.py"))


def test_a_file_that_another_clone_here_has_raises_no_alarm(palace, folder, tmp_path):
    clone = shutil.copytree(folder, tmp_path / "clone")
    (clone / "src/retry.py").touch()
    with palace.database.writing() as db:
        wings.put(db, f"folder:{clone}", "shop")
    assert not alarms(palace, folder, *tool("Edit", file_path=f"{folder}/src/retry.py"))


def test_an_empty_checkout_raises_no_alarm(palace, folder):
    (folder / "src").rename(folder / ".git")
    assert not alarms(palace, folder, *tool("Edit", file_path=f"{folder}/src/retry.py"))
