"""When something that takes much memory has gone unused for long enough to be let go."""

import math
import time

# With the minute that a chore may sleep, everything is released within ten.
IDLE_S = 480.0


class LastUse:
    def __init__(self) -> None:
        self._at = -math.inf

    def note(self) -> None:
        self._at = time.monotonic()

    @property
    def is_recent(self) -> bool:
        return time.monotonic() - self._at < IDLE_S
