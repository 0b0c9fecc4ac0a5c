"""Changing the marked section of a file that people edit too. Every other byte stays as it is."""

import fcntl
import os
import re
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from stillroom_events.coordination import sections
from stillroom_events.errors import StillroomError
from stillroom_events.home import write_atomically

_ATTEMPTS = 3
# Given the section's text and the file's line end, returns the section's new text.
Change = Callable[[str, str], str]


def rewrite(path: Path, change: Change) -> bool:
    """Apply a change atomically, and return whether it changed anything. A file without a section gets one."""
    with _locked(path.parent):
        for _ in range(_ATTEMPTS):
            old = path.read_bytes()
            if (new := _changed(old, change)) == old:
                return False
            if _replace(path, old, new):
                return True
    raise StillroomError("another program keeps changing it")


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    # The folder itself is the lock: it holds across palaces, and leaves no file in the repository.
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _changed(content: bytes, change: Change) -> bytes:
    try:
        text = content.decode()
    except UnicodeDecodeError:
        raise StillroomError("it is not UTF-8") from None
    newline = found[0] if (found := re.search(r"\r\n|\r|\n", text)) else "\n"
    gap = newline if text.endswith(("\r", "\n")) else newline * 2
    before, section, after = sections.split(text) or (
        text + gap + sections.BEGIN + newline,
        "",
        sections.END + newline,
    )
    changed = change(section, newline)
    return content if changed == section else (before + changed + after).encode()


def _replace(path: Path, old: bytes, new: bytes) -> bool:
    """Replace the file, unless an editor, which takes no lock, has saved it meanwhile."""
    found = path.stat()
    if not found.st_mode & stat.S_IWUSR or not os.access(path, os.W_OK):
        raise StillroomError("it is read-only")
    return write_atomically(str(path), new, durable=True, like=found, unless=lambda: path.read_bytes() != old)
