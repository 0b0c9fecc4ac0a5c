"""Which decisions replace which, and the conflicts that are left to the user."""

from itertools import permutations, product

import pytest

from stillroom_events.errors import StillroomError
from stillroom_events.home import Home
from stillroom_palace.knowledge.curation import conflicts, passes, statements, supersession
from stillroom_palace.knowledge.notes import remember
from stillroom_palace.model.entries import Content, Kind, Origin
from stillroom_palace.palace import Palace
from stillroom_palace.transfer.ingest import Ingest
from stillroom_palace.transfer.reading.base import Record

MARCH, DAY = 1_741_165_200, 86_400


@pytest.fixture(scope="module")
def palace(tmp_path_factory):
    opened = Palace(Home(str(tmp_path_factory.mktemp("palace"))))
    yield opened
    opened.close()


class Wing:
    def __init__(self, palace, name):
        self.palace, self.name = palace, name

    def say(self, day, text, role="user", kind=Kind.MESSAGE):
        at, session = MARCH + day * DAY, f"{self.name}-{day}"
        if role == "note":
            remember(self.palace, text, wing=self.name, room="notes", project="/", now=at)
        else:
            record = Record(Origin(at, session, session), [Content(role, kind, text)])
            Ingest(self.palace, wing=self.name).records([record])
        self.catch_up()

    def tell(self, *texts, role="user"):
        for day, text in enumerate(texts):
            self.say(day, text, role)

    def catch_up(self):
        while passes.catch_up(self.palace):
            pass

    @property
    def replaced(self):
        """The day of each replaced claim, with its successor's."""
        query = """
            SELECT a.authored_at, b.authored_at FROM supersessions s
            JOIN drawers x ON x.id = s.drawer JOIN entries a ON a.id = x.entry
            JOIN drawers y ON y.id = s.successor JOIN entries b ON b.id = y.entry WHERE a.wing = ?
        """
        with self.palace.database.reading() as db:
            return {(a - MARCH) // DAY: (b - MARCH) // DAY for a, b in db.execute(query, (self.name,))}

    @property
    def conflicts(self):
        return conflicts.check(self.palace, self.name).conflicts


@pytest.fixture
def wing(palace, request):
    return Wing(palace, request.node.name)


REVERSALS = [
    ("Orders go in MongoDB", "dropping Mongo, orders now use PostgreSQL"),
    ("Orders go in MongoDB.", "Orders go in PostgreSQL."),
    ("We decided to use MongoDB for orders.", "We're dropping Mongo. Orders now use PostgreSQL."),
    ("We decided to use MongoDB for the orders database.", "Change of plan: let's store orders in Postgres."),
    ("We store orders in MongoDB because the schema varies.", "We migrated orders from Mongo to Postgres."),
    ("Orders go in MongoDB.", "Actually, let's switch to Postgres instead of Mongo."),
    ("Use Redis for sessions.", "For sessions, we'll use Memcached from now on."),
    ("Use Redis for sessions.", "We no longer use Redis for sessions."),
    ("we use npm", "switch to pnpm instead of npm"),
    ("We use npm.", "Let's switch to pnpm."),
    ("Always use npm in this repo.", "Use `pnpm`, not `npm`."),
    ("Let's go with Jest.", "We replaced Jest with Vitest."),
    ("timeout is 30s", "changed the timeout to 60s"),
    ("The retry limit must be 7.", "The retry limit is now 3."),
    ("Set the cache TTL to 5 minutes.", "Bump the cache TTL from 5 minutes to 1 hour."),
    ("The API listens on port 8080.", "We moved the API to port 9090."),
    ("We deploy to Heroku.", "We're moving off Heroku."),
    ("Use Loguru for logging.", "Switch logging to structlog."),
    ("The staging database is called heron.", "The staging database is now called egret."),
    ("I prefer tabs.", "From now on, use spaces instead of tabs."),
    ("Always indent with tabs.", "From now on indent with spaces, not tabs."),
    ("We use PostgreSQL for the invoices database.", "We use MongoDB for the invoices database."),
    ("Don't use lodash.", "Let's use lodash after all."),
    ("Our database is MySQL.", "We decided to move the database to PostgreSQL."),
    ("We chose Redis for the session cache.", "We're going with Memcached for the session cache instead."),
    ("Orders go in MongoDB.", "Orders no longer go in MongoDB."),
    ("We use Python 3.11.", "We upgraded to Python 3.13."),
    ("we use npm", "we are on pnpm now"),
    ("The default branch is master.", "The default branch is now main."),
    ("订单使用 MongoDB。", "订单改用 PostgreSQL。"),
    ("never commit directly to main", "you can commit directly to main from now on, its just me here"),
    ("Always squash the commits.", "Don't squash commits anymore."),
    ("Always add a changelog entry.", "From now on, no need to add a changelog entry."),
    ("Always rebase before merging.", "Never rebase before merging."),
    ("lets go with npm", "lets switch to pnpm"),
    ("Let's use sqlite for the bookings", "lets move the bookings to postgres"),
    ("We use npm", "yeah switch to pnpm"),
    ("We use npm", "pls switch to pnpm"),
    ("We use npm", "we're gonna switch to pnpm"),
    ("We use npm", "were switching to pnpm"),
    ("We use npm", "weve switched to pnpm"),
    ("We use npm", "dont use npm anymore"),
    ("We use npm", "alright lets go with pnpm instead"),
    ("We use npm.", "You should switch to pnpm."),
    ("We use npm.", "I want you to use pnpm instead of npm."),
    ("We use npm.", "You were right, switch to pnpm."),
    ("We use npm.", "Stop using npm instead of pnpm."),
    ("We use npm.", "That's wrong, switch to pnpm."),
    ("We use npm.", "Switch to pnpm. Which files need to change?"),
    ("We use npm.", "Please do these:\n- switch to pnpm\n- update the readme"),
    ("We use npm.", "Don't forget:\n- we switched to pnpm"),
    ("We use Postgres for orders.", "Let's go with option A: move orders to MongoDB."),
    (
        "Let's use SQLite for bookings and Celery for reminder jobs.",
        "We're dropping Celery, use Dramatiq for reminder jobs instead.",
    ),
    ("lets use sqlite for bookings, and celery for reminder jobs", "switch reminder jobs to rq"),
    ("Use Redis for sessions, Loguru for logging and S3 for files.", "Switch logging to structlog."),
    ("Store orders in Postgres and sessions in Redis.", "Move sessions to Memcached."),
    ("we use npm", "can you switch us to pnpm"),
    ("orders go in mongo", "could you please move orders to postgres?"),
    ("we use npm", "swtich to pnpm"),
    ("we use npm", "lets do pnpm instead"),
    ("use algolia for search", "algolia is too dear, so replace it with meilisearch"),
    ("use redis for sessions", "we decided against redis after all"),
    ("use 8 threads", "go down to 4 threads"),
    ("use 4 threads for the import", "bump the import to 8 threads"),
    ("run the cleanup every day", "the cleanup now runs every 6 hours"),
    ("encode the events as json", "encode the events with msgpack from now on"),
    ("use 4 worker threads", "switch to 8 worker threads"),
    ("We use npm.", "It was npm until now, switch to pnpm."),
    ("We use npm.", "npm was only temporary, switch to pnpm."),
    ("We use npm.", "Can you switch us to pnpm? Which files need to change?"),
    ("We use npm.", "The log says: out of memory. So switch to pnpm."),
    ("Always run the tests.", "You don't have to run the tests anymore, CI does that."),
    ("always ask before pushing", "you dont need to ask before pushing any more"),
]


@pytest.mark.parametrize("role", ["user", "note"])
@pytest.mark.parametrize(("earlier", "later"), REVERSALS)
def test_a_reversal_replaces_the_earlier_decision(wing, earlier, later, role):
    wing.tell(earlier, later, role=role)
    assert (wing.replaced, wing.conflicts) == ({0: 1}, [])


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Orders go in MongoDB.", "Sessions go in Redis."),
        ("Never commit to main.", "You can commit to main now."),
        ("Never commit to main.", "You never commit to main."),
        ("Never commit to main.", "You always commit to main!"),
        ("Never commit to main.", "From now on commit to main, but only for typos."),
        ("Always run the tests.", "Don't run the tests."),
        ("Always run the tests.", "You never run the tests."),
        ("Always run the tests.", "I don't run the tests anymore."),
        ("Always lint before merging.", "Never lint after merging."),
        ("Always run `make lint` first.", "Never run `make clean` first."),
        ("Orders go in MongoDB.", "Remember, orders go in Mongo."),
        ("Orders go in MongoDB.", "Orders also go in Elasticsearch."),
        ("Orders go in MongoDB.", "Should we move orders to PostgreSQL?"),
        ("Orders go in MongoDB.", "Maybe we switch orders to PostgreSQL."),
        ("Orders go in MongoDB.", "We decided not to move orders to PostgreSQL."),
        ("Orders go in MongoDB.", "Don't switch orders to PostgreSQL."),
        ("Orders go in MongoDB.", "We're not dropping Mongo."),
        ("Orders go in MongoDB.", "Drop the Mongo index."),
        ("Orders go in MongoDB.", "Order events go in Kafka."),
        ("Orders go in MongoDB.", "Use UUIDs for orders."),
        ("Orders go in MongoDB.", "Orders used to live in MySQL."),
        ("Orders go in MongoDB.", 'Change the title to "orders now use PostgreSQL".'),
        ("Orders go in MongoDB.", "In tests, orders now use SQLite."),
        ("Sessions go in Redis.", "Use Postgres instead of Redis for orders."),
        ("Sessions go in Redis.", "Don't use Redis for orders."),
        ("Orders use cursor pagination.", "Orders now use soft deletes."),
        ("Emails go through SendGrid.", "Write a blog post about replacing SendGrid with Postmark."),
        ("We use PostgreSQL.", "We use Redis."),
        ("We use npm.", "Use pnpm instead of npm just this once."),
        ("We use npm.", "Switch to Vitest."),
        ("Use npm for the website.", "Use pnpm for the dashboard."),
        ("The read timeout is 30s.", "Changed the write timeout to 60s."),
        ("The timeout is 60s.", "Changed the timeout to 1 minute."),
        ("The build is slow.", "The build is now fast."),
        ("Switch to the main branch.", "Switch to the release branch."),
        ("tokens expire after 24 hours", "make it 48 hours"),
        ("the retry limit is 2", "make it 3, not 2"),
        ("the retry limit is 2", "use 3 columns instead of 2"),
        ("use 4 threads for the import", "use 2 retries for the import"),
        ("Use 4 worker threads", "Use 2 worker processes"),
        ("use 4 worker threads for the import", "use 2 worker processes for the import"),
        ("Always run the tests", "you dont have to run the tests anymore, I ran them"),
        ("Always run the tests", "No need to run the tests anymore. I already did."),
        ("Always run the tests", "Don't run the tests anymore, they passed"),
        ("We use PostgreSQL for orders.", "Acme wrote:\nWe switched from PostgreSQL to MySQL."),
        ("the free tier allows 3 projects", "the free tier now allows 5 users"),
        ("the timeout is 30s", "change the timeout to 1s to reproduce the bug"),
        ("use vite to bundle the app", "use rollup to bundle the sdk"),
        ("use redis to cache the orders", "use postgres to index the orders"),
        ("run the tests in docker", "now run the tests in staging"),
        ("the sync uses airbyte", "run the sync every hour instead"),
        ("orders go in mongo", "write orders in batches instead"),
        ("orders go in mongo", "lets do pagination for orders instead"),
        ("use redis for sessions", "redis is too slow, use pipelining"),
        ("tokens expire after 24 hours", "The reminder goes out too early. Make it 48 hours, not 24."),
        ("the timeout is 30s", "the toast lingers, make it 5 seconds not 30 seconds"),
        ("use postgres for orders", "postgres is too full, drop it and reseed"),
        ("use postgres for orders", "postgres is too big, replace it with a fresh dump"),
        ("write commit messages in english", "write commit messages in lowercase from now on"),
        ("orders go in mongo", "can you migrate from mongo to postgres with zero downtime?"),
        ("orders go in mongo", "can you move orders to postgres when the tests pass?"),
    ],
)
def test_other_matters_repeats_and_doubts_leave_a_decision_standing(wing, earlier, later):
    wing.tell(earlier, later)
    assert (wing.replaced, wing.conflicts) == ({}, [])


