import re
import shlex
from pathlib import Path

from tests.acceptance import shop

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "getting-started.md").read_text(encoding="utf-8")
MOVED_BY = (
    "CODEX_HOME",
    "COPILOT_HOME",
    "GEMINI_CLI_HOME",
    "AMPLIFIER_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
)


def examples():
    blocks = "".join(re.findall(r"^```console\n(.*?)^```", PAGE, re.M | re.S))
    return [example.split("\n", 1) for example in re.split(r"^\$ ", blocks, flags=re.M)[1:]]


def without_ids(text):
    """An edit's id follows from its path, which differs from run to run."""
    return re.sub(r"\b[0-9a-f]{16}\b", "ID", text)


def test_each_command_prints_what_the_page_shows(rig):
    user = rig.root / "user"
    shop.write_history(user, rig.project)
    rig.unhurried()
    rig.env.update(dict.fromkeys(MOVED_BY, ""), HOME=str(user), PATH=str(rig.root / "empty"), TZ="UTC")

    assert examples()
    for command, shown in examples():
        done = rig.run(*shlex.split(command))
        assert done.returncode == 0, done.stderr.decode()
        assert without_ids(done.stdout.decode()) == without_ids(shown), command
        rig.cli("drain")  # The page shows a palace whose vectors have caught up.


def test_the_readme_quotes_that_briefing():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert dict(examples())["stillroom wake-up"] in readme
