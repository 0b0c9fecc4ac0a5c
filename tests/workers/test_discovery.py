"""What `mine --discover` makes of the agents' usual places."""

import json
import os
from contextlib import closing
from pathlib import Path

import pytest

from stillroom_events.errors import StillroomError
from stillroom_events.home import Home
from stillroom_events.settings import Settings
from stillroom_palace.palace import Palace
from stillroom_palace.transfer import places
from stillroom_workers.intake.survey import Survey
from stillroom_workers.runtime.imports import Import
from tests.palace import histories
from tests.palace.transfer.test_histories import mine, stored

SESSION = "0b7e6f0e-1c1d-4c58-9a57-3f1f6f1f0a11"
HISTORIES = [
    f".claude/projects/-src-kiln/{SESSION}.jsonl",
    ".amplifier/projects/kiln/sessions/s/transcript.jsonl",
    ".codex/sessions/2026/rollout-1.jsonl",
    ".gemini/tmp/kiln/chats/session-1.json",
    ".copilot/session-state/s/events.jsonl",
    ".cursor/projects/kiln/agent-transcripts/s/s.jsonl",
    ".cursor/chats/0/s/store.db",
    ".config/Cursor/User/globalStorage/state.vscdb",
    ".local/share/opencode/opencode.db",
]


@pytest.fixture
def palace(tmp_path):
    with closing(Palace(Home(str(tmp_path / "palace")))) as opened:
        yield opened


@pytest.fixture
def discover(tmp_path, palace, monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path)})

    def run(**rules):
        running = Import()
        survey = Survey(running, Settings.model_validate({}))
        for path, source in [found for place in places.usual([]) for found in survey.at(place)]:
            try:
                running.advance(str(path), mine(palace, path, source, **rules), 0)
            except StillroomError as error:
                running.fail(str(path), str(error))
        return running.summary()

    return run


@pytest.mark.parametrize("content", ['{"version": 99}\n', "\0" * 99, "SQLite format 3\0 and then damage"])
def test_a_history_that_cannot_be_read_fails_every_time(tmp_path, discover, content):
    paths = {str(histories.write(tmp_path / name, content)) for name in HISTORIES}
    histories.write(tmp_path / ".claude/projects/-src-kiln/another-programs.jsonl", content)
    for _ in range(2):
        assert {failed.path for failed in discover().failed_files} == paths


def test_a_known_opening_with_unknown_rows_fails_too(tmp_path, discover):
    path = histories.codex(tmp_path, "/src/kiln")
    path.write_text(
        path.read_text().partition("\n")[0] + "\n" + f"{json.dumps(histories.codex_item(type='v9'))}\n" * 3
    )
    assert [failed.path for failed in discover().failed_files] == [str(path)]


@pytest.mark.parametrize("closed", [".codex/sessions", ".codex/sessions/2026", ".amplifier/projects/kiln"])
def test_a_folder_that_cannot_be_listed_is_named(tmp_path, discover, monkeypatch, closed):
    (tmp_path / closed).mkdir(parents=True)
    scandir = os.scandir

    # Modes would not stop a test that runs as root.
    def refusing(path):
        if Path(path) == tmp_path / closed:
            raise PermissionError(13, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert [(one.path, one.reason) for one in discover().failed_files] == [
        (str(tmp_path / closed), "Permission denied")
    ]


def test_claude_codes_notes_are_files_of_their_project_and_follow_changes(tmp_path, palace, discover):
    def current():
        with palace.database.reading() as db:
            rows = db.execute("SELECT text FROM drawers WHERE id NOT IN (SELECT drawer FROM outdated)")
            return [text for (text,) in rows]

    folder = tmp_path / ".claude/projects/-src-kiln-timer"
    histories.lines(
        folder / f"{SESSION}.jsonl", {"type": "system", "sessionId": "s", "cwd": "/src/kiln-timer/a"}
    )
    note = histories.write(folder / "memory/glaze.md", "Always glaze on Tuesdays.")
    assert discover(refusal=lambda origin: origin.project == "/src/kiln-timer" and "excluded").stored == 0
    assert [discover().stored, discover().stored] == [1, 0]
    assert stored(palace, "wing", "role", "kind") == [("kiln-timer", "file", "file")]
    note.write_text("Always glaze on Fridays.")
    discover()
    assert current() == ["Always glaze on Fridays."]
    note.unlink()
    discover()
    assert current() == []