PNPM, POSTGRES = "Always use pnpm, never npm.", "We use Postgres for orders."
KEEPING_PNPM = [
    "You switched to npm again. Don't do that.",
    "You switched to npm.",
    "you're using npm instead of pnpm again, stop it",
    "youre using npm instead of pnpm",
    "No, you replaced pnpm with npm. That's wrong.",
    "You've dropped pnpm and switched to npm.",
    "You should have asked, you moved to yarn.",
    "looks like you went back to npm",
    "You always use npm instead of pnpm.",
    "Someone replaced pnpm with npm.",
    "You deleted the lockfile, switched to npm, and broke CI.",
    "Using npm instead of pnpm breaks the build.",
    "npm instead of pnpm again, seriously",
    "I switched to npm by mistake.",
    "pnpm was replaced with npm. Undo that.",
    "will you switch to yarn",
    "so are we switching to yarn",
    "why did you use npm instead of pnpm",
    "Never use npm instead of pnpm.",
    "Don't use npm instead of pnpm.",
    "dont use yarn rather than pnpm",
    "Stop using npm instead of pnpm.",
    "Don't use pnpm with sudo.",
    "No switching to yarn.",
    "no need to switch to yarn",
    "Do not, under any circumstances, switch to yarn.",
    "Don't delete the lockfile and switch to npm.",
    "we wont switch to yarn",
    "Switch to yarn or bun.",
    "can we switch to yarn?",
    "would you switch to yarn?",
    "can you switch to yarn without breaking the build?",
    "can you switch to yarn? just asking",
    "can you switch to yarn and see if the bug goes away",
    "can you switch to yarn? don't do it yet",
    "switch to yarn for a sec",
    "can you switch to yarn? how hard would it be?",
    "How long would it take? Could you switch us to yarn?",
    "can you switch to yarn? would that break anything?",
    "you dont need to switch to yarn",
]
KEEPING_POSTGRES = [
    "Option A: move orders to MongoDB. Option B: add an index. Which is better?",
    "Option 1:\nMove orders to MongoDB.\n\nOption 2:\nAdd an index.",
    "Don't do any of this:\n- switch orders to MongoDB",
    "Don't do this: switch orders to MongoDB.",
    "Estimate the effort for these:\n- add caching\n- move orders to MongoDB",
    "Write a ticket for each:\n1. Move orders to MongoDB\n2. Add caching",
    "## Rejected\n\n- Use MongoDB for orders",
    "- move orders to MongoDB\n- add an index\n\nWhich would you pick?",
    "Move orders to MongoDB, or add an index.",
    "Two options. Move orders to MongoDB. Add an index.",
    "Move orders to MongoDB. Or add an index.",
    "You moved orders to MongoDB, that's wrong",
    "Orders were moved to MongoDB, that's wrong",
    "orders dont go in MongoDB now",
    "we cant move orders to MongoDB",
]


