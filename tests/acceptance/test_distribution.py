"""What a user installs is complete: it runs the demo away from the checkout, with or without Redis."""

import os

import psutil
import pytest

from tests.acceptance.installation import CHECKOUT, Installation, build_wheel, run
from tests.programs import require
from tests.rig import UNHURRIED


def git_url(folder):
    """A repository of the files that git would take from the work tree, committed yet or not."""
    git = require("git")
    env = {"HOME": str(folder), "PATH": os.defpath}
    run(git, "init", folder, env=env)
    run(git, "--work-tree", CHECKOUT, "add", "--all", cwd=folder, env=env)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    run(git, *author, "commit", "--message", "Snapshot", cwd=folder, env=env)
    return f"git+{folder.as_uri()}"


@pytest.fixture(scope="module", params=[build_wheel, git_url], ids=["wheel", "git"])
def installation(request, tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("venv"), request.param(tmp_path_factory.mktemp("source")))


@pytest.mark.parametrize("backend", ["redis", "spool"])
def test_the_demo_warns_its_third_session_and_leaves_nothing_behind(installation, backend, tmp_path):
    programs, home, temporary = (tmp_path / name for name in ("bin", "home", "tmp"))
    for folder in (programs, home, temporary):
        folder.mkdir()
    if backend == "redis":
        (programs / "redis-server").symlink_to(require("redis-server"))
    env = {"PATH": str(programs), "HOME": str(home), "TMPDIR": str(temporary), "HF_HUB_OFFLINE": "1"}

    result = installation.stillroom("demo", env=env | UNHURRIED, cwd=home)

    assert result["queue_backend"] == backend
    assert "idempotency keys in PostgreSQL" in result["briefing"]
    assert (
        "Pitfall in 2 sessions" in result["briefing"]
        and "“uv run alembic upgrade head”" in result["briefing"]
    )
    assert "expire keys older than 30 days" in result["briefing"]
    assert list(temporary.iterdir()) == []
    assert not (home / ".stillroom").exists()
    # Redis overwrites its environment with its title, so it is known by its folder.
    survivors = [
        process.info["cmdline"]
        for process in psutil.process_iter(["cmdline", "cwd", "environ"])
        if (process.info["environ"] or {}).get("TMPDIR") == str(temporary)
        or (process.info["cwd"] or "").startswith(str(temporary))
    ]
    assert survivors == []


def test_the_viewer_is_installed_whole(installation):
    def files(folder):
        return {path.relative_to(folder) for path in folder.rglob("*")}

    [installed] = installation.folder.glob("lib/python*/site-packages/stillroom/viewer")
    assert files(installed) == files(CHECKOUT / "client" / "stillroom" / "viewer")
