"""Sets a machine's clock wrong by the seconds in the file `skew` beside its home."""

import os
import time

_true_ns = time.time_ns


def _time_ns() -> int:
    try:
        with open(os.path.join(os.path.dirname(os.environ["STILLROOM_HOME"]), "skew")) as file:
            return _true_ns() + int(file.read()) * 10**9
    except (KeyError, OSError):
        return _true_ns()


time.time_ns, time.time = _time_ns, lambda: _time_ns() / 1e9
