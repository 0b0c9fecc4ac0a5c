"""Giving memory back after a burst of work."""

import ctypes

# Only glibc has this, and only glibc needs it: it keeps what a large import freed for as long as the process lives.
_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)


def release_unused() -> None:
    if _trim:
        _trim(0)
