"""What is current, fresh or valued leads in search."""

import time

from stillroom_palace import derived
from stillroom_palace.curation import conflicts
from stillroom_palace.upkeep import standing

NORTH, SOUTH = "The north warehouse ships parcels at noon.", "The south warehouse ships parcels at noon."
SHIPPING = "when does the warehouse ship parcels"


def curated(library):
    while derived.catch_up(library.palace):
        pass
    return library.embed()


def hit_for(library, text):
    return next(hit for hit in library.search(text).results if hit.text == text)


def test_an_older_decision_that_the_user_kept_leads_until_it_is_replaced_in_turn(library):
    kept, refused, last = "The timeout is 30s.", "The timeout is 60s.", "Changed the timeout to 2 minutes."
    curated(library.session(kept, on="2025-03-01").session(refused, on="2025-04-01"))
    (conflict,) = conflicts.check(library.palace).conflicts
    conflicts.settle(library.palace, conflict.conflict_id, conflict.earlier.drawer_id)
    assert library.texts("is the timeout 60s") == [kept, refused]
    curated(library.session(last, on="2025-05-01"))
    assert library.texts("is the timeout 60s") == [last, kept, refused]


def test_the_fresher_of_two_matches_leads_until_the_other_is_pinned_or_used(library):
    library.sessions([NORTH, SOUTH], wing="level").embed()
    old, new = library.texts(SHIPPING, wing="level")
    recently = time.strftime("%F", time.gmtime(time.time() - 5 * 86_400))
    library.session(old, on="2020-01-01").session(new, on=recently).embed()
    assert library.texts(SHIPPING) == [new, old]

    drawer_id = hit_for(library, old).drawer_id
    standing.pin(library.palace, drawer_id, pinned=True)
    assert library.texts(SHIPPING) == [old, new]
    standing.pin(library.palace, drawer_id, pinned=False)
    assert library.texts(SHIPPING) == [new, old]
    standing.record_uses(library.palace, {drawer_id: time.time() - 60})
    assert library.texts(SHIPPING) == [old, new]


def test_a_rating_moves_a_drawer_up_or_down_and_hides_nothing(library):
    first, second = library.sessions([NORTH, SOUTH]).embed().search(SHIPPING).results
    # Long ago, so that it is the rating that counts and not the use that goes with it.
    for rated, rating in ((first, "not-useful"), (second, "useful")):
        standing.rate(library.palace, rated.drawer_id, rating, now=1)
        assert library.texts(SHIPPING) == [second.text, first.text]
        standing.rate(library.palace, rated.drawer_id, "clear", now=1)
        assert library.texts(SHIPPING) == [first.text, second.text]
