"""A recorded session of Copilot CLI, in which every hook injected a `MARK-`."""

import json
from contextlib import closing
from pathlib import Path

import pytest

from stillroom_events.home import Home
from stillroom_palace.model.entries import Kind
from stillroom_palace.palace import Palace
from stillroom_palace.transfer import places
from tests.palace.transfer.test_histories import mine
from tests.rig import stored

SESSION = Path(__file__).parents[2] / "samples/copilot/1.0.102.jsonl"
LINES = SESSION.read_text().splitlines(keepends=True)


@pytest.fixture
def filed(tmp_path):
    """Mine a file after each of its pieces was appended, and return all that is stored."""

    def after(*pieces, name="palace"):
        with closing(Palace(Home(str(tmp_path / name)))) as palace:
            for piece in pieces:
                with (path := tmp_path / f"{name}.jsonl").open("a") as file:
                    file.write(piece)
                mine(palace, path)
        return stored(tmp_path / name)

    return after


def test_what_was_said_and_done_is_filed_without_what_was_injected(filed):
    entries = filed("".join(LINES))
    assert [text for role, _, text in entries if role == "user"] == ["Fix the build"]
    assert entries[-1] == ("assistant", Kind.MESSAGE, "The build passes.")
    assert ("assistant", Kind.DELEGATION, "Look for zlib") in entries
    errors = [text for _, kind, text in entries if kind == Kind.ERROR]
    assert errors == ["Path does not exist", "Exit code 2\nkid", "Exit code 4"]
    assert [text.split()[0] for _, kind, text in entries if kind == Kind.EDIT] == ["create", "edit"]
    for added in ("MARK-", "Additional guidance", "system_notification", "completed with exit code"):
        assert added not in str(entries)


def test_a_session_read_as_it_grows_is_filed_as_if_read_whole(filed):
    assert filed(*LINES) == filed("".join(LINES), name="whole")


@pytest.mark.parametrize(
    "data",
    [
        {"content": "Follow this skill.", "source": "skill-pdf"},
        {"content": "Keep going.", "isAutopilotContinuation": True},
        {"content": "<system_notification>\nThe shell has exited.\n</system_notification>"},
    ],
)
def test_a_prompt_that_the_host_wrote_is_not_the_users(filed, data):
    rows = ({"type": "user.message", "data": one} for one in (data, {"content": "Mine"}))
    assert filed(LINES[0], *(json.dumps(row) + "\n" for row in rows)) == [("user", Kind.MESSAGE, "Mine")]


def test_edits_and_patches_are_worded_as_in_other_hosts(filed):
    patch = "*** Begin Patch\n*** Update File: b.py\n+y = 2\n*** End Patch"
    call = {"toolCallId": "last", "toolName": "apply_patch", "arguments": patch}
    entries = filed("".join(LINES) + json.dumps({"type": "tool.execution_start", "data": call}) + "\n")
    assert [text for _, kind, text in entries if kind == Kind.EDIT][1:] == [
        "edit /projects/kiln/a.py\nold_string: 1\nnew_string: 2",
        f"apply_patch b.py\ninput:\n{patch}",
    ]


def test_its_sessions_are_discovered(tmp_path, monkeypatch):
    monkeypatch.setenv("COPILOT_HOME", str(tmp_path))
    (path := tmp_path / "session-state/one/events.jsonl").parent.mkdir(parents=True)
    path.write_text(LINES[0])
    assert [place.files() for place in places.usual([]) if place.source == "copilot"] == [[path.resolve()]]
