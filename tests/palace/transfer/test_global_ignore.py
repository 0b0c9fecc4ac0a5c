"""What git's global ignore file keeps out of a repository stays out of the palace."""

import subprocess

import pytest

from stillroom_palace.transfer.files import selection


@pytest.mark.parametrize("configured", [False, True])
def test_globally_ignored_files_are_left_out_unless_the_project_wants_them(tmp_path, monkeypatch, configured):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / ".config/git").mkdir(parents=True)
    (tmp_path / "dotfile").write_text("*.local.md\n")
    (tmp_path / ("ignored" if configured else ".config/git/ignore")).symlink_to(tmp_path / "dotfile")
    if configured:
        (tmp_path / ".gitconfig").write_text("[core]\nexcludesfile = ~/ignored\n")
    subprocess.run(["git", "init", "-q", project := tmp_path / "shop"], check=True)
    (project / ".gitignore").write_text("!team.local.md\n")
    for name in ("mine.local.md", "team.local.md"):
        (project / name).write_text("Notes")
    reasons = {path.name: reason for path, reason in selection.walk(project, lambda path: False)}
    assert reasons == {".gitignore": None, "mine.local.md": "ignored", "team.local.md": None}
