import json
import re
from contextlib import closing
from pathlib import Path

import pytest

from stillroom_events.home import Home
from stillroom_palace.palace import Palace
from stillroom_palace.upkeep.timetable import Timetable
from tests.palace import histories
from tests.rig import Rig, eventually, stored

DOCS = Path(__file__).parents[2] / "docs" / "reference.md"
MOVED_BY = ("CODEX_HOME", "XDG_DATA_HOME", "AMPLIFIER_HOME", "GEMINI_CLI_HOME")


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    """A worker with a home of its own, the plugin from the docs, and a broken plugin."""
    made = Rig(tmp_path_factory.mktemp("machine")).without_model()
    site = made.root / "site"
    histories.write(
        site / "jotter_source.py",
        re.search(r"```python\n(from stillroom_palace.*?)```", DOCS.read_text(), re.S)[1],
    )
    histories.write(site / "jotter-1.dist-info/METADATA", "Name: jotter\nVersion: 1\n")
    histories.write(
        site / "jotter-1.dist-info/entry_points.txt",
        "[stillroom.sources]\njotter = jotter_source:Jotter\nbroken = not_installed:Source\n",
    )
    made.env |= {"HOME": str(made.root / "user"), "PYTHONPATH": str(site), **dict.fromkeys(MOVED_BY, "")}
    made.cli("status")
    yield made
    made.stop()


def test_discover_previews_true_counts_and_then_imports(machine):
    home = machine.root / "user"
    for host in histories.HOSTS:
        host(home, str(machine.project))
    before = stored(machine.home)
    preview = machine.cli("mine", "--discover", "--dry-run")
    assert stored(machine.home) == before
    found = {place["format"]: place["files"] for place in preview["found"]}
    assert found == {"amplifier": 1, "codex": 1, "gemini": 2, "cursor": 1, "opencode": 1, "aider": 1}
    assert machine.cli("mine", "--discover") == {**preview, "dry_run": False}
    assert histories.ANSWER in machine.texts("cold crystal divider")
    assert machine.cli("mine", "--discover")["stored"] == 0


def test_a_plugin_adds_a_format_and_a_broken_one_only_warns(machine, tmp_path):
    row = {"time": 1, "id": "j1", "folder": str(machine.project), "text": "Glaze on Tuesdays"}
    mined = machine.cli("mine", histories.lines(tmp_path / "day.jot", row))
    assert mined["stored"] == 1 and "broken" in mined["warnings"][0]


def test_a_bad_file_is_named_without_retries_and_the_rest_go_on(machine, tmp_path):
    bad = histories.write(
        tmp_path / "a.json", '{"sessionId": "s", "projectHash": "0", "messages": [{"timestamp": '
    )
    histories.codex(tmp_path, str(tmp_path))
    (tmp_path / "zeroed.jsonl").write_bytes(bytes(100))
    mined = json.loads(machine.run("stillroom", "mine", "--json", "--mode", "convos", tmp_path).stdout)
    assert [(failed["path"], failed["reason"][:14]) for failed in mined["failed_files"]] == [
        (str(bad), "not valid JSON")
    ]
    assert mined["records"] == 8
    assert "zeroed.jsonl was passed over" in mined["warnings"][-1]
    assert not [event for event in machine.events() if event["event"] == "job_failed"]


def test_format_forces_a_source_and_mode_limits_them(machine, tmp_path):
    chat = histories.lines(tmp_path / "chat.log", {"role": "user", "content": "Fire at cone six"})
    assert machine.cli("mine", chat, "--format", "amplifier")["stored"] == 1
    assert "give one of" in machine.error("mine", chat, "--format", "nonesuch")
    rollout = histories.codex(tmp_path, str(tmp_path))
    assert machine.cli("mine", rollout, "--mode", "files")["skipped_files"] == {"other_mode": 1}
    assert "give a path" in machine.error("mine")


def test_the_schedule_discovers_what_it_missed_while_stopped(rig):
    histories.codex(rig.root / "user", str(rig.project))
    rig.without_model().configure('discover_schedule = "0 * * * *"\n')
    with closing(Palace(Home(str(rig.home)))) as palace:
        Timetable(palace, {}).count_from("discover", 1.0)
    rig.env |= {"HOME": str(rig.root / "user"), **dict.fromkeys(MOVED_BY, "")}
    eventually(lambda: histories.ANSWER in rig.texts("cold crystal divider"))


def test_a_damaged_record_of_pauses_fails_an_import_by_name(machine):
    damaged = Path(Home(machine.home).folder("pauses"), "all.json")
    histories.write(machine.root / "sundial.md", "The sundial runs slow.")
    damaged.write_text("[[1")
    try:
        done = machine.run("stillroom", "mine", machine.root / "sundial.md")
    finally:
        damaged.unlink()
    assert done.returncode == 1 and f"{damaged} is damaged" in done.stdout.decode()


def test_mining_again_into_another_wing_says_where_the_entries_stay(machine, tmp_path):
    row = histories.codex_item(type="message", id="stray", role="user", content="Filed under a slip")
    path = histories.lines(tmp_path / "a/rollout-9.jsonl", row)
    copy = histories.lines(tmp_path / "b/rollout-9.jsonl", row)

    def told(path, wing):
        return [line for line in machine.cli("mine", path, "--wing", wing)["warnings"] if "stays in" in line]

    assert told(path, "typo") == told(path, "typo") == []
    assert "the wing 'typo'" in told(path, "kiln")[0]
    assert "where it was first stored" in told(copy, "kiln")[0]
