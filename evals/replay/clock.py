"""The history's own time, shared by the replay's processes through a file."""

import mmap
import struct
import sys
import time
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Self

_NANOSECONDS = struct.Struct("q")


class Clock:
    """It stands still between two steps, so that a slow machine changes no date."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            path.write_bytes(bytes(_NANOSECONDS.size))
        with path.open("r+b") as file:
            self._shared = mmap.mmap(file.fileno(), _NANOSECONDS.size)

    def move_to(self, at: float) -> None:
        _NANOSECONDS.pack_into(self._shared, 0, round(at * 1e6) * 1000)

    def time_ns(self) -> int:
        return int(_NANOSECONDS.unpack_from(self._shared)[0])

    def time(self) -> float:
        return self.time_ns() / 1e9

    def rule_time(self) -> None:
        """Have this process tell the time by this clock. Timeouts are monotonic, and stay real."""
        time.time, time.time_ns = self.time, self.time_ns


class _AnyDatetime(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, datetime)


class _Datetime(datetime, metaclass=_AnyDatetime):
    @classmethod
    def now(cls, tz: tzinfo | None = None) -> Self:
        return cls.fromtimestamp(time.time(), tz)


def rule_dates(package: str) -> None:
    """`datetime.now` does not ask `time.time`, so it is replaced in the modules imported so far."""
    for name, module in list(sys.modules.items()):
        if name.startswith(package) and vars(module).get("datetime") is datetime:
            vars(module)["datetime"] = _Datetime
