"""Captures that take too long to mask for a session to wait. A child of the hook finishes them."""

import fcntl
import os

from stillroom_events.home import Home


def _open_lock(home: Home) -> int:
    return os.open(os.path.join(home.folder("run"), "masking.lock"), os.O_RDWR | os.O_CREAT, 0o600)


def split_off(home: Home) -> bool:
    """Fork, and return whether this is the child. It counts as under way until it exits."""
    lock = _open_lock(home)
    try:
        fcntl.flock(lock, fcntl.LOCK_SH)
        is_child = os.fork() == 0
    except OSError:
        os.close(lock)
        raise
    if not is_child:
        os.close(lock)
        return False
    os.setsid()
    # The host waits for its pipes to close.
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)
    return True


def under_way(home: Home) -> bool:
    try:
        with open(home.join("run", "masking.lock"), "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
