"""Reading rows straight from a file's pages, as https://sqlite.org/fileformat2.html lays them out.

SQL stops at the first bad page and cannot reach what lies below one. SQLite's own `.recover` can, but it is
part of the shell, which Python does not ship.
"""

import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from stillroom_palace.transfer.recovery.log import PAGE, Log

_INDEX_INTERIOR, _TABLE_INTERIOR, _INDEX_LEAF, _TABLE_LEAF = _KINDS = 2, 5, 10, 13
_INTEGER_BYTES = (0, 1, 2, 3, 4, 6, 8)
_GARBLED = (ValueError, IndexError, struct.error)
_EMPTY = bytes(PAGE)
# The rowid, which is None in an index or a table without one, and the values.
Row = tuple[int | None, list[Any]]


@dataclass
class Node:
    rows: list[Row] = field(default_factory=list)
    children: list[int] = field(default_factory=list)
    is_whole: bool = True


class Pages:
    def __init__(self, descriptor: int, log: Log) -> None:
        self._descriptor, self._log = descriptor, log
        self.count = max([-(-os.fstat(descriptor).st_size // PAGE), *log.pages])

    def page(self, number: int) -> bytes:
        try:
            return self._log.pages.get(number) or os.pread(self._descriptor, PAGE, (number - 1) * PAGE)
        except OSError:
            return b""

    def walk(self, root: int, seen: set[int]) -> Iterator[Node]:
        waiting = [root]
        while waiting:
            if (number := waiting.pop()) in seen:
                yield Node(is_whole=False)
                continue
            seen.add(number)
            yield (node := self.node(number))
            waiting += reversed(node.children)

    def node(self, number: int) -> Node:
        page, start = self.page(number), 100 if number == 1 else 0
        if len(page) < start + 12 or page[start] not in _KINDS:
            return Node(is_whole=False)
        kind, node = page[start], Node()
        is_interior = kind in (_INDEX_INTERIOR, _TABLE_INTERIOR)
        pointers = start + (12 if is_interior else 8)
        if (end := pointers + 2 * int.from_bytes(page[start + 3 : start + 5])) > len(page):
            return Node(is_whole=False)
        for at in struct.unpack(f">{(end - pointers) // 2}H", page[pointers:end]):
            try:
                if at < end:
                    raise ValueError("the cell lies outside its page")
                if is_interior:
                    node.children += struct.unpack_from(">I", page, at)
                if kind != _TABLE_INTERIOR:
                    node.rows.append(self._row(page, at + 4 * is_interior, has_rowid=kind == _TABLE_LEAF))
            except _GARBLED:
                node.is_whole = False
        if is_interior:
            node.children += struct.unpack_from(">I", page, start + 8)
        return node

    def _row(self, page: bytes, at: int, *, has_rowid: bool) -> Row:
        size, at = _varint(page, at)
        rowid, at = _varint(page, at) if has_rowid else (None, at)
        if not 0 < size <= self.count * PAGE:
            raise ValueError("the row is larger than the file")
        most, least = PAGE - 35 if has_rowid else (PAGE - 12) * 64 // 255 - 23, (PAGE - 12) * 32 // 255 - 23
        if size <= most:
            return rowid, _values(page[at : at + size])
        local = least + (size - least) % (PAGE - 4)
        local = local if local <= most else least
        payload = bytearray(page[at : at + local])
        (following,) = struct.unpack_from(">I", page, at + local)
        while len(payload) < size:
            if len(overflow := self.page(following)) < PAGE or overflow == _EMPTY:
                raise ValueError("the rest of the row is gone")
            payload += overflow[4:]
            following = int.from_bytes(overflow[:4])
        if following:
            raise ValueError("the rest of the row is garbled")
        return rowid, _values(bytes(payload[:size]))


def _varint(raw: bytes, at: int) -> tuple[int, int]:
    value = 0
    for place in range(at, at + 8):
        value = value << 7 | raw[place] & 0x7F
        if raw[place] < 0x80:
            return value, place + 1
    value = value << 8 | raw[at + 8]
    return value - (value >> 63 << 64), at + 9


def _values(record: bytes) -> list[Any]:
    end, at = _varint(record, 0)
    body, values = end, list[Any]()
    while at < end:
        kind, at = _varint(record, at)
        if kind < 0 or kind in (10, 11):
            raise ValueError("no such type")
        size = (kind - 12) // 2 if kind >= 12 else _INTEGER_BYTES[kind] if kind < 7 else 8 * (kind == 7)
        raw, body = record[body : body + size], body + size
        if kind >= 12:
            values.append(raw.decode() if kind % 2 else raw)
        elif kind == 7:
            values += struct.unpack(">d", raw)
        else:
            values.append(kind - 8 if kind > 7 else int.from_bytes(raw, signed=True) if kind else None)
    if body != len(record) or not values:
        raise ValueError("the row is not as long as it says")
    return values
