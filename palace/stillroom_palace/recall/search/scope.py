"""The part of the palace that one search looks at."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from stillroom_palace.index.catalog import ROLES, Catalog, Columns, Selection
from stillroom_palace.model.entries import Kind
from stillroom_palace.recall.search.outline import Outline, last_marked, threads_of

_IS_DIALOGUE = np.array([kind in (Kind.MESSAGE, Kind.NOTE, Kind.FEEDBACK, Kind.PLAN) for kind in Kind])


@dataclass(frozen=True)
class Filters:
    wing: str | None = None
    room: str | None = None
    role: str | None = None
    session: str | None = None
    since: float | None = None
    before: float | None = None
    # Sessions to leave out, each from one time to another.
    hidden: tuple[tuple[str, float, float], ...] = ()
    among: tuple[int, ...] | None = None


class Scope:
    """The drawers that pass the filters. Scores are arrays in the order of `drawers`."""

    def __init__(self, catalog: Catalog, filters: Filters) -> None:
        everything = catalog.columns
        passes = everything.chars > 0
        for name, codes, column in (
            (filters.wing, catalog.wings, everything.wing),
            (filters.room, catalog.rooms, everything.room),
            (filters.role, ROLES, everything.role),
            (filters.session, catalog.sessions, everything.session),
        ):
            if name is not None:
                passes &= column == codes.get(name, -1)
        if filters.since is not None:
            passes &= everything.authored_at >= filters.since
        if filters.before is not None:
            passes &= everything.authored_at < filters.before
        if filters.among is not None:
            passes &= np.isin(np.arange(len(passes)), filters.among)
        for session, first, last in filters.hidden:
            own = np.flatnonzero(everything.session == catalog.sessions.get(session, -1))
            times = everything.authored_at[own]
            passes[own[(times >= first) & (times <= last)]] = False
        self._everything = everything
        self._cover(np.flatnonzero(passes))

    def _cover(self, drawers: NDArray[np.intp]) -> None:
        self.drawers = drawers
        self.columns: Columns = Selection(self._everything, drawers)
        self._places = np.full(len(self._everything.chars), -1, np.intp)
        self._places[drawers] = np.arange(len(drawers))

    def only(self, places: NDArray[np.intp]) -> "Scope":
        part = object.__new__(type(self))
        part._everything = self._everything
        if "outline" in vars(self):
            part.outline = self.outline
        part._cover(self.drawers[places])
        return part

    def __len__(self) -> int:
        return len(self.drawers)

    def places(self, drawers: NDArray[np.int64]) -> NDArray[np.intp]:
        """Return the positions of those drawers that are in scope."""
        found = self._places[drawers[drawers < len(self._places)]]
        return found[found >= 0]

    @cached_property
    def is_dialogue(self) -> NDArray[np.bool_]:
        return np.asarray(_IS_DIALOGUE[self.columns.kind])

    @cached_property
    def neighbours(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return the positions of the dialogue before and after each drawer, or -1 where there is none."""
        return self._last(self.is_dialogue, self._order), self._last(self.is_dialogue, self._order[::-1])

    @cached_property
    def outline(self) -> Outline:
        return Outline.of(self._everything, self.columns.session)

    @cached_property
    def calls(self) -> NDArray[np.intp]:
        """Return the position of each result's call, or -1."""
        return np.asarray(self._places[self.outline.call[self.drawers]])

    @cached_property
    def _thread(self) -> NDArray[np.integer]:
        return threads_of(self.columns)

    @cached_property
    def _order(self) -> NDArray[np.intp]:
        return np.argsort(self._thread, kind="stable")

    def _last(self, wanted: NDArray[np.bool_], walk: NDArray[np.intp]) -> NDArray[np.intp]:
        earlier = np.concatenate([[-1], last_marked(wanted[walk])])[:-1]
        in_thread = (earlier >= 0) & (self._thread[walk[earlier]] == self._thread[walk])
        found = np.empty(len(walk), np.intp)
        found[walk] = np.where(in_thread, walk[earlier], -1)
        return found