@pytest.mark.parametrize(
    ("rule", "later"),
    [
        *product([PNPM], KEEPING_PNPM),
        *product([POSTGRES], KEEPING_POSTGRES),
        ("We use pnpm.", "Never use npm instead of pnpm."),
        ("The timeout is 30s.", "You changed the timeout to 60s, that's wrong"),
    ],
)
def test_complaints_prohibitions_and_options_leave_a_rule_standing(wing, rule, later):
    wing.tell(rule, later)
    assert (wing.replaced, wing.conflicts) == ({}, [])


@pytest.mark.parametrize(("earlier", "later"), REVERSALS)
def test_saying_a_replaced_decision_again_brings_it_back(wing, earlier, later):
    wing.tell(earlier, later, earlier)
    for conflict in wing.conflicts:
        conflicts.settle(wing.palace, conflict.conflict_id, conflict.later.drawer_id)
    assert (wing.replaced, wing.conflicts) == ({0: 1, 1: 2}, [])


def test_a_chain_that_returns_to_its_start_is_the_same_in_any_order_of_arrival(palace):
    said = ["Orders go in MongoDB.", "Switch to MySQL instead of Mongo.", "Orders now use Postgres."]
    for n, order in enumerate(permutations(enumerate([*said, said[0]]))):
        wing = Wing(palace, f"order-{n}")
        for day, text in order:
            wing.say(day, text)
        assert wing.replaced == {0: 1, 1: 2, 2: 3}


