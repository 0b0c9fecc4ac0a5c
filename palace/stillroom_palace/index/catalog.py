"""Every drawer's particulars as arrays in memory, so that a search filters and groups without SQL."""

import sqlite3
from collections.abc import Collection
from dataclasses import dataclass, fields
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from stillroom_events.operations.base import Role
from stillroom_palace.model.entries import Kind
from stillroom_palace.store.drawers import last_number
from stillroom_palace.store.queries.columns import of_drawers, of_entries

ROLES: dict[str, int] = {role: code for code, role in enumerate(get_args(Role))}
KINDS: dict[str, int] = {kind: code for code, kind in enumerate(Kind)}
_LOAD_ROWS = 5000


@dataclass(frozen=True)
class Columns:
    """Arrays indexed by drawer number. `chars` is 0 where there is no drawer."""

    part: NDArray[np.int32]
    chars: NDArray[np.int32]
    asks: NDArray[np.bool_]
    authored_at: NDArray[np.float64]
    vector: NDArray[np.int32]
    wants_vector: NDArray[np.bool_]
    by_subagent: NDArray[np.bool_]
    role: NDArray[np.int32]
    kind: NDArray[np.int32]
    wing: NDArray[np.int32]
    room: NDArray[np.int32]
    session: NDArray[np.int32]

    @classmethod
    def empty(cls, size: int) -> "Columns":
        special = {
            "authored_at": np.float64,
            **dict.fromkeys(("asks", "wants_vector", "by_subagent"), np.bool_),
        }
        arrays: list[Any] = [np.zeros(size, special.get(field.name, np.int32)) for field in fields(cls)]
        return cls(*arrays)

    @property
    def arrays(self) -> list[NDArray[Any]]:
        return [getattr(self, field.name) for field in fields(self)]

    def select(self, index: NDArray[np.intp]) -> "Columns":
        """Copy some rows now, for a reader that holds the write lock only for a moment."""
        return Columns(*(array[index] for array in self.arrays))


class Selection(Columns):
    """Some rows of the columns. Each column is gathered when it is first read, as a wide search reads few."""

    def __init__(self, source: Columns, index: slice | NDArray[np.intp]) -> None:
        vars(self).update(_source=source, _index=index)

    def __getattr__(self, name: str) -> NDArray[Any]:
        vars(self)[name] = column = np.asarray(getattr(self._source, name)[self._index])
        return column


class Catalog:
    """Changed only under the write lock. Readers take `columns` once and keep to that."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.wings: dict[str, int] = {}
        self.rooms: dict[str, int] = {}
        self.sessions: dict[str, int] = {}
        self._room_for_more = self.columns = Columns.empty(1)
        for first in range(1, last_number(db) + 1, _LOAD_ROWS):
            self._load(db, range(first, first + _LOAD_ROWS))

    def refresh(self, db: sqlite3.Connection, drawers: Collection[int]) -> None:
        loaded = self._load(db, drawers)
        gone = set(drawers).difference(loaded.tolist())
        self.columns.chars[[drawer for drawer in gone if drawer < len(self.columns.chars)]] = 0

    def forget_empty_rooms(self) -> None:
        """Drop their names. A blank one takes each place, because the next code is the number of names."""
        in_use = set(np.unique(self.columns.room[self.columns.chars > 0]).tolist())
        self.rooms = {name if code in in_use else f"\0{code}": code for name, code in self.rooms.items()}

    def wing_sizes(self) -> dict[str, int]:
        columns, wings = self.columns, dict(self.wings)
        sizes = np.bincount(columns.wing[columns.chars > 0], minlength=len(wings))
        return {wing: int(sizes[code]) for wing, code in sorted(wings.items()) if sizes[code]}

    def room_sizes(self) -> dict[str, dict[str, int]]:
        columns, wings, rooms = self.columns, list(self.wings), list(self.rooms)
        filled = columns.chars > 0
        places = columns.wing[filled].astype(np.int64) * len(rooms) + columns.room[filled]
        counted = zip(*(array.tolist() for array in np.unique(places, return_counts=True)), strict=True)
        sizes: dict[str, dict[str, int]] = {}
        for wing, room, size in sorted(
            (wings[at // len(rooms)], rooms[at % len(rooms)], n) for at, n in counted
        ):
            sizes.setdefault(wing, {})[room] = size
        return sizes

    def _load(self, db: sqlite3.Connection, drawers: Collection[int]) -> NDArray[np.int64]:
        """Read those of the drawers that are there, and return their numbers."""
        numbers, entries, part, chars, asks, vector, wants_vector = (
            np.fromstring(column[1:-1], dtype=np.int64, sep=",") for column in of_drawers(db, drawers)
        )
        if not len(numbers):
            return numbers
        distinct, owners = np.unique(entries, return_inverse=True)
        authored_at, *shared = (column[owners] for column in self._entries(db, distinct))
        size = max(int(numbers.max()) + 1, len(self.columns.chars))
        self._grow(size)
        loaded = [part, chars, asks, authored_at, vector, wants_vector, *shared]
        for array, column in zip(self._room_for_more.arrays, loaded, strict=True):
            array[numbers] = column
        self.columns = Selection(self._room_for_more, slice(size))
        return numbers

    def _entries(self, db: sqlite3.Connection, numbers: NDArray[np.int64]) -> list[NDArray[Any]]:
        authored_at, by_subagent, *named = zip(*of_entries(db, numbers.tolist()), strict=True)
        columns = [np.array(authored_at), np.array(by_subagent)]
        for codes, names in zip((ROLES, KINDS, self.wings, self.rooms, self.sessions), named, strict=True):
            for name in dict.fromkeys(names):
                codes.setdefault(name, len(codes))
            columns.append(np.fromiter(map(codes.__getitem__, names), np.int32))
        return columns

    def _grow(self, size: int) -> None:
        if size > len(self._room_for_more.chars):
            larger = Columns.empty(size * 3 // 2)
            for new, old in zip(larger.arrays, self._room_for_more.arrays, strict=True):
                new[: len(old)] = old
            self._room_for_more = larger
