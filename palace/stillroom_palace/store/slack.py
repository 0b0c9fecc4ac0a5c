"""Zeroing the unused space in the palace's pages, as https://sqlite.org/fileformat2.html lays them out.

SQLite zeroes what is deleted, but not the copy that it leaves behind when it moves a row to another page.
No byte in use changes here, so a write that is cut off does no harm.
"""

import os
import struct
from collections.abc import Iterable, Iterator

from stillroom_events.home import sync_descriptor

_INTERIOR, _LEAF = (2, 5), (10, 13)
_FILE_HEADER = 100

# The ranges of a page that hold nothing.
Unused = list[tuple[int, int]]


class UnknownLayout(Exception):
    """The file is not laid out as expected, so nothing was written."""


def zero(descriptor: int, roots: Iterable[int]) -> None:
    """The log must be empty, and nobody may write meanwhile."""
    pages = _Pages(descriptor)
    try:
        stale = [
            (number, start, end)
            for number, page, unused in pages.survey(roots)
            for start, end in unused
            if page[start:end] != pages.blank[start:end]
        ]
    except struct.error:
        raise UnknownLayout from None
    for number, start, end in stale:
        while start < end:
            start += os.pwrite(descriptor, pages.blank[start:end], (number - 1) * pages.size + start)
    sync_descriptor(descriptor)


class _Pages:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._header = os.pread(descriptor, _FILE_HEADER, 0)
        self.size = int.from_bytes(self._header[16:18])
        self.blank = bytes(self.size)
        self._seen: set[int] = set()

    def survey(self, roots: Iterable[int]) -> Iterator[tuple[int, bytes, Unused]]:
        # Pages of 64 KB, reserved bytes and automatic vacuuming are not in a file that we made.
        if self.size < 512 or self._header[20] or any(self._header[52:56]):
            raise UnknownLayout
        waiting = [1, *roots]
        while waiting:
            page = self._read(number := waiting.pop())
            unused, children = self._in_tree(page, _FILE_HEADER if number == 1 else 0)
            waiting += children
            yield number, page, unused
        (trunk,) = struct.unpack_from(">I", self._header, 32)
        while trunk:
            page = self._read(number := trunk)
            trunk, count = struct.unpack_from(">II", page)
            yield number, page, [(8 + 4 * count, self.size)]
            for free in struct.unpack_from(f">{count}I", page, 8):
                yield free, self._read(free), [(0, self.size)]

    def _read(self, number: int) -> bytes:
        page = os.pread(self._descriptor, self.size, (number - 1) * self.size) if number else b""
        if len(page) != self.size or number in self._seen:
            raise UnknownLayout
        self._seen.add(number)
        return page

    def _in_tree(self, page: bytes, at: int) -> tuple[Unused, list[int]]:
        """Return the gap before the cells and the free blocks among them, and the pages below."""
        kind, block, count, content = struct.unpack_from(">BHHH", page, at)
        pointers = at + (8 if kind in _LEAF else 12)
        cells = struct.unpack_from(f">{count}H", page, pointers)
        gap = pointers + 2 * count
        if kind not in _LEAF + _INTERIOR or not gap <= content <= min(cells, default=self.size):
            raise UnknownLayout
        unused, end = [(gap, content)], content
        while block:
            following, length = struct.unpack_from(">HH", page, block)
            start, block = block, following
            if start < end or length < 4 or (end := start + length) > self.size:
                raise UnknownLayout
            if any(start <= cell < end for cell in cells):
                raise UnknownLayout
            unused.append((start + 4, end))
        links = () if kind in _LEAF else (at + 8, *cells)
        return unused, [struct.unpack_from(">I", page, link)[0] for link in links]
