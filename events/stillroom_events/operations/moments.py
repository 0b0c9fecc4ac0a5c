"""Dates and times as people type them."""

import re
from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?([T ].*)?", re.IGNORECASE)
_SPELLED_OUT = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%B %Y", "%b %Y")


def parse_moment(value: object) -> object:
    """Accept ISO 8601, year-first dates and named months. 01/02/2026 is ambiguous, and refused."""
    # A number is read as its text: as Unix time, the year 2026 would mean all time since 1970.
    if not isinstance(value, str | int | float):
        return value
    text = str(value).strip()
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
    raise ValueError("give the year first, as in 2026-03-14 or 2026-03-14T09:30")


def _in_local_zone(moment: datetime) -> datetime:
    try:
        # The palace keeps a timestamp, and must be able to show it again.
        datetime.fromtimestamp(moment.timestamp(), UTC)
        return moment if moment.tzinfo else moment.astimezone()
    except (ValueError, OverflowError):
        raise ValueError("the date is out of range") from None


Moment = Annotated[datetime, BeforeValidator(parse_moment), AfterValidator(_in_local_zone)]
