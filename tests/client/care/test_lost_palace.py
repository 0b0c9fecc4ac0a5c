"""A palace that vanishes is announced, and costs no backup."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from stillroom import StillroomError
from stillroom.local.care import home_checks
from stillroom_events.home import Home, palace_mark
from stillroom_palace.palace import Palace
from stillroom_workers.queueing.middleware import is_disk_trouble
from tests.client.care.test_backup import home_with, remember, repacked, texts
from tests.palace.erasure.test_erasure import erase

losses = pytest.mark.parametrize("lose", [os.unlink, lambda path: os.truncate(path, 0)], ids=["gone", "cut"])


@losses
@pytest.mark.parametrize("reopened", [False, True])
def test_a_lost_palace_fails_the_doctor_and_is_not_backed_up_until_it_is_restored(tmp_path, lose, reopened):
    client, home, archive = (
        home_with(tmp_path / "home", "saved"),
        Home(tmp_path / "home"),
        f"{tmp_path}/t.zip",
    )
    client.call("backup", path=archive)
    lose(home.palace)
    if reopened:
        home_with(tmp_path / "home", "filed since")
    assert not (finding := home_checks.store(home)).ok and "stillroom restore" in finding.remedy
    for path in (archive, f"{tmp_path}/new.zip"):
        with pytest.raises(StillroomError, match="is gone"):
            client.call("backup", path=path, overwrite=True)
    client.call("restore", path=archive, yes=True)
    assert home_checks.store(home).ok and texts(home.path) == ["saved"]


def test_a_new_home_and_one_restored_from_another_palace_raise_no_alarm(tmp_path):
    assert home_checks.store(home := Home(tmp_path / "home")).ok
    client = home_with(tmp_path / "home")
    assert home_checks.store(home).ok
    made = home_with(tmp_path / "other", "saved").call("backup", path=f"{tmp_path}/t.zip")
    client.call("restore", path=made["path"])
    assert home_checks.store(home).ok


def test_a_palace_emptied_by_forget_raises_no_alarm_but_replaces_a_full_backup_only_if_told(tmp_path):
    client, archive = home_with(tmp_path / "home", "saved"), f"{tmp_path}/t.zip"
    client.call("backup", path=archive)
    with closing(Palace(home := Home(tmp_path / "home"))) as palace:
        erase(palace, wing="shop")
    assert home_checks.store(home).ok
    with pytest.raises(StillroomError, match="not empty while this palace is"):
        client.call("backup", path=archive)
    assert client.call("backup", path=archive, overwrite=True)["drawers"] == 0
    assert client.call("backup", path=archive)["drawers"] == 0


def test_a_backup_of_another_palace_or_of_an_unknown_one_is_replaced_only_if_told(tmp_path):
    archive = tmp_path / "t.zip"
    home_with(tmp_path / "first", "saved").call("backup", path=str(archive))
    before, client = archive.read_bytes(), home_with(tmp_path / "second", "one", "two")
    with pytest.raises(StillroomError, match="another palace"):
        client.call("backup", path=str(archive))
    assert archive.read_bytes() == before
    repacked(archive, lambda manifest, _: manifest.clear())
    with pytest.raises(StillroomError, match="which palace"):
        client.call("backup", path=str(archive))
    assert client.call("backup", path=str(archive), overwrite=True)["drawers"] == 2


@losses
def test_a_palace_that_is_lost_while_open_takes_no_write_and_leaves_room_for_the_next(tmp_path, lose):
    home_with(tmp_path, "saved")
    with closing(Palace(home := Home(tmp_path))) as palace:
        lose(home.palace)
        with pytest.raises(sqlite3.OperationalError) as refused:
            remember(palace, "It would be lost.")
    assert is_disk_trouble(refused.value)
    assert not os.path.exists(home.palace) or not Path(home.palace).read_bytes()


def test_a_palace_that_is_swapped_while_open_keeps_its_last_words_and_leaves_the_other_whole(tmp_path):
    for name in ("home", "other"):
        home_with(tmp_path / name, f"saved in {name}")
    (aside := tmp_path / "aside").mkdir()
    with closing(Palace(home := Home(tmp_path / "home"))) as palace:
        remember(palace, "still in the log")
        os.replace(home.palace, Home(aside).palace)
        os.replace(Home(tmp_path / "other").palace, home.palace)
    assert texts(aside) == ["saved in home", "still in the log"]
    assert texts(home.path) == ["saved in other"]
    assert home_checks.store(home).detail == palace_mark.LOST


def test_a_linked_palace_is_still_in_place_after_it_is_rewritten(tmp_path):
    home_with(tmp_path, "saved")
    os.replace((home := Home(tmp_path)).palace, tmp_path / "elsewhere")
    os.symlink(tmp_path / "elsewhere", home.palace)
    with closing(Palace(home)) as palace:
        palace.database.vacuum()
        remember(palace, "filed since")
    assert home_checks.store(home).ok and texts(home.path) == ["saved", "filed since"]


def test_the_loss_is_announced_while_capture_goes_on_until_a_fresh_start_is_accepted(rig):
    def is_announced():
        return any(palace_mark.LOST in warning for warning in rig.cli("status")["warnings"])

    rig.without_model().cli("remember", "The kiln is fired on Tuesdays.")
    assert not is_announced()
    rig.cli("stop")
    os.truncate(Home(rig.home).palace, 0)
    rig.cli("remember", "Glaze goes to the north depot.")
    assert is_announced() and texts(rig.home) == ["Glaze goes to the north depot."]
    assert "stillroom restore" in rig.events("--event", "palace_lost")[0]["data"]["remedy"]
    rig.run("stillroom", "doctor", "--start-afresh")
    assert not is_announced() and home_checks.store(Home(rig.home)).ok