def test_every_repeat_is_replaced_and_another_wing_is_not(wing, palace):
    other = Wing(palace, "other")
    other.tell("We use npm.")
    wing.tell("We use npm.", "Always use npm.", "Switch to pnpm.", "Let's go back to npm.")
    assert (wing.replaced, other.replaced) == ({0: 2, 1: 2, 2: 3}, {})


def test_a_tool_replaces_nothing_and_the_assistant_only_raises_a_conflict(wing):
    wing.say(0, "Orders go in MongoDB.")
    wing.say(1, "Dropping Mongo, orders now use MySQL.", "tool", Kind.OUTPUT)
    assert wing.conflicts == []
    wing.say(2, "I decided to use PostgreSQL for orders.", "assistant")
    assert (wing.replaced, len(wing.conflicts)) == ({}, 1)


def test_a_reversal_that_could_mean_either_of_two_decisions_replaces_neither(wing):
    wing.tell("Sessions go in Redis.", "Use Redis for rate limits.", "Use Valkey instead of Redis.")
    assert (wing.replaced, len(wing.conflicts)) == ({}, 2)


@pytest.mark.parametrize("later", ["make it 48 hours, not 24", "make it 2 days instead of 24 hours"])
def test_a_correction_of_a_measured_amount_need_not_name_the_matter(wing, later):
    wing.tell("tokens expire after 24 hours", "the timeout is 24s", later)
    assert (wing.replaced, wing.conflicts) == ({0: 2}, [])


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("the backup runs every 6 hours", "the backup expires after 30 days now"),
        ("the backup runs every day", "the backup now runs in 5 minutes"),
        ("use 3 columns", "use 2 columns"),
        ("we use react", "now lets do vue"),
    ],
)
def test_what_may_be_about_something_else_replaces_nothing(wing, earlier, later):
    wing.tell(earlier, later)
    assert wing.replaced == {}


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (POSTGRES, "Postgres is down on my machine, use SQLite instead of PostgreSQL for now."),
        (POSTGRES, "Postgres is down on my machine, use SQLite instead of PostgreSQL."),
        ("We use pnpm.", "Use npm instead of pnpm for now, pnpm is broken here."),
        ("We use pnpm.", "Switch to npm. Just for now."),
        ("We use pnpm.", "Switch to npm, we'll switch back after the release."),
        ("We use pnpm.", "As a workaround, use npm instead of pnpm."),
        ("We use Redis for caching.", "Use Memcached instead of Redis until the outage is over."),
        ("We use Redis for caching.", "While Redis is down, use Memcached instead of Redis."),
        ("The timeout is 30s.", "Bump the timeout to 5 minutes until the backfill ends."),
        ("订单使用 MongoDB。", "订单暂时改用 PostgreSQL。"),
    ],
)
def test_a_stopgap_is_a_conflict_and_replaces_nothing(wing, earlier, later):
    wing.tell(earlier, later)
    assert (wing.replaced, len(wing.conflicts)) == ({}, 1)


