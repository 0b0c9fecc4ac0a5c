"""Fitting the best of what may be quoted into a reminder."""

import sqlite3
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from stillroom_palace.model.quoting import LINE_BREAK, Quotation, inert
from stillroom_palace.recall.reminders import replies
from stillroom_palace.recall.reminders.memories import MOST_MEMORIES, quotation
from stillroom_palace.recall.reminders.quotable import ASKED, Passage
from stillroom_palace.recall.search.packing import repeats
from stillroom_palace.recall.search.ranking import Ranking

_CONTENDERS = 6
# An entry this much less likely than the best one is not worth a second place.
_WORTH_A_PLACE = 0.06
# The ranking is surer of its leader than it should be.
_DOUBT = 1.5
# A request shares the prompt's words whether or not it holds anything new.
_REQUESTS_SHARE = 0.5
_GAP = " […] "


@dataclass(frozen=True)
class Excerpts:
    """The quotable spans of a ranking, by their indexes."""

    ranking: Ranking
    passages: dict[int, Passage]
    # For each request's entry, the first drawer of the reply that closed its turn.
    outcomes: dict[int, sqlite3.Row | None]
    # As quoted. Each span is tried in many pairs.
    _lengths: dict[int, int] = field(default_factory=dict)

    def row(self, index: int) -> sqlite3.Row:
        return self.ranking.spans.rows[int(self.ranking.spans.place[index])]

    def entry(self, index: int) -> int:
        return int(self.ranking.spans.entry[index])

    def text(self, index: int) -> str:
        return str(self.row(index)["text"][self.passages[index].start : self.passages[index].end])

    def is_request(self, indexes: list[int]) -> bool:
        return any(self.passages[index].part in ASKED for index in indexes)

    def chance(self, indexes: list[int]) -> float:
        """A longer span has more room for the answer."""
        scores = self.ranking.scores
        lengths = np.array([self.passages[index].end - self.passages[index].start for index in indexes])
        return float(np.exp((scores[indexes] - scores.max()) / _DOUBT) @ np.sqrt(lengths + 20))

    def contenders(self, entries: set[int]) -> list[list[int]]:
        """Return the spans of the likeliest of these entries."""
        by_entry: dict[int, list[int]] = defaultdict(list)
        for index in self.passages:
            if (entry := self.entry(index)) in entries:
                by_entry[entry].append(index)
        for own in by_entry.values():
            if not self.is_request(own[:1]):
                own[:] = [index for index in own if not self.is_request([index])]
        best = sorted(by_entry.values(), key=self.chance, reverse=True)[:_CONTENDERS]
        return [own for own in best if self.chance(own) >= _WORTH_A_PLACE * self.chance(best[0])]

    def best_of(self, contenders: list[list[int]], room: int, branch: str | None) -> list[Quotation]:
        """Quote the likeliest pair: two entries that stand alone, or a request with its outcome."""
        alone = [own for own in contenders if not self.is_request(own)]
        groups = combinations(alone, min(MOST_MEMORIES, len(alone)))
        filled = (self.fill([index for own in group for index in own], room) for group in groups)
        chosen = max(filter(None, filled), key=self.chance, default=None)
        options = [(self.chance(chosen), self.quotations(chosen, room, branch))] if chosen else []
        for own in contenders:
            if self.is_request(own) and (reply := self.outcomes[self.entry(own[0])]):
                options.append(self._exchange(own, reply, room, branch))
        return max(options, key=lambda option: option[0])[1]

    def _exchange(
        self, request: list[int], reply: sqlite3.Row, room: int, branch: str | None
    ) -> tuple[float, list[Quotation]]:
        """An old complaint matches a new one best, but it is what was done about it that helps."""
        asked = self.fill(request, room // 2)
        [first] = self.quotations(asked, room // 2, branch)
        room -= len(first.text)
        if answered := self.fill([i for i in self.passages if self.entry(i) == reply["entry"]], room):
            return _REQUESTS_SHARE * self.chance(asked) + self.chance(answered), [
                first,
                *self.quotations(answered, room, branch),
            ]
        return _REQUESTS_SHARE * self.chance(asked), [
            first,
            quotation(reply, replies.opening(reply, room), branch),
        ]

    def fill(self, indexes: list[int], room: int) -> list[int]:
        spans, ranked = self.ranking.spans, sorted(indexes, key=lambda index: -self.ranking.scores[index])
        chosen: list[int] = []
        for index in ranked:
            joins = any(self._touch(index, other) or self._touch(other, index) for other in chosen)
            opens = all(spans.entry[index] != spans.entry[other] for other in chosen)
            cost = self._length(index) + (0 if opens else len(LINE_BREAK) if joins else len(_GAP))
            if cost <= room and not any(
                repeats(spans.spans[index].terms, spans.spans[i].terms) for i in chosen
            ):
                chosen.append(index)
                room -= cost
        return chosen or ranked[:1]

    def quotations(self, chosen: list[int], max_chars: int, branch: str | None) -> list[Quotation]:
        """Quote each entry's spans in their own order, marking what is left out between them."""
        spans, quotations = self.ranking.spans, []
        for entry in dict.fromkeys(spans.entry[chosen].tolist()):
            own = [index for index in chosen if spans.entry[index] == entry]
            text, previous = "", None
            for index in sorted(own, key=lambda index: (spans.place[index], index)):
                if previous is None or self._touch(previous, index):
                    text += self.text(index)
                else:
                    text = text.rstrip() + _GAP + self.text(index).lstrip()
                previous = index
            quotations.append(quotation(self.row(own[0]), inert(text)[:max_chars], branch))
        return quotations

    def _length(self, index: int) -> int:
        if index not in self._lengths:
            self._lengths[index] = len(inert(self.text(index)))
        return self._lengths[index]

    def _touch(self, first: int, second: int) -> bool:
        places = self.ranking.spans.place
        return bool(
            places[first] == places[second] and self.passages[first].end == self.passages[second].start
        )
