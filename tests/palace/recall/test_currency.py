"""What is current, fresh or valued leads in search."""

import time

import pytest

from stillroom.render.text import drawer_lines
from stillroom_palace.knowledge import derived
from stillroom_palace.knowledge.curation import conflicts
from stillroom_palace.recall.reminders import by_name, by_topic
from stillroom_palace.recall.reminders.memories import InContext
from stillroom_palace.store import drawers
from stillroom_palace.upkeep import standing
from tests.palace.recall.library import assistant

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


MONGO, POSTGRES = "Orders go in MongoDB.", "We're dropping Mongo, orders now use PostgreSQL."
WARNING = "Never run reseed.sh against staging, it wipes the customer table."
NOTHING_YET = InContext(None, 0, [])


def reminded(library, prompt):
    found = by_topic.recollect(library.palace, "shop", prompt, NOTHING_YET, 800, library.model)
    return [memory.text for memory in found.memories]


def warned(library, command):
    found = by_name.recollect(library.palace, "shop", command, NOTHING_YET, 800)
    return [memory.text for memory in found.memories] if not isinstance(found, str) else []


def test_what_repeated_a_replaced_decision_is_replaced_with_it(library):
    echoes = [
        "Got it. Orders will be stored in MongoDB, in the orders collection.",
        "The orders are in Mongo.",
    ]
    library.session(POSTGRES, assistant("Orders left MongoDB today."), on="2025-05-01")
    library.session(MONGO, assistant(echoes[0]), on="2025-03-01")
    library.session("Which database holds the orders?", assistant(echoes[1]), on="2025-04-01")
    library.session(assistant("Sessions are kept in MongoDB."), on="2025-04-02")
    library.session(assistant("Orders are kept in MongoDB."), on="2025-04-02", wing="other")
    hits = curated(library).search("which database holds orders", wing=None).results
    texts, successor = [hit.text for hit in hits], hit_for(library, POSTGRES).drawer_id
    assert {hit.text: hit.superseded_by for hit in hits if hit.superseded_by} == dict.fromkeys(
        [MONGO, *echoes], successor
    )
    assert all(texts.index(POSTGRES) < texts.index(old) for old in (MONGO, *echoes))
    reminders = reminded(library, "where are the orders stored again?")
    assert POSTGRES in reminders and not [text for text in reminders if text in echoes or "Got it" in text]


def test_only_a_reply_repeats_a_decision_without_naming_its_matter(library):
    reply, remark = "Always install with npm, then.", "You must set a proxy for npm here."
    library.session("We use npm.", assistant(reply), "Why is it slow?", assistant(remark), on="2025-03-01")
    library.session("The timeout is 30s.", assistant("Set to 30 seconds."), on="2025-03-02")
    curated(library.session("Switch to pnpm.", "Changed the timeout to 60s.", on="2025-05-01"))
    marked = {
        text: bool(hit_for(library, text).superseded_by) for text in (reply, remark, "Set to 30 seconds.")
    }
    assert marked == {reply: True, remark: False, "Set to 30 seconds.": True}


def test_a_rule_outlasts_the_replaced_decision_beside_it(library):
    curated(library.session(f"{MONGO} {WARNING}", on="2025-03-01").session(POSTGRES, on="2025-05-01"))
    assert warned(library, "./reseed.sh") == [WARNING]
    assert reminded(library, "is it safe to run reseed.sh against staging?") == [WARNING]
    assert library.texts("reseed.sh")[0] == f"{MONGO} {WARNING}"
    assert library.texts("where do orders go")[0] == POSTGRES
    assert reminded(library, "where do orders go") == [POSTGRES]


def test_a_rule_stands_apart_from_the_request_beside_it(library):
    library.session(f"{WARNING} Can you fix the seed data?", "Let's never mind. Can you run reseed.sh?")
    assert warned(library, "./reseed.sh") == [WARNING]


