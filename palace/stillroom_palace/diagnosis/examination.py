"""What every category is given."""

import heapq
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from stillroom_events.home import Home
from stillroom_events.operations.diagnosis import Measure
from stillroom_palace.index.embedding import Embedder
from stillroom_palace.model.entries import digest
from stillroom_palace.palace import Palace
from stillroom_palace.recall.search.ranking import Reranker

T = TypeVar("T")
# A share of fewer derived probes says nothing.
FEWEST = 5


@dataclass(frozen=True)
class Examination:
    palace: Palace
    home: Home
    request: Measure
    now: float
    embedder: Embedder | None = None
    reranker: Reranker | None = None
    # Call this between small pieces of work: it waits while a hook is being served.
    step: Callable[[], None] = lambda: None
    _shared: dict[Callable[["Examination"], Any], Any] = field(default_factory=dict)

    @property
    def wing(self) -> str | None:
        return self.request.wing

    @property
    def anchor(self) -> int:
        return self.request.anchor or len(self.palace.catalog.columns.chars) - 1

    @property
    def half_sample(self) -> int:
        """How many probes the slower readings take."""
        return max(self.request.sample // 2, FEWEST)

    def draw(self, items: Iterable[T], key: Callable[[T], str] = str, count: int | None = None) -> list[T]:
        """Sample by a hash of each key, so that an item stays in the sample while others come and go."""
        return heapq.nsmallest(count or self.request.sample, items, key=lambda item: digest(key(item)))

    def once(self, work: Callable[["Examination"], T]) -> T:
        """Do work that several categories need only the first time."""
        if work not in self._shared:
            self._shared[work] = work(self)
        done: T = self._shared[work]
        return done
