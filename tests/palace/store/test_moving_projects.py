import shutil
import subprocess

import pytest

from stillroom_events.errors import NotFound
from stillroom_events.home import Home
from stillroom_events.operations.graph import KgInvalidate
from stillroom_palace.knowledge import derived, notes
from stillroom_palace.knowledge.graph import stated
from stillroom_palace.model.entries import Content, Kind, Origin
from stillroom_palace.palace import Palace
from stillroom_palace.store import wings
from stillroom_palace.transfer.joining import merging, twins


@pytest.fixture
def palace(tmp_path):
    return Palace(Home(str(tmp_path / "home")))


def git(folder, *arguments):
    options = ["-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "protocol.file.allow=always"]
    subprocess.run(["git", *options, "-C", folder, *arguments], check=True, capture_output=True)


def repository(folder, remote=None):
    folder.mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Start")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def note(palace, folder, text="The glaze needs a day."):
    return notes.remember(palace, text, wing=None, room="notes", project=str(folder), now=1e9)


def found(palace, folder):
    with palace.database.reading() as db:
        return wings.find(db, str(folder))


def test_a_working_copy_is_followed_through_a_new_remote_and_a_move(palace, tmp_path):
    kiln = repository(tmp_path / "kiln", "git@example.com:a/kiln.git")
    note(palace, kiln)
    git(kiln, "remote", "set-url", "origin", "work:b/oven.git")
    assert found(palace, kiln.rename(tmp_path / "oven")) == "kiln"
    assert found(palace, repository(tmp_path / "second", "git@example.com-work:A/Kiln")) == "kiln"


def test_a_new_repository_in_an_old_folder_starts_clean(palace, tmp_path):
    note(palace, kiln := repository(tmp_path / "kiln"))
    shutil.rmtree(kiln)
    assert found(palace, repository(kiln)) is None
    assert note(palace, kiln).wing != "kiln"


def test_projects_from_one_template_do_not_share(palace, tmp_path):
    note(palace, repository(tmp_path / "shop", "git@example.com:a/web-starter"))
    assert found(palace, repository(tmp_path / "blog", "git@example.com:a/web-starter")) is None
    note(palace, kiln := repository(tmp_path / "kiln", "git@example.com:a/base"))
    git(kiln, "remote", "set-url", "origin", "git@example.com:a/kiln")
    note(palace, kiln)
    assert found(palace, repository(tmp_path / "loom", "git@example.com:a/base")) is None


def test_a_submodule_and_a_deleted_worktree_belong_with_their_parent(palace, tmp_path):
    kiln = repository(tmp_path / "kiln")
    git(kiln, "worktree", "add", "../spike")
    git(kiln, "submodule", "add", repository(tmp_path / "glaze"), "glaze")
    note(palace, kiln)
    git(kiln, "worktree", "remove", "../spike")
    assert found(palace, kiln / "glaze") == found(palace, tmp_path / "spike") == "kiln"


def test_a_tied_clone_leaves_the_others_where_they_were(palace, tmp_path):
    one, two, three = (repository(tmp_path / name, "git@example.com:a/kiln") for name in "abc")
    note(palace, one)
    with palace.database.writing() as db:
        wings.tie(db, str(two), "fork")
    assert [note(palace, folder).wing for folder in (two, one, three)] == ["fork", "kiln", "kiln"]


def test_a_merge_keeps_ids_and_invalidations_through_a_rebuild(palace):
    said = Content("user", Kind.MESSAGE, "We decided to use Postgres for the queue.")
    with palace.filing() as filing:
        first = filing.file(said, Origin(1e9, "r1", "s1"), wings.assign(filing.db, "/gone/a/kiln"))
    note(palace, "/gone/b/kiln")
    while derived.catch_up(palace):
        pass
    with palace.database.writing() as db:
        assert "stillroom wing-merge b-kiln kiln" in next(twins.likely(db))
        fact = db.execute("SELECT subject, predicate, object FROM facts WHERE wing = 'kiln'").fetchone()
        stated.invalidate(db, KgInvalidate(**fact), "kiln", 1.1e9)
    merging.merge(palace, "kiln", "b-kiln")
    merging.merge(palace, "b-kiln", "oven")
    derived.start_again(palace)
    while derived.catch_up(palace):
        pass
    with palace.database.reading() as db:
        ended = db.execute("SELECT wing, ended_at, drawer_id FROM dated_facts WHERE predicate = 'decided'")
        assert list(map(tuple, ended)) == [("oven", 1.1e9, first.drawer_id)]
    assert note(palace, "/gone/b/kiln").already_stored
    assert palace.catalog.wing_sizes() == {"oven": 2}
    with pytest.raises(NotFound):
        merging.merge(palace, "kiln", "oven")