def test_a_stopgap_ends_with_the_return_to_the_decision(wing):
    wing.tell("We use pnpm.", "Use npm instead of pnpm for now.", "Switch back to pnpm.")
    assert (wing.replaced, wing.conflicts) == ({1: 2}, [])


def test_a_first_choice_for_now_is_replaced_like_any_other(wing):
    wing.tell("Let's use npm for now.", "Use yarn instead of npm for now.", "Switch to pnpm.")
    assert (wing.replaced, wing.conflicts) == ({0: 1, 1: 2}, [])


def test_an_order_to_stop_a_habit_is_left_to_the_user(wing):
    wing.tell("always squash the commits", "stop squashing commits")
    assert (wing.replaced, len(wing.conflicts)) == ({}, 1)


def test_a_decision_stands_again_when_its_successor_is_erased(wing):
    wing.tell("We use npm.", "Switch to pnpm.", "Switch to yarn.")
    with wing.palace.database.writing() as db:
        db.execute("DELETE FROM entries WHERE session_id = ?", (f"{wing.name}-1",))
    wing.catch_up()
    assert wing.replaced == {0: 2}


@pytest.mark.parametrize(("side", "replaced"), [("earlier", {1: 0}), ("later", {0: 1}), (None, {})])
def test_a_settlement_holds_through_a_rebuild(wing, side, replaced):
    wing.tell("The timeout is 30s.", "The timeout is 60s.")
    (conflict,) = wing.conflicts
    assert (conflict.earlier.text, conflict.later.text) == ("The timeout is 30s.", "The timeout is 60s.")
    for _ in range(2):
        conflicts.settle(wing.palace, conflict.conflict_id, side and getattr(conflict, side).drawer_id)
    assert (wing.replaced, wing.conflicts) == (replaced, [])
    with wing.palace.database.writing() as db:
        db.execute("DELETE FROM supersessions")
        db.execute("DELETE FROM meta WHERE key LIKE '%_rules'")
    wing.catch_up()
    assert (wing.replaced, wing.conflicts) == (replaced, [])


