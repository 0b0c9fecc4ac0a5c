"""Time phrases as stretches of time."""

from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stillroom_events import periods

ZONE = timezone(timedelta(hours=9))
WEDNESDAY = datetime(2025, 9, 17, 8, 30, tzinfo=ZONE)
WORDS = """in on since last this past the of ago a few two 0 3 31 999 days week months year feb March may
    monday weekend yesterday today 1999 2024 2024-02-30 2024-02-29 29th ſince ſept frİday ٣""".split()


@pytest.mark.parametrize(
    ("phrase", "start", "end"),
    [
        ("today", "2025-09-17", "2025-09-18"),
        ("yesterday", "2025-09-16", "2025-09-17"),
        ("the day before yesterday", "2025-09-15", "2025-09-16"),
        ("3 days ago", "2025-09-14", "2025-09-15"),
        ("two weeks ago", "2025-08-31", "2025-09-07"),
        ("last week", "2025-09-08", "2025-09-15"),
        ("this week", "2025-09-15", "2025-09-17T08:30"),
        ("last month", "2025-08-01", "2025-09-01"),
        ("last year", "2024-01-01", "2025-01-01"),
        ("past 10 days", "2025-09-07", "2025-09-17T08:30"),
        ("on Monday", "2025-09-15", "2025-09-16"),
        ("last Wednesday", "2025-09-10", "2025-09-11"),
        ("last weekend", "2025-09-13", "2025-09-15"),
        ("in March", "2025-03-01", "2025-04-01"),
        ("in May", "2025-05-01", "2025-06-01"),
        ("in December", "2024-12-01", "2025-01-01"),
        ("in September", "2025-09-01", "2025-10-01"),
        ("last September", "2024-09-01", "2024-10-01"),
        ("since March", "2025-03-01", "2025-09-17T08:30"),
        ("since last week", "2025-09-08", "2025-09-17T08:30"),
        ("Feb 2024", "2024-02-01", "2024-03-01"),
        ("on the 3rd of June", "2025-06-03", "2025-06-04"),
        ("June 3, 2023", "2023-06-03", "2023-06-04"),
        ("2024-02-29", "2024-02-29", "2024-03-01"),
        ("in 2023", "2023-01-01", "2024-01-01"),
    ],
)
def test_a_phrase_names_its_period_in_the_askers_zone(phrase, start, end):
    period = periods.find(f"What broke {phrase}?", WEDNESDAY)
    expected = [datetime.fromisoformat(moment).replace(tzinfo=ZONE) for moment in (start, end)]
    assert [datetime.fromtimestamp(moment, ZONE) for moment in (period.start, period.end)] == expected


@pytest.mark.parametrize(
    "text",
    [
        "this may fail",
        "it times out in 2000 ms",
        "split it in 2048 byte blocks",
        "open logs/2025-03-01.txt",
        "call date.today()",
        "in marching order",
        "2025-02-31",
    ],
)
def test_what_only_looks_like_a_date_is_text(text):
    assert periods.find(text, WEDNESDAY) is None


@given(st.lists(st.sampled_from(WORDS), max_size=5).map(" ".join), st.datetimes(timezones=st.just(UTC)))
def test_any_words_at_any_moment_give_a_forward_period_or_none(text, now):
    if period := periods.find(text, now):
        assert period.start <= period.end
        assert text[period.phrase].strip()


@given(st.integers(1, 999), st.datetimes(datetime(2000, 1, 1), datetime(2100, 1, 1), timezones=st.just(ZONE)))
def test_so_many_days_ago_holds_that_moment(days, now):
    period = periods.find(f"{days} days ago", now)
    assert period.start <= (now - timedelta(days)).timestamp() < period.end == period.start + 86400
