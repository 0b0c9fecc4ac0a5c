"""Phrases such as "last week" and "in March", as stretches of time."""

import calendar
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

_DAY = timedelta(days=1)
_MONTHS = "january february march april may june july august september october november december".split()
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30.4, "year": 365.25}

_MONTH = rf"(?P<month>{'|'.join(_MONTHS)}|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b\.?)"
_DATE = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = rf"(?P<count>\d{{1,3}}|an?|(?:a )?(?:couple(?: of)?|few)|{'|'.join(_NUMBERS)})"
_UNIT = r"(?P<unit>day|week|month|year)"
# "In 2000 ms" names no year.
_MEASURE = r"(?:ms|s|(?:milli)?seconds?|[kmg]b|bytes?|bits?|chars?|characters?|tokens?|lines?|rows?|px)\b"

Stretch = tuple[datetime, datetime]
Parts = dict[str, str]


@dataclass(frozen=True)
class Period:
    start: float
    end: float
    # Where the phrase stands in the query.
    phrase: slice


def find(text: str, now: datetime) -> Period | None:
    """Return the first period that the text names, counted from `now` in its own time zone."""
    for pattern, resolve in _PHRASES:
        if match := pattern.search(text):
            try:
                start, end = resolve({key: value.lower() for key, value in match.groupdict("").items()}, now)
            except (ValueError, OverflowError):
                continue  # Such as 31 February: it is only text.
            if text[: match.start()].lower().endswith("since ") or match[0].lower().startswith("since"):
                end = max(end, now)
            return Period(start.timestamp(), end.timestamp(), slice(*match.span()))
    return None


def beginning(text: str, now: datetime) -> float | None:
    """Return the start of the period that is all of the text. "Monday" and "March" need no word before them."""
    for phrase in (text, f"since {text}"):
        period = find(phrase, now)
        if period and phrase[period.phrase].endswith(text.removeprefix("the ")):
            return period.start
    return None


def _midnight(now: datetime) -> datetime:
    return now.replace(hour=0, minute=0, second=0, microsecond=0)


def _date(parts: Parts, now: datetime) -> Stretch:
    name, day = parts["month"], parts.get("day")
    month = int(name) if name.isdigit() else [known[:3] for known in _MONTHS].index(name[:3]) + 1
    # Without a year, it is the latest such date that has begun.
    latest = now.year - ((month, int(day or 1)) > (now.month, now.day))
    if parts.get("which") == "last" and month == now.month:
        latest -= 1
    start = _midnight(now).replace(year=int(parts.get("year") or latest), month=month, day=int(day or 1))
    return start, start + _DAY * (1 if day else calendar.monthrange(start.year, month)[1])


def _year(parts: Parts, now: datetime) -> Stretch:
    start = _midnight(now).replace(year=int(parts["year"]), month=1, day=1)
    return start, start.replace(year=start.year + 1)


def _count(word: str) -> int:
    if word.isdigit():
        return int(word)
    return (
        _NUMBERS.index(word) + 1 if word in _NUMBERS else 2 if "couple" in word else 3 if "few" in word else 1
    )


def _ago(parts: Parts, now: datetime) -> Stretch:
    unit = _DAY * _UNIT_DAYS[parts["unit"]]
    middle = _midnight(now) + _DAY / 2 - unit * _count(parts["count"])
    return middle - unit / 2, middle + unit / 2


def _past(parts: Parts, now: datetime) -> Stretch:
    return _midnight(now) - _DAY * _UNIT_DAYS[parts["unit"]] * _count(parts["count"]), now


def _calendar(parts: Parts, now: datetime) -> Stretch:
    def start_of(moment: datetime) -> datetime:
        days = {"week": moment.weekday(), "month": moment.day - 1, "year": moment.timetuple().tm_yday - 1}
        return _midnight(moment) - _DAY * days[parts["unit"]]

    current = start_of(now)
    return (current, now) if parts["which"] == "this" else (start_of(current - _DAY), current)


def _weekday(parts: Parts, now: datetime) -> Stretch:
    weekend = parts["weekday"] == "weekend"
    weekday = calendar.SUNDAY if weekend else _WEEKDAYS.index(parts["weekday"])
    day = _midnight(now) - _DAY * ((now.weekday() - weekday - 1) % 7 + 1)
    return day - _DAY * weekend, day + _DAY


def _days_back(days: int) -> Callable[[Parts, datetime], Stretch]:
    return lambda parts, now: (_midnight(now) - _DAY * days, _midnight(now) - _DAY * (days - 1))


# The more exact phrases come first.
_PHRASES = [
    (re.compile(rf"(?<![\w./-])(?:{pattern})(?![\w/-]|\.\w)", re.IGNORECASE), resolve)
    for pattern, resolve in (
        (rf"{_YEAR}-(?P<month>\d\d)-(?P<day>\d\d)", _date),
        (rf"{_DATE} (?:of )?{_MONTH},? ?{_YEAR}", _date),
        (rf"{_MONTH} {_DATE},? {_YEAR}", _date),
        (rf"{_MONTH},? (?:of )?{_YEAR}", _date),
        (rf"(?:on|since) (?:the )?{_DATE} (?:of )?{_MONTH}", _date),
        (rf"(?:on|since) {_MONTH} {_DATE}", _date),
        (rf"(?P<which>in|during|since|from|last|this(?! may)|early|late|mid|of)[ -]{_MONTH}", _date),
        (rf"{_COUNT} {_UNIT}s? ago", _ago),
        (rf"(?:last|past) {_COUNT} {_UNIT}s?", _past),
        (rf"(?:past|the last) (?P<count>){_UNIT}", _past),
        (r"(?P<which>last|this) (?P<unit>week|month|year)", _calendar),
        (rf"(?:last|on|past|since) (?P<weekday>{'|'.join(_WEEKDAYS)}|weekend)", _weekday),
        (r"day before yesterday", _days_back(2)),
        (r"yesterday|last night", _days_back(1)),
        (r"today|this morning|this afternoon", _days_back(0)),
        (rf"(?:in|during|since) {_YEAR}(?! {_MEASURE})", _year),
    )
]
