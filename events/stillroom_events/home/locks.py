"""Lock files that name the process holding them. The kernel frees them however it dies."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import fcntl
import os
import time

from stillroom_events.home import Home

_LOOKS_OUTWAITED, _LOOK_S = 100, 0.005


class ProcessLock:
    def __init__(self, home: Home, name: str) -> None:
        self.path = os.path.join(home.folder("run"), f"{name}.lock")

    def acquire(self) -> int | None:
        """Return a descriptor that holds the lock for as long as any process keeps it open."""
        descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o600)
        for _ in range(_LOOKS_OUTWAITED):
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if self.holder():
                    break
                time.sleep(_LOOK_S)  # Whoever asks for the holder shares the lock for an instant.
            else:
                os.ftruncate(descriptor, 0)
                return descriptor
        os.close(descriptor)
        return None

    def is_held_by(self, descriptor: int) -> bool:
        """Tell whether an acquired lock still counts. It does not once its file is deleted or replaced."""
        try:
            return os.path.samestat(os.fstat(descriptor), os.stat(self.path))
        except OSError:
            return False

    @staticmethod
    def sign(descriptor: int, pid: int, version: str = "") -> None:
        os.pwrite(descriptor, f"{pid} {version}".encode(), 0)

    def holder(self) -> tuple[int, str] | None:
        """Return the holder's pid and version. The pid is 0 until it has signed."""
        try:
            with open(self.path, "rb") as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:
                    pid, _, version = file.read().decode().partition(" ")
                    return int(pid or 0), version
        except FileNotFoundError:
            pass
        return None

    def end_holder(self, patience_s: float) -> int | None:
        """Ask the holder to stop, kill it if it will not, and return its pid."""
        ended = None
        for signal, wait_s in ((_signal.SIGTERM, patience_s), (_signal.SIGKILL, 5.0)):
            deadline, signalled = time.monotonic() + wait_s, False
            while (holder := self.holder()) and time.monotonic() < deadline:
                pid = holder[0]
                if ended and pid != ended:
                    return ended
                if pid and not signalled:
                    ended, signalled = pid, True
                    try:
                        os.kill(pid, signal)
                        os.kill(pid, _signal.SIGCONT)  # A frozen process cannot act on a request.
                    except ProcessLookupError:
                        pass
                time.sleep(0.01)
        return ended
