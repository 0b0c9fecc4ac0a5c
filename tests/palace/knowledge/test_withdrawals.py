"""A decision that is ended in the graph ends everywhere."""

import time
from datetime import UTC, datetime

import pytest

from stillroom_events.home import Home
from stillroom_events.operations.graph import KgInvalidate
from stillroom_events.operations.upkeep import Timeline
from stillroom_palace.knowledge import derived
from stillroom_palace.knowledge.curation import conflicts
from stillroom_palace.knowledge.graph import stated
from stillroom_palace.knowledge.notes import remember
from stillroom_palace.palace import Palace
from stillroom_palace.recall.briefing.compose import compose
from stillroom_palace.recall.reminders import by_topic
from stillroom_palace.recall.reminders.memories import InContext
from stillroom_palace.upkeep import timeline
from tests.palace.sessions import MORNING, Sessions, said

NOMAD, CADDY = "We decided to use Nomad for scheduling.", "We decided to use Caddy for the proxy."


@pytest.fixture
def sessions(tmp_path):
    palace = Palace(Home(str(tmp_path)))
    yield Sessions(palace)
    palace.close()


def withdraw(sessions, sentence, ended=None):
    request = KgInvalidate(
        subject="project:shop", predicate="decided", object=f"decision:{sentence}", ended=ended
    )
    with sessions.palace.database.writing() as db:
        stated.invalidate(db, request, "shop", time.time())


def briefing(sessions):
    return compose(sessions.palace, "shop", tokens=1500, session_id=None, notices=()).briefing.text


def test_it_leaves_the_briefing_with_its_repeats_and_stays_out_during_a_rebuild(sessions):
    sessions.file(said("user", f"{NOMAD} {CADDY}"), said("assistant", "Nomad is a good fit for that."))
    sessions.file(said("user", "Use Nomad for scheduling."), session="s2")
    withdraw(sessions, NOMAD)
    assert "Nomad" not in briefing(sessions)
    derived.start_again(sessions.palace)
    while derived.catch_up(sessions.palace):
        assert "Nomad" not in briefing(sessions)
    assert "Nomad" not in briefing(sessions)
    assert CADDY in briefing(sessions)


def test_it_is_no_longer_a_reminder(sessions):
    def recollect():
        known = InContext(None, 0, [])
        return by_topic.recollect(
            sessions.palace, "shop", "who handles job scheduling here", known, 800, None
        )

    sessions.file(said("user", NOMAD))
    assert [memory.text for memory in recollect().memories] == [NOMAD]
    withdraw(sessions, NOMAD)
    assert recollect() == "nothing_to_quote"


def test_the_same_choice_for_another_matter_or_made_afterwards_stands(sessions):
    sessions.file(said("user", NOMAD), said("user", "We decided to use Nomad for batch jobs."))
    withdraw(sessions, NOMAD, datetime.fromtimestamp(MORNING + 50, UTC))
    assert NOMAD not in briefing(sessions)
    assert "batch jobs" in briefing(sessions)
    Sessions(sessions.palace, MORNING + 99).file(said("user", NOMAD), session="s2")
    assert NOMAD in briefing(sessions)


def test_it_stands_until_the_time_given(sessions):
    sessions.file(said("user", NOMAD))
    withdraw(sessions, NOMAD, datetime(2200, 1, 1, tzinfo=UTC))
    assert NOMAD in briefing(sessions)


def test_a_withdrawn_note_can_be_remembered_again(sessions):
    def note(now):
        remember(sessions.palace, NOMAD, wing="shop", room="notes", project="/", now=now)
        sessions.settle()

    sessions.file(said("user", NOMAD))
    note(MORNING + 10)
    withdraw(sessions, NOMAD, datetime.fromtimestamp(MORNING + 50, UTC))
    assert NOMAD not in briefing(sessions)
    note(MORNING + 99)
    assert NOMAD in briefing(sessions)


def test_its_conflicts_end_with_it(sessions):
    sessions.file(said("user", CADDY), said("assistant", "I decided to use nginx for the proxy."))
    assert len(conflicts.check(sessions.palace).conflicts) == 1
    withdraw(sessions, CADDY)
    assert conflicts.check(sessions.palace).conflicts == []


def test_the_timeline_keeps_it_and_marks_it(sessions):
    sessions.file(said("user", f"{NOMAD} {CADDY}"))
    withdraw(sessions, NOMAD)
    with sessions.palace.database.reading() as db:
        items = timeline.history(db, ["shop"], Timeline()).items
    assert {item.text: item.outdated for item in items if item.kind == "decision"} == {
        NOMAD: True,
        CADDY: False,
    }