def test_each_of_two_choices_in_a_sentence_is_replaced_by_its_own_successor(library):
    both = "Let's use SQLite for bookings and Celery for reminder jobs."
    echo = "I'll set up SQLite for bookings and Celery for reminder jobs."
    jobs, bookings = "Switch reminder jobs to Dramatiq.", "Let's move the bookings to Postgres."
    library.session(both, assistant(echo), on="2025-03-01").session(bookings, on="2025-04-01")
    reminders = reminded(curated(library), "what runs the reminder jobs")
    assert "Celery" in reminders[0] and not any("SQLite" in text for text in reminders)
    curated(library.session(jobs, on="2025-05-01"))
    hits = {hit.text: hit for hit in library.search("what runs the reminder jobs").results}
    assert hits[both].superseded_by == hits[echo].superseded_by == hits[jobs].drawer_id


def test_a_drawer_that_is_replaced_in_part_names_the_part(library):
    pings, alone = "GPS pings are stored in InfluxDB.", "We use npm."
    rules = f"Let's go with RabbitMQ for the café's queue. {pings} Never touch the files under vendor/."
    echo = "I'll store the GPS pings in InfluxDB."
    reply, move = f"{echo} The linter is set up.", "We're moving GPS pings from InfluxDB to TimescaleDB."
    library.session(rules, assistant(reply), on="2025-03-01").session(alone, on="2025-03-02")
    curated(library.session(move, on="2025-04-01").session("Switch from npm to pnpm.", on="2025-04-02"))

    def marks(drawer):
        return [line.strip() for line in drawer_lines(drawer.model_dump()) if "superseded" in line]

    hit, successor = hit_for(library, rules), hit_for(library, move).drawer_id
    with library.palace.database.reading() as db:
        opened = drawers.with_neighbours(db, hit.drawer_id, 0).drawer
    assert hit.superseded_by == opened.superseded_by == successor
    assert marks(hit) == marks(opened) == [f"(one part is superseded by {successor}: “{pings}”)"]
    assert marks(hit_for(library, reply)) == [f"(one part is superseded by {successor}: “{echo}”)"]
    whole = hit_for(library, alone)
    assert marks(whole) == [f"(superseded by {whole.superseded_by})"]


def test_a_correction_that_follows_at_once_is_no_echo(library):
    rule = "Never run npm install here, it breaks the lock file."
    curated(library.session("We use npm.", correction := f"Switch to pnpm. {rule}"))
    assert hit_for(library, "We use npm.").superseded_by and not hit_for(library, correction).superseded_by
    assert warned(library, "npm install") == [correction]


HOSTED, WHERE = "We decided to host images on Cloudinary.", "where are images hosted?"


@pytest.mark.parametrize(
    "later",
    [
        "We're leaving Cloudinary. Bunny takes over.",
        "Cloudinary is out, Bunny is in.",
        "I cancelled our Cloudinary account. It's Bunny from here on.",
        "We are done with Cloudinary. Bunny it is.",
        "Bunny takes over from Cloudinary.",
    ],
)
def test_giving_up_a_choice_leads_it_without_a_word_of_the_question(library, later):
    library.session(HOSTED, on="2025-03-01").session(later, on="2025-04-01")
    curated(library.sessions([NORTH, "Product images need alt text."]))
    assert library.texts(WHERE)[:2] == [later, HOSTED]
    assert library.texts(WHERE, asked_at="2025-03-15T00:00:00Z")[0] == HOSTED


@pytest.mark.parametrize(
    "later",
    [
        "Leave Cloudinary running over the weekend.",
        "Cloudinary is out of credits.",
        "We are not leaving Cloudinary.",
        "Should we be leaving Cloudinary?",
    ],
)
def test_a_mere_mention_does_not_lead_a_decision(library, later):
    curated(library.session(HOSTED, on="2025-03-01").session(later, on="2025-04-01"))
    assert library.texts(WHERE)[0] == HOSTED
