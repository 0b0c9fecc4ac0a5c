"""The one way in which a time is shown: as the caller's clock had it, with the zone."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime, timedelta, timezone, tzinfo

# The value of `TZ`, then the zone's abbreviation and its seconds ahead of UTC at present.
Clock = tuple[str, str, int]

# None is this process's own zone.
_ZONE: ContextVar[tzinfo | None] = ContextVar("zone", default=None)


def shown(moment: float | str, *, seconds: bool = False) -> str:
    """Show Unix time or an ISO time, as in `2026-03-14 09:30 CET`."""
    return f"{day(moment)} {time_of_day(moment, seconds=seconds)}"


def day(moment: float | str) -> str:
    return local(moment).date().isoformat()


def time_of_day(moment: float | str, *, seconds: bool = False) -> str:
    return local(moment).strftime("%H:%M:%S %Z" if seconds else "%H:%M %Z")


def local(moment: float | str) -> datetime:
    exact = datetime.fromisoformat(moment) if isinstance(moment, str) else datetime.fromtimestamp(moment, UTC)
    try:
        return exact.astimezone(_ZONE.get())
    except (ValueError, OverflowError):
        return exact  # At the calendar's very ends.


def now() -> datetime:
    return local(time.time())


def on_clock(wall: datetime) -> datetime:
    """Give the caller's zone to a time that has none."""
    return wall.replace(tzinfo=zone) if (zone := _ZONE.get()) else wall.astimezone()


@contextmanager
def told_by(clock: Clock | None) -> Iterator[None]:
    """Use a caller's zone meanwhile. The worker outlives its callers, and may have been started in another."""
    token = _ZONE.set(clock and _zone_of(*clock))
    try:
        yield
    finally:
        _ZONE.reset(token)


def _zone_of(name: str, abbreviation: str, ahead_s: int) -> tzinfo | None:
    if (name, ahead_s) == (os.environ.get("TZ", ""), time.localtime().tm_gmtoff):
        return None
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name.removeprefix(":"))
    except (KeyError, ValueError, OSError):
        return timezone(timedelta(seconds=ahead_s), abbreviation)
