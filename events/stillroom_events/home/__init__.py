"""Where Stillroom keeps its state."""

from __future__ import annotations

import fcntl
import os

from stillroom_events.errors import StillroomError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# A socket address holds 104 bytes on macOS and 108 on Linux.
_LONGEST_SOCKET_PATH = 100


class Home:
    """The state folder. Paths are strings, because hooks cannot afford to import pathlib."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        chosen = path or os.environ.get("STILLROOM_HOME") or "~/.stillroom"
        self.path = os.path.abspath(os.path.expanduser(chosen))
        self.config = self.join("config.toml")
        self.palace = self.join("palace.sqlite3")
        self.index = self.join("index")
        self.events = self.join("events")
        self.spool = self.join("spool")
        self.run = self.join("run")
        self.picked_up = self.join("run", "picked-up.json")
        # It exists from the last host's `uninstall` until hooks are known to be wired again.
        self.unwired = self.join("unwired")
        self.starts_worker = True

    def join(self, *parts: str) -> str:
        return os.path.join(self.path, *parts)

    def folder(self, *parts: str) -> str:
        """Return a folder of the home, creating both as private if they are missing."""
        path = self.join(*parts)
        if not os.path.isdir(path):
            os.makedirs(self.path, 0o700, exist_ok=True)
            os.makedirs(path, 0o700, exist_ok=True)
        return path

    def uninstalled(self, host: str) -> str:
        """Return the file whose time is that of a host's last `uninstall`. The first host's has no suffix."""
        return self.join("uninstalled" if host == "claude-code" else f"uninstalled-{host}")

    def context_file(self, session_id: str, suffix: str) -> str:
        """Return the path of a file about what a session's model has in its context."""
        return os.path.join(self.folder("contexts"), f"{file_name(session_id)}.{suffix}")

    def socket(self, name: str) -> str:
        """Return a socket's path, in a folder that only this user can enter."""
        path = os.path.join(self.folder("run"), f"{name}.sock")
        if len(os.fsencode(os.path.realpath(self.run))) + len("/worker.sock") <= _LONGEST_SOCKET_PATH:
            return os.path.realpath(path)
        # Not TMPDIR: hosts and terminals disagree about it, and they must meet at one socket.
        short = f"/tmp/stillroom-{os.getuid()}"
        os.makedirs(short, 0o700, exist_ok=True)
        found = os.lstat(short)
        if found.st_uid != os.getuid() or found.st_mode & 0o077:
            raise StillroomError(f"{short} is not private to this user; remove it or shorten STILLROOM_HOME")
        identity = os.stat(self.run)
        return f"{short}/{identity.st_dev}-{identity.st_ino}-{name}.sock"


def file_name(text: str) -> str:
    """Turn an id that came from outside into a name that stays inside its folder."""
    safe = "".join(c if c.isascii() and (c.isalnum() or c in "-_.") else "_" for c in text[:150])
    return safe.lstrip(".") or "_"


def write_atomically(
    path: str,
    content: bytes,
    *,
    durable: bool = False,
    like: os.stat_result | None = None,
    unless: Callable[[], bool] = lambda: False,
) -> bool:
    """Replace a file so that readers see the old content or the new, never a part. Return whether it was.

    It is private, or has the mode and owner of `like`. `unless` is asked at the last moment.
    """
    folder = os.path.dirname(path)
    draft = os.path.join(folder, f".{os.urandom(8).hex()}.draft")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(content)
            if like:
                _take_after(file.fileno(), like)
            if durable:
                file.flush()
                sync_descriptor(file.fileno())
        if unless():
            remove(draft)
            return False
        os.replace(draft, path)
    except BaseException:
        remove(draft)
        raise
    if durable:
        sync(folder)
    return True


def _take_after(descriptor: int, other: os.stat_result) -> None:
    try:
        os.fchown(descriptor, other.st_uid, other.st_gid)
    except PermissionError:
        pass  # Only root can give a file away.
    os.fchmod(descriptor, other.st_mode & 0o7777)


def sync(path: str | os.PathLike[str]) -> None:
    """Wait until a file, or a folder's list of names, is on disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        sync_descriptor(descriptor)
    finally:
        os.close(descriptor)


def sync_descriptor(descriptor: int) -> None:
    """Use this for `os.fsync`, which on macOS leaves the data in the drive's cache."""
    os.fsync(descriptor)  # First, since it is the one that reports a failed write.
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        try:
            fcntl.fcntl(descriptor, full_sync)
        except OSError:
            pass  # Network file systems cannot do it.


def remove(path: str) -> None:
    """Delete a file that may already be gone."""
    try:
        os.unlink(path)
    except FileNotFoundError:
        pass
