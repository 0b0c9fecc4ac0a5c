"""Replaying a wing's claims in the order they were made, to find which still stand."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice

from stillroom_palace.knowledge.language.claims import Claim
from stillroom_palace.knowledge.language.phrases import sort_of
from stillroom_palace.knowledge.language.rivalry import Verdict, count_apart, weigh
from stillroom_palace.model.entries import digest

# How many of the latest standing claims with a word in common a new one is weighed against.
_REACH = 50


@dataclass(frozen=True, slots=True)
class Said:
    drawer: int
    drawer_id: str
    start: int
    entry: int
    authored_at: float
    voice: str
    claim: Claim


@dataclass(eq=False, slots=True)
class _Position:
    """A claim, with every time that it was made."""

    claim: Claim
    said: list[Said]


def conflict_id(earlier: Said, later: Said) -> str:
    return digest(earlier.drawer_id, earlier.start, later.drawer_id, later.start)[:5].hex()


@dataclass
class History:
    # For a settled conflict, the id of the drawer that was kept, or None for both.
    settlements: Mapping[str, str | None]
    successors: dict[Said, Said] = field(default_factory=dict)
    _by_key: dict[str, dict[_Position, None]] = field(default_factory=lambda: defaultdict(dict))
    _by_place: dict[str, tuple[Said, _Position]] = field(default_factory=dict)
    _disputes: dict[frozenset[_Position], tuple[Said, Said]] = field(default_factory=dict)
    _reconciled: set[frozenset[_Position]] = field(default_factory=set)

    def replay(self, claims: Iterable[Said]) -> None:
        for said in sorted(claims, key=lambda said: (said.authored_at, said.drawer_id, said.start)):
            self._hear(said)

    @property
    def conflicts(self) -> list[tuple[Said, Said]]:
        return [pair for pair in self._disputes.values() if not any(said in self.successors for said in pair)]

    def _hear(self, said: Said) -> None:
        if (corrected := self._by_place.get(said.claim.corrects)) and corrected[0] not in self.successors:
            self._retire(corrected[1], said)
        near = {other: None for key in _keys(said.claim) for other in self._latest(key)}
        own = next((other for other in near if _repeats(said, other)), None) or _Position(said.claim, [])
        own.said.append(said)
        self._by_place[f"{said.drawer_id} {said.start}"] = said, own
        own.claim = replace(
            own.claim,
            rejected=own.claim.rejected | said.claim.rejected,
            is_stopgap=own.claim.is_stopgap and said.claim.is_stopgap,
        )
        verdicts = {other: _verdict(other, said) for other in near if other is not own}
        meant = {other.claim.matter for other, verdict in verdicts.items() if verdict is Verdict.POINTS_AT}
        choices = {other.claim.chosen for other, verdict in verdicts.items() if verdict is Verdict.POINTS_AT}
        is_clear = len(meant - {frozenset()}) <= 1 and len(choices) <= 1
        beaten = []
        for other, verdict in verdicts.items():
            if verdict is Verdict.UNRELATED:
                continue
            decisive = verdict is Verdict.REPLACES or (verdict is Verdict.POINTS_AT and is_clear)
            winner = own if decisive and _may_overrule(said, other.said[-1]) else self._dispute(other, own)
            if winner is other:
                self._retire(own, other.said[-1])
                return
            if winner is own:
                beaten.append(other)
        for other in beaten:
            self._retire(other, said)
        # "Switch to MySQL instead of Mongo" is about whatever Mongo was for.
        matters = {other.claim.matter for other in beaten} - {frozenset()}
        if len(matters) == 1 and not own.claim.matter and own.claim.chosen:
            own.claim = replace(own.claim, matter=matters.pop())
        for key in _keys(own.claim):
            self._by_key[key].pop(own, None)
            self._by_key[key][own] = None

    def _latest(self, key: str) -> list[_Position]:
        return list(islice(reversed(self._by_key[key]), _REACH))

    def _dispute(self, earlier: _Position, later: _Position) -> _Position | None:
        """Return the side that the user kept, if they have said."""
        pair, sides = frozenset((earlier, later)), (earlier.said[-1], later.said[-1])
        if pair in self._reconciled:
            return None
        if (settled := conflict_id(*sides)) not in self.settlements:
            self._disputes[pair] = sides
            return None
        self._disputes.pop(pair, None)
        if (kept := self.settlements[settled]) is None:
            self._reconciled.add(pair)
            return None
        return earlier if kept == sides[0].drawer_id else later

    def _retire(self, position: _Position, successor: Said) -> None:
        self.successors.update((said, successor) for said in position.said if said.entry != successor.entry)
        for key in _keys(position.claim):
            self._by_key[key].pop(position, None)


def _keys(claim: Claim) -> list[str]:
    """Claims with none of these in common are unrelated."""
    sort = sort_of(claim.chosen)
    job = [f"job {sort}"] if sort and not sort.startswith("amount") else []
    return sorted([*claim.matter, *claim.chosen, *claim.rejected, *job])


def _repeats(said: Said, position: _Position) -> bool:
    one, other = said.claim, position.claim
    same = (one.matter, one.chosen) == (other.matter, other.chosen) and (
        one.chosen or one.dropped == other.dropped
    )
    return bool(same) and not count_apart(one, other) and said.voice == position.said[0].voice


def _verdict(earlier: _Position, said: Said) -> Verdict:
    # One message that names two values is comparing them, or telling a story.
    if earlier.said[-1].entry == said.entry:
        return Verdict.UNRELATED
    return weigh(earlier.claim, said.claim)


def _may_overrule(later: Said, earlier: Said) -> bool:
    return later.authored_at > earlier.authored_at and (later.voice == "user" or earlier.voice != "user")
