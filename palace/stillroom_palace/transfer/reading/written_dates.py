"""Dates as people write them in notes."""

import re
from datetime import UTC, datetime

from dateutil import parser

from stillroom_events.errors import StillroomError

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_YEAR, _DAY = r"(?:19[7-9]\d|2[01]\d\d)", r"\d\d?(?:st|nd|rd|th)?"
_DATE = (
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?P<day>{_YEAR}[-/.]\d\d?[-/.]\d\d?|(?P<a>\d\d?)[-/.](?P<b>\d\d?)[-/.]{_YEAR}"
    rf"|{_MONTH} {_DAY},? {_YEAR}|{_DAY}\.?[ -](?:of )?{_MONTH},?[ -]{_YEAR})"
    r"(?P<time>(?:T|,? (?:at )?)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m\b)?"
    r"(?: ?(?:Z|UTC|GMT)\b| ?[+-]\d\d:?\d\d\b(?!\d))?)?(?!\d)"
)
# Before a date may stand a quotation's mark, a task's box, and emphasis or emoji.
_MARKS = (
    r"(?:\s*(?:>\s+)*\[[ x/-]\]|\s*(?:>\s+)*>(?=\s))?[\s\[(*_`~\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]*"
)
_LEADING = re.compile(rf"{_MARKS}{_DATE}", re.IGNORECASE)
_TRAILING = re.compile(rf"[(\[](?:\w+:? )?{_DATE}[)\]]+[\s.*_]*$", re.IGNORECASE)
_ANYWHERE = re.compile(rf"(?<![\w.]){_DATE}", re.IGNORECASE)


def labelling(line: str) -> float | None:
    """Return the date that opens a line, or closes it in brackets. One within a sentence is only mentioned."""
    return _moment(_LEADING.match(line) or _TRAILING.search(line[-80:]))


def within(text: str) -> float | None:
    return _moment(_ANYWHERE.search(text))


def of_field(value: str) -> float:
    spelled = re.sub(rf"^({_YEAR})(\d\d)(\d\d)$", r"\1-\2-\3", " ".join(value.split()))
    if (moment := within(spelled)) is None:
        raise StillroomError(f"the date {value[:40]!r} cannot be read; write it as YYYY-MM-DD")
    return moment


def _moment(match: re.Match[str] | None) -> float | None:
    if match is None:
        return None
    day, time = match["day"], match["time"]
    if match["a"] and int(match["a"]) != int(match["b"]) and max(int(match["a"]), int(match["b"])) <= 12:
        raise StillroomError(f"the date {day} could have the day or the month first; write it as YYYY-MM-DD")
    try:
        parsed = parser.parse(f"{day}{time or ''}".upper())
        # Noon in UTC falls on the same day nearly everywhere. A time without a zone is local.
        moment: datetime = parsed if time else parsed.replace(hour=12, tzinfo=UTC)
        return moment.timestamp()
    except (ValueError, OverflowError):
        raise StillroomError(f"there is no date {day}{time or ''}") from None
