"""Writing, reading and pruning the event log."""

import os
import time
from pathlib import Path

import pytest

from stillroom_events import log
from stillroom_events.home import Home
from stillroom_events.log import reader as log_reader


def write(home, session, event="drawer_filed"):
    log.append(home, log.record("capture", event, session, True, None, {}))
    return Path(log.session_log(home, session))


@pytest.mark.parametrize(
    ("text", "preview"),
    [(None, None), ("x" * 100, "x" * 100), ("x" * 101, "x" * 97 + "..."), ("one\ntwo", "one...")],
)
def test_a_preview_is_the_first_line_within_100_characters(text, preview):
    assert log.preview(text) == preview


def test_a_session_id_cannot_name_a_file_outside_the_log_folder(tmp_path):
    write(Home(tmp_path / "home"), "../../outside")
    assert [path.parent for path in tmp_path.rglob("*.jsonl")] == [tmp_path / "home" / "events"]


def test_damaged_lines_are_counted_and_a_half_written_one_is_left_for_later(tmp_path):
    home = Home(tmp_path)
    path = write(home, "s1")
    line = path.read_bytes()
    path.write_bytes(b'oops\n[]\n{"v": 1}\n' + line + line[:20])
    reader = log_reader.EventReader(home, None, "memory-capture", None)
    assert (len(reader.pick(10, newest=True)), reader.skipped_lines) == (1, 3)
    with path.open("ab") as file:
        file.write(line[20:])
    assert (len(reader.pick(10, newest=True)), reader.skipped_lines) == (1, 3)


def test_pruning_removes_old_logs_and_then_the_oldest_until_the_rest_fit(tmp_path):
    home = Home(tmp_path)
    for days in (0, 1, 2, 40):
        path = write(home, f"aged-{days}")
        os.truncate(path, 400_000)
        os.utime(path, (time.time() - days * 86400,) * 2)
    log_reader.prune(home, keep_days=30, max_mb=10)
    assert sorted(os.listdir(home.events)) == ["aged-0.jsonl", "aged-1.jsonl", "aged-2.jsonl"]
    log_reader.prune(home, keep_days=30, max_mb=1)
    assert sorted(os.listdir(home.events)) == ["aged-0.jsonl", "aged-1.jsonl"]
