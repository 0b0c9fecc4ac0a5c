"""Dates and times as people type them."""

import re
from datetime import UTC, datetime, time, timedelta
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from stillroom_events import times

_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?([T ].*)?", re.IGNORECASE)
_AS_SHOWN = re.compile(r"(\d{4}-\d\d-\d\d \d\d:\d\d(?::\d\d)?) ([A-Za-z]{3,5})")
_SPELLED_OUT = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%B %Y", "%b %Y")
_HOUR_S, _DAY_S = 3600, 86400
_UNITS = {
    "s sec second": 1,
    "m min minute": 60,
    "h hr hour": _HOUR_S,
    "d day": _DAY_S,
    "w wk week": 7 * _DAY_S,
    "mo month": 30 * _DAY_S,
    "y yr year": 365 * _DAY_S,
}
_UNIT_S = {name + end: size for names, size in _UNITS.items() for name in names.split() for end in ("", "s")}
del _UNIT_S["ms"]
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()
_COUNTS = {"a": 1, "an": 1, "last": 1, "past": 1} | {word: count for count, word in enumerate(_NUMBERS, 1)}
_LENGTH = re.compile(
    r"(?:(?:the )?(?:last|past) |-)?(?:(\d{1,9}(?:\.\d+)?)[ .]?|([a-z]+) )([a-z]+)(?:[ .]ago)?"
)
_TIME_OF_DAY = re.compile(r"(?:(.+?),? )??(?:at )?(\d\d?)(?::(\d\d)|(?= ?[ap]m)) ?([ap]m)?")


def parse_moment(value: object) -> object:
    """Accept ISO 8601, year-first dates, named months, `7d` and "last week". 01/02/2026 is ambiguous, and refused."""
    # A number is read as its text: as Unix time, the year 2026 would mean all time since 1970.
    if not isinstance(value, str | int | float):
        return value
    text = str(value).strip()
    if match := _AS_SHOWN.fullmatch(text):
        return _in_named_zone(datetime.fromisoformat(match[1]), match[2].upper())
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day, clock = match.groups()
        try:
            return datetime.fromisoformat(f"{year}-{month or 1:0>2}-{day or 1:0>2}{(clock or '').upper()}")
        except ValueError as error:
            # Python says which part is out of range, but quotes text that it cannot read at all.
            if "isoformat" not in str(error):
                raise
    for spelling in _SPELLED_OUT:
        try:
            return datetime.strptime(text.replace(",", ""), spelling)
        except ValueError:
            continue
    try:
        moment = _counted_from_now(" ".join(text.lower().split()))
    except OverflowError:
        raise ValueError("the date is out of range") from None
    if moment is None:
        raise ValueError(
            'give the year first, as in 2026-03-14 or 2026-03-14T09:30, or say 7d or "last week"'
        )
    return moment


def _in_named_zone(wall: datetime, zone: str) -> datetime:
    """An abbreviation means different zones in different places, so only the caller's own is known."""
    if zone in ("UTC", "GMT"):
        return wall.replace(tzinfo=UTC)
    # An hour comes twice when the clocks go back.
    for moment in (times.on_clock(wall), times.on_clock(wall.replace(fold=1))):
        if str(moment.tzname()).upper() == zone:
            return moment
    raise ValueError("give the zone as an offset, as in 2026-03-14T09:30+01:00")


def _counted_from_now(text: str) -> datetime | None:
    """A length of time is counted back from now. A day, week or month stands for its start, as a date does."""
    if text == "now":
        return times.now()
    if (length := _length(text)) is not None:
        return times.now().astimezone(UTC) - length
    if not (match := _TIME_OF_DAY.fullmatch(text)):
        return _start_of(text)
    day, hour, minute, half = match.groups()
    start = _start_of(day or "today")
    if start is None or (half and not 1 <= int(hour) <= 12):
        return None
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    return datetime.combine(start, time(hours, int(minute or 0)))


def _length(text: str) -> timedelta | None:
    if not (match := _LENGTH.fullmatch(text)):
        return None
    digits, word, unit = match.groups()
    count, size = float(digits) if digits else _COUNTS.get(word), _UNIT_S.get(unit)
    # "Last week" is one of the calendar's.
    if count is None or size is None or (word == "last" and size > _DAY_S):
        return None
    return timedelta(seconds=count * size)


def _start_of(text: str) -> datetime | None:
    """Return a time without a zone, since the clocks may have changed between then and now."""
    from stillroom_events import periods

    now = times.now().replace(tzinfo=UTC)
    if text == "tomorrow":
        return datetime.combine(now.date() + timedelta(days=1), time())
    start = periods.beginning(text, now)
    return None if start is None else datetime.fromtimestamp(start, UTC).replace(tzinfo=None)


def _in_local_zone(moment: datetime) -> datetime:
    try:
        # The palace keeps a timestamp, and must be able to show it again.
        datetime.fromtimestamp(moment.timestamp(), UTC)
        return moment if moment.tzinfo else times.on_clock(moment)
    except (ValueError, OverflowError):
        raise ValueError("the date is out of range") from None


Moment = Annotated[datetime, BeforeValidator(parse_moment), AfterValidator(_in_local_zone)]
