"""The units for scheduled upkeep."""

import plistlib
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from stillroom.hosts import timers


@pytest.fixture
def user(rig):
    rig.home = rig.root / 'my "100%" $home'
    rig.env.update(HOME=str(rig.root), XDG_CONFIG_HOME="")
    return rig


@pytest.mark.parametrize(
    ("manager", "tool", "count"), [("systemd", "systemctl", 2), ("launchd", "launchctl", 1)]
)
def test_units_are_written_and_removed_and_enabling_is_left_to_the_user(user, manager, tool, count):
    assert f"\n  {tool} " in user.run("stillroom", "install", manager).stdout.decode()
    again = user.cli("install", manager)
    path = Path(again["settings_file"])
    assert (
        not again["changed"] and path.is_relative_to(user.root) and len(list(path.parent.iterdir())) == count
    )
    assert user.cli("uninstall", manager)["changed"] and not list(path.parent.iterdir())

    path.write_text("mine")
    assert "is yours" in user.error("install", manager)
    assert not user.cli("uninstall", manager)["changed"] and path.read_text() == "mine"


def test_the_launchd_agent_names_this_installation_and_this_home(user):
    agent = plistlib.loads(Path(user.cli("install", "launchd")["settings_file"]).read_bytes())
    assert agent["EnvironmentVariables"]["STILLROOM_HOME"] == str(user.home)
    environment = user.without_model().environment(agent["EnvironmentVariables"])
    subprocess.run(agent["ProgramArguments"], env=environment, check=True, capture_output=True)


@pytest.mark.parametrize("folder", ["plain", "with space 100%", 'it\'s $5 "odd" \\'])
def test_systemd_accepts_the_units_wherever_the_program_lies(tmp_path, folder):
    program = tmp_path / folder / "stillroom"
    program.parent.mkdir()
    program.touch(0o700)
    units = timers.systemd(str(program), {"STILLROOM_HOME": str(program.parent)}).files
    paths = [tmp_path / path.name for path in units]
    for path, content in zip(paths, units.values(), strict=True):
        path.write_bytes(content)
    start = paths[1].read_text().partition("ExecStart=")[2].partition("\n")[0]
    assert str(program) in shlex.split(start.replace("%%", "%").replace("$$", "$"))
    if analyze := shutil.which("systemd-analyze"):
        done = subprocess.run([analyze, "verify", *paths], capture_output=True, text=True)
        assert done.returncode == 0 and timers.NAME not in done.stderr, done.stderr