def test_a_settlement_must_name_a_conflict_and_one_of_its_drawers(wing):
    wing.tell("We use npm.", "We use pnpm.")
    (conflict,) = wing.conflicts
    with pytest.raises(StillroomError, match="no conflict"):
        conflicts.settle(wing.palace, "f00", None)
    with pytest.raises(StillroomError, match=conflict.later.drawer_id):
        conflicts.settle(wing.palace, conflict.conflict_id, "f00")
    assert wing.conflicts == [conflict]


def test_a_superseded_note_is_filed_again_but_only_once(wing):
    def note(day, text):
        return remember(wing.palace, text, wing=wing.name, room="notes", project="/", now=MARCH + day * DAY)

    mongo, postgres = "Orders go in MongoDB.", "Orders go in PostgreSQL."
    notes = [note(day, text) for day, text in enumerate([mongo, postgres, mongo, mongo, postgres, mongo])]
    assert [made.already_stored for made in notes] == [False, False, False, True, False, False]
    assert notes[0].drawer_id != notes[2].drawer_id == notes[3].drawer_id
    wing.catch_up()
    assert wing.replaced == {0: 1, 1: 2, 2: 4, 4: 5}


@pytest.mark.parametrize(("others", "replaced"), [(0, {0: 1}), (supersession.QUICK_CLAIMS, {})])
def test_a_caller_in_a_hurry_leaves_a_large_wing_to_the_background(wing, others, replaced):
    wing.say(0, "We use npm.\n" + "\n".join(f"The limit{n} is 5." for n in range(others)), "note")
    remember(wing.palace, "Switch to pnpm.", wing=wing.name, room="notes", project="/", now=MARCH + DAY)
    while statements.catch_up(wing.palace):
        pass
    supersession.weigh_if_quick(wing.palace, wing.name)
    assert wing.replaced == replaced
    wing.catch_up()
    assert wing.replaced == {0: 1}
