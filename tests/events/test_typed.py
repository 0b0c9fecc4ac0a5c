"""Ids and times as people type them, and as they are shown."""

import random
from datetime import UTC, datetime

import pytest

from stillroom.render.text import printable
from stillroom_events import ids, times
from stillroom_events.errors import StillroomError
from stillroom_events.operations.recall import SEARCH

BERLIN = ("Europe/Berlin", "CEST", 7200)


@pytest.fixture
def since(monkeypatch):
    """Read a time on Wednesday 1 April 2026 at noon in Berlin, three days after the clocks changed."""
    monkeypatch.setattr(times, "now", lambda: times.local(datetime(2026, 4, 1, 10, tzinfo=UTC).timestamp()))
    with times.told_by(BERLIN):
        yield lambda text: times.shown(SEARCH.parse({"query": "x", "since": text}).since.timestamp())


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("now", "2026-04-01 12:00 CEST"),
        ("today", "2026-04-01 00:00 CEST"),
        (" Yesterday ", "2026-03-31 00:00 CEST"),
        ("tomorrow", "2026-04-02 00:00 CEST"),
        ("yesterday at 3pm", "2026-03-31 15:00 CEST"),
        ("9:30", "2026-04-01 09:30 CEST"),
        ("90m", "2026-04-01 10:30 CEST"),
        ("an hour ago", "2026-04-01 11:00 CEST"),
        ("7d", "2026-03-25 11:00 CET"),
        ("2.weeks.ago", "2026-03-18 11:00 CET"),
        ("the last two days", "2026-03-30 12:00 CEST"),
        ("last week", "2026-03-23 00:00 CET"),
        ("this month", "2026-04-01 00:00 CEST"),
        ("Friday", "2026-03-27 00:00 CET"),
        ("march 5", "2026-03-05 00:00 CET"),
        ("2026-01-05", "2026-01-05 00:00 CET"),
        ("2026-01-05 09:30 CET", "2026-01-05 09:30 CET"),
        ("2026-01-05 09:30 UTC", "2026-01-05 10:30 CET"),
    ],
)
def test_a_time_is_read_on_the_callers_clock(since, typed, meant):
    assert since(typed) == meant


@pytest.mark.parametrize(
    "typed",
    [
        "7",
        "7 parsecs",
        "not yesterday",
        "31 february",
        "25:00",
        "999999999y",
        "01/02/2026",
        "2026-01-05 09:30 XYZ",
    ],
)
def test_what_is_no_time_is_refused(since, typed):
    with pytest.raises(StillroomError, match="since"):
        since(typed)


def test_a_time_that_was_shown_can_be_typed(since):
    chance = random.Random(1)
    for clock in (
        BERLIN,
        ("", "UTC", 0),
        ("Asia/Kathmandu", "+0545", 20700),
        ("America/Sao_Paulo", "-03", -10800),
    ):
        with times.told_by(clock):
            for moment in (chance.randrange(1_600_000_000, 1_900_000_000) for _ in range(50)):
                assert since(times.shown(moment)) == times.shown(moment)


@pytest.mark.parametrize(
    "typed", ["ab1", "AB1", "[ab12]", "[ab12]:", "drawer:ab12", "`ab1…`", " Drawer:[AB12] "]
)
def test_an_id_is_known_however_it_is_typed(typed):
    assert ids.meant("drawer", typed, ["ab12", "ab34"]) == "ab12"


def test_a_whole_id_wins_over_those_that_it_begins():
    assert ids.meant("session", "S1", ["s10", "s1"]) == "s1"


def test_an_ambiguous_id_names_the_candidates():
    with pytest.raises(StillroomError, match=r"ab12, ab34$"):
        ids.meant("drawer", "ab", ["ab12", "ab34", "cd56"])


def test_nothing_that_steers_a_terminal_is_printed():
    steering = "\x1b[2J\x1b]0;title\x07\r\b\v\f\x85\x9b1A\u202e\u2066\u200f\u061c\U000e0041"
    assert printable(f"a{steering}b\n\tשלום 👩\u200d🔧") == "ab\n\tשלום 👩\u200d🔧"
