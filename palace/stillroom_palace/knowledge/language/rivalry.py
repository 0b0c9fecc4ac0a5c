"""Whether a later claim replaces an earlier one. In doubt it does not."""

from enum import Enum, auto

from stillroom_palace.knowledge.language.claims import Claim
from stillroom_palace.knowledge.language.phrases import is_measured, sort_of
from stillroom_palace.knowledge.language.technologies import SOLE_JOBS


class Verdict(Enum):
    UNRELATED = auto()
    REPLACES = auto()
    # It replaces the earlier claim provided that it could mean no other.
    POINTS_AT = auto()
    CONFLICTS = auto()


def weigh(earlier: Claim, later: Claim) -> Verdict:
    verdict = _as_worded(earlier, later)
    # Only the user knows whether a stopgap has come to stay.
    if later.is_stopgap and not earlier.is_stopgap and verdict is not Verdict.UNRELATED:
        return Verdict.CONFLICTS
    return verdict


def _as_worded(earlier: Claim, later: Claim) -> Verdict:
    if earlier.chosen & later.chosen or count_apart(earlier, later):
        return Verdict.UNRELATED
    if earlier.chosen & later.rejected:
        return _given_up(earlier, later) if later.changes else Verdict.CONFLICTS
    if earlier.rejected & later.chosen and not later.matter and later.changes:
        return Verdict.POINTS_AT
    if not earlier.chosen:
        # A ban, and later a choice of what it banned.
        if not earlier.dropped & later.chosen or (earlier.matter and earlier.matter != later.matter):
            return Verdict.UNRELATED
        is_meant = earlier.matter == later.matter and (later.decides or later.changes)
        return Verdict.REPLACES if is_meant else Verdict.CONFLICTS
    return _another_choice(earlier, later) if later.chosen else Verdict.UNRELATED


def count_apart(one: Claim, other: Claim) -> bool:
    """Whether they count different things, as "4 worker threads" and "2 worker processes" do."""
    first, second = set(one.counted.split()), set(other.counted.split())
    return not (first <= second or second <= first)


def _given_up(earlier: Claim, later: Claim) -> Verdict:
    """The later claim names the earlier one's choice as what it leaves."""
    altogether = bool(earlier.chosen & later.dropped and (later.chosen or not later.matter))
    if earlier.matter == later.matter or (later.matter and later.matter < earlier.matter):
        return Verdict.REPLACES
    if not later.matter:
        return Verdict.REPLACES if altogether or sort_of(earlier.chosen) in SOLE_JOBS else Verdict.POINTS_AT
    if not earlier.matter:
        return Verdict.REPLACES if altogether else Verdict.CONFLICTS
    return Verdict.CONFLICTS if altogether or earlier.matter < later.matter else Verdict.UNRELATED


def _another_choice(earlier: Claim, later: Claim) -> Verdict:
    sort, later_sort = sort_of(earlier.chosen), sort_of(later.chosen)
    rivals = sort is not None and sort == later_sort
    if earlier.matter and earlier.matter == later.matter:
        if rivals or earlier.rejected & later.chosen:
            # "Use 2 columns" does not say of what.
            decides = later.decides and later.matter != set(later.counted.split())
            return Verdict.REPLACES if later.changes or decides else Verdict.CONFLICTS
        # "Use Redis for orders" and "use UUIDs for orders" are about different things.
        if (
            (sort and later_sort)
            or later.rejected
            or is_measured(earlier.chosen) != is_measured(later.chosen)
        ):
            return Verdict.UNRELATED
        return _of_unknown_sort(earlier, later, one_is_known=bool(sort or later_sort))
    if not rivals:
        return Verdict.UNRELATED
    if not later.matter:
        if sort in SOLE_JOBS:
            if later.changes:
                return Verdict.POINTS_AT
            return Verdict.UNRELATED if earlier.matter else Verdict.CONFLICTS
        is_a_move = later.changes and not later.rejected and not earlier.matter
        return Verdict.CONFLICTS if is_a_move else Verdict.UNRELATED
    # "The timeout" may be short for "the request timeout". The other way round, it is a special case.
    is_short_for = later.matter < earlier.matter and later.changes and not later.rejected
    return Verdict.CONFLICTS if is_short_for else Verdict.UNRELATED


def _of_unknown_sort(earlier: Claim, later: Claim, *, one_is_known: bool) -> Verdict:
    """Two choices on one matter that may both hold: orders can use cursors and, now, soft deletes."""
    if later.swaps:
        return Verdict.POINTS_AT
    if _are_alike(earlier.chosen, later.chosen):
        return Verdict.POINTS_AT if later.changes else Verdict.CONFLICTS
    if any(" " in value for value in earlier.chosen | later.chosen):
        return Verdict.UNRELATED
    if not later.changes:
        # What was changed once is a matter with one answer, and this may be the old answer said again.
        return Verdict.CONFLICTS if earlier.changes and not one_is_known else Verdict.UNRELATED
    return Verdict.CONFLICTS if one_is_known else Verdict.POINTS_AT


def _are_alike(first: frozenset[str], second: frozenset[str]) -> bool:
    """Two paths, or two of one thing: "the blue bucket" and "the green bucket"."""
    one, other = min(first), min(second)
    return ("/" in one and "/" in other) or one.split()[-1] == other.split()[-1]
