"""Reading SQLite's write-ahead log past damage, where SQLite drops the rest without a word."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

PAGE = 4096
_HEADER, _FRAME_HEADER = 32, 24
_BIG_ENDIAN = bytes.fromhex("377f0683")


@dataclass
class Log:
    """The newest committed version of each page."""

    pages: dict[int, bytes] = field(default_factory=dict)
    is_damaged: bool = False


def read(palace: str) -> Log:
    try:
        raw = Path(f"{palace}-wal").read_bytes()
    except FileNotFoundError:
        return Log()
    size = _FRAME_HEADER + PAGE
    if (count := (len(raw) - _HEADER) // size) < 1:
        return Log()
    stated = np.frombuffer(raw, ">u4", count * size // 4, _HEADER).reshape(count, -1).astype(np.uint32)
    header = np.frombuffer(raw, ">u4", 8).astype(np.uint32)
    words = stated if raw[:4] == _BIG_ENDIAN else stated.byteswap()
    # Each frame's checksum goes on from the one before, so each can be checked alone.
    first, second = np.vstack([header[6:8], stated[:-1, 4:6]]).T
    for column in (0, *range(6, size // 4, 2)):
        first = first + words[:, column] + second
        second = second + words[:, column + 1] + first
    sound = (first == stated[:, 4]) & (second == stated[:, 5]) & (stated[:, 0] > 0)
    if not sound.any():
        return Log()
    # Frames with another salt are left over from before the last checkpoint.
    has_header = raw[:3] == _BIG_ENDIAN[:3]
    salt = header[4:6] if has_header else stated[sound.argmax(), 2:4]
    current = (stated[:, 2:4] == salt).all(axis=1)
    if not len(commits := np.flatnonzero(sound & current & (stated[:, 1] > 0))):
        return Log()
    end = int(commits[-1]) + 1
    log = Log(is_damaged=not (has_header and (sound & current)[:end].all()))
    for frame in np.flatnonzero((sound & current)[:end]).tolist():
        start = _HEADER + frame * size + _FRAME_HEADER
        log.pages[int(stated[frame, 0])] = raw[start : start + PAGE]
    return log
