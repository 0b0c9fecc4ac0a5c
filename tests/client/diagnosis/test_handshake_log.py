"""What Handshake reads from the event log and from the turns that followed."""

import time
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import pytest

from stillroom.tool_calls import CallLog
from stillroom_events import log
from stillroom_events.errors import WorkerUnavailable
from stillroom_events.home import Home
from stillroom_events.operations.diagnosis import Measure
from stillroom_events.operations.recall import SEARCH
from stillroom_palace.diagnosis.examination import Examination
from stillroom_palace.diagnosis.handshake import handshake
from stillroom_palace.model.entries import Origin
from stillroom_palace.palace import Palace
from stillroom_palace.transfer.ingest import Ingest
from stillroom_palace.transfer.reading.base import Record
from tests.palace.sessions import MORNING, run, said


class History:
    def __init__(self, home):
        self.home, self.palace, self._clock = home, Palace(home), count(MORNING)

    def file(self, session, *steps):
        moments = [(next(self._clock), content) for step in steps for content in step]
        records = [Record(Origin(at, f"r{at}", session), [content]) for at, content in moments]
        Ingest(self.palace, wing="shop").records(records)

    def event(self, session, name, **data):
        stamp = datetime.fromtimestamp(next(self._clock), UTC).isoformat()
        log.append(self.home, {**log.record("briefing", name, session, True, None, data), "ts": stamp})

    def take(self):
        category = handshake(Examination(self.palace, self.home, Measure(), time.time()))
        return category, {reading.name: reading for reading in category.readings}


@pytest.fixture
def history(tmp_path):
    made = History(Home(str(tmp_path / "home")))
    yield made
    made.palace.close()


def test_sessions_that_missed_their_briefing_count_and_those_that_were_due_none_do_not(history):
    assert history.take()[0].status == "not measurable"
    for n in range(6):
        history.event(f"briefed{n}", "briefing_assembled")
    history.event("new-project", "briefing_skipped", reason="no_content")
    history.event("new-project", "interject_skipped")
    history.event("capture-only", "drawer_filed")
    with open(log.session_log(history.home, "briefed0"), "ab") as file:
        file.write(b'{"event": "briefing_skipped", "torn\n')
    assert history.take()[1]["sessions_briefed"].value == 1
    history.event("no-start-hook", "interject_skipped")
    history.event("too-late", "briefing_skipped", reason="mempalace_unavailable")
    history.event("too-late", "briefing_assembled")
    category, readings = history.take()
    assert (category.status, readings["sessions_briefed"].value) == ("weak", 0.75)
    Path(history.home.config).write_text("briefing_emit_events = false")
    assert "silence" in history.take()[1]["sessions_briefed"].reason


def test_failing_tool_calls_are_weak(history):
    calls = CallLog(history.home, "mcp")
    for _ in range(12):
        calls.note(SEARCH)
    assert history.take()[0].status == "good"
    for _ in range(4):
        calls.note(SEARCH, WorkerUnavailable("down"))
    category, readings = history.take()
    assert (readings["tool_calls"].value, readings["tool_calls_failed"].value) == (16, 0.25)
    assert category.status == "weak" and category.examples == ["Failed 4×: search through mcp: unavailable"]


@pytest.mark.parametrize(
    ("trigger", "turn", "used"),
    [
        (
            "prompt_submit",
            lambda words: [said("user", "Deploy it."), said("assistant", f"Using {words}.")],
            1,
        ),
        ("prompt_submit", lambda words: [said("user", "Deploy it."), run(f"deploy {words}")], 1),
        ("prompt_submit", lambda words: [said("user", "Deploy it."), said("assistant", "Deployed.")], 0),
        ("prompt_submit", lambda words: [said("user", f"Use {words}."), said("assistant", words)], 0),
        ("prompt_submit", lambda words: [run("cat notes", words), said("assistant", words)], 0),
        ("prompt_submit", lambda words: [said("assistant", "Ok."), said("user", "Now?"), run(words)], 0),
        ("tool_pre", lambda words: [run(f"deploy {words}"), said("assistant", "Deployed.")], 0),
    ],
    ids=[
        "in a reply",
        "in a call",
        "ignored",
        "prompted",
        "from a tool",
        "a later turn",
        "the trigger itself",
    ],
)
def test_an_injection_is_used_if_the_next_turn_brings_up_its_rare_words(history, trigger, turn, used):
    words = [f"bucket_{n}x region_{n}y" for n in range(50)]
    history.file("past", *(said("user", f"Releases go to {each} always.") for each in words))
    with history.palace.database.reading() as db:
        ids = [row[0] for row in db.execute("SELECT drawer_id FROM drawers ORDER BY id")]
    for n, drawer_id in enumerate(ids):
        history.event(f"s{n}", "memory_surfaced", trigger=trigger, memory_ids=[drawer_id])
        history.file(f"s{n}", *turn(words[n]))
    readings = history.take()[1]
    assert (readings["reminders_used"].value, readings["reminders_used"].sample) == (used, 50)
    assert readings["reminders_used"].weak == (not used)
    assert readings["reminders_baseline"].value == 0


def test_words_that_any_memory_of_the_project_holds_raise_the_baseline_too(history):
    history.file("past", *(said("user", f"Release {n} went to bucket_x in region_y.") for n in range(2)))
    history.file("other", *(said("assistant", f"Step {n} is done.") for n in range(700)))
    with history.palace.database.reading() as db:
        (drawer_id,) = db.execute("SELECT drawer_id FROM drawers ORDER BY id").fetchone()
    for n in range(5):
        history.event(f"s{n}", "briefing_assembled", memory_ids=[drawer_id])
        history.file(f"s{n}", said("user", "Deploy it."), said("assistant", "It is in bucket_x, region_y."))
    readings = history.take()[1]
    assert (readings["briefings_used"].value, readings["briefings_baseline"].value) == (1, 1)
