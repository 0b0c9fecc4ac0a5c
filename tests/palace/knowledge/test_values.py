"""A key has one current value, whatever the clocks of the machines that set it."""

import time
from contextlib import closing

import pytest

from stillroom_events.home import Home
from stillroom_palace.knowledge.graph import facts, stated
from stillroom_palace.palace import Palace
from stillroom_palace.transfer.joining import merging

DAY = 86400


def current(db):
    """As `fact-get`, `fact-list` and a briefing have it."""
    listed = [each.value for each in stated.values(db, "", "shop", time.time())]
    briefed = [fact.object for fact in facts.current(db, "shop", 5)]
    return [stated.get_value(db, "region", "shop", None)[0].value, *listed, *briefed]


def test_a_value_holds_at_once_though_a_fast_or_slow_clock_set_it(tmp_path):
    with closing(Palace(Home(tmp_path))) as palace, palace.database.writing() as db:
        for value, skew in (("north", 0), ("south", DAY), ("east", -DAY)):
            stated.set_value(db, "region", value, "shop", time.time() + skew)
            assert current(db) == [value] * 3


def test_of_two_values_that_were_set_apart_only_one_is_current(tmp_path):
    with closing(Palace(Home(tmp_path))) as palace, palace.database.writing() as db:
        for value, at in (("south", 2.0), ("north", 1.0)):
            facts.add(db, "key:region", "has_value", value, origin="stated", wing="shop", valid_from=at)
        assert current(db) == ["south"] * 3


@pytest.mark.parametrize(
    ("settings", "holding"),
    [
        ([("shop", "north", -2), ("annex", "south", -1)], "south"),
        ([("shop", "north", -1), ("annex", "south", -2)], "north"),
        ([("shop", "north", -1), ("shop", "east", -2), ("annex", "south", -3)], "east"),
        ([("annex", "north", -1), ("annex", "east", -2)], "east"),
    ],
)
def test_merging_wings_leaves_a_key_the_later_of_its_current_values(tmp_path, settings, holding):
    with closing(Palace(Home(tmp_path))) as palace:
        with palace.database.writing() as db:
            for wing, value, days in settings:
                stated.set_value(db, "region", value, wing, time.time() + days * DAY)
        merging.merge(palace, "annex", "shop")
        with palace.database.reading() as db:
            assert current(db) == [holding] * 3
            _, history = stated.get_value(db, "region", "shop", None)
    assert [each.value for each in history if each.valid_to is None] == [holding]
