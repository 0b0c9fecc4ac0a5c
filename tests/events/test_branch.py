"""Which branch a folder is on."""

import subprocess

from stillroom_events.home.project import current_branch


def test_a_checkout_its_subfolders_and_its_worktrees_each_have_their_branch(tmp_path):
    def git(*arguments):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
        subprocess.run(["git", *identity, *arguments], cwd=shop, check=True, capture_output=True)

    shop = tmp_path / "shop"
    (shop / "src").mkdir(parents=True)
    assert current_branch(str(shop)) is None
    git("init", "-b", "main")
    git("commit", "--allow-empty", "-m", "Start")
    git("worktree", "add", "-b", "fix/rounding", "../fix")
    assert current_branch(str(shop / "src")) == "main"
    assert current_branch(str(tmp_path / "fix")) == "fix/rounding"
    git("checkout", "--detach")
    assert current_branch(str(shop)) is None
