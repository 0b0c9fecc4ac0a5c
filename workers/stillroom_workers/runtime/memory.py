"""Holding little memory after a burst of work."""

import ctypes

# Only glibc has this, and only glibc needs it: it keeps what a large import freed for as long as the process lives.
_libc = ctypes.CDLL(None)
_trim = getattr(_libc, "malloc_trim", None)
_M_ARENA_MAX, _HEAPS = -8, 2


def share_heaps() -> None:
    """Each later thread would get a heap of its own, and keep there what its searches freed."""
    if _trim:
        _libc.mallopt(_M_ARENA_MAX, _HEAPS)


def release_unused() -> None:
    if _trim:
        _trim(0)
