"""Which sentences count as decisions and open items, and how the pass keeps up with the drawers."""

import pytest

from stillroom_events.home import Home
from stillroom_palace.knowledge.curation.findings import statements as find
from stillroom_palace.knowledge.curation.statements import catch_up
from stillroom_palace.knowledge.language import wording
from stillroom_palace.model.entries import Content, Kind, Origin
from stillroom_palace.palace import Palace
from stillroom_palace.transfer.ingest import Ingest
from stillroom_palace.transfer.reading.base import Record


def found(text, role="user", kind="message"):
    return [(s.reading.category, text[s.start : s.end]) for s in find(text, kind, role)]


@pytest.mark.parametrize(
    "text",
    [
        "We decided to use PostgreSQL because we need transactions.",
        "We’ve settled on Caddy for the proxy",
        "Let's go with the second option.",
        "Decision: invoices are immutable once sent.",
        "**Decision:** one queue for each tenant.",
        "We'll use pnpm.",
        "Switch to Valkey.",
        "Use httpx instead of requests.",
        "From now on, squash before merging.",
        "Orders go in MongoDB.",
        "Dropping Mongo, orders now use PostgreSQL.",
        "I chose SQLite since it might run on a phone.",
        "Never push to main.",
        "Always run the linter when you finish.",
        "Don't use floats for money.",
        "We're sticking with Flask.",
        "We decided not to support Windows.",
        "We agreed on UTC timestamps, can you update the models?",
        "Use Redis for the sessions.",
        "I prefer tabs.",
        "Let's use SQLite for now",
        "As I said: we decided to use Caddy.",
        "That said, we decided to use Caddy.",
        "Needless to say, we decided to use Caddy.",
        "For audit writes we decided to use PostgreSQL.",
        "For reads: we decided to use Redis.",
        "The vendor says v1 is going away, so we decided to use v2.",
        "The vendor says: v1 is going away, so let's use v2.",
        "We decided to call .catch(...) on each promise, timer etc. that we start.",
        "were going with caddy",
        "You broke the build again, never push to main.",
        "After a long week of benchmarks on both of the staging clusters we\nchose Caddy.",
        "ok, let's do vitest",
        "The retry limit must be 7.",
        "我们决定使用 PostgreSQL，因为需要事务。",
        "订单改用 MySQL。",
        "以后都用 pnpm。",
    ],
)
def test_a_users_choice_is_a_decision(text):
    assert found(text) == [("decision", text)]


@pytest.mark.parametrize(
    "text",
    [
        "I chose a ring buffer because the log is bounded.",
        "I'll go with argon2.",
        "We'll use a partial index.",
        "I used a lock file rather than a socket.",
    ],
)
def test_an_assistants_choice_is_a_decision(text):
    assert found(text, "assistant") == [("decision", text)]


@pytest.mark.parametrize("role", ["user", "assistant"])
@pytest.mark.parametrize(
    "text",
    [
        "We still need to migrate the refunds table.",
        "TODO: rotate the staging certificate",
        "The next step is the backfill.",
        "Pagination is not yet implemented.",
        "The release is blocked on the legal review.",
        "I haven't tested the rollback yet.",
        "We haven't decided on a queue.",
        "Fixed the parser, but the exporter is still failing.",
        "还需要补充集成测试。",
    ],
)
def test_unfinished_work_is_open(text, role):
    assert found(text, role) == [("open", text)]


@pytest.mark.parametrize(
    ("role", "text"),
    [
        ("user", "Should we switch to Valkey?"),
        ("user", "should we use redis instead of memcached"),
        ("user", "If we decided to use Kafka, the cost would double."),
        ("user", "Maybe we'll use Kafka."),
        ("user", "Never mind."),
        ("user", "Always returns 500 on staging"),
        ("user", "Never works on Safari."),
        ("user", "Always fails on the second run."),
        ("user", "never loads for me"),
        ("user", "Never got the email."),
        ("user", "always happens after a restart"),
        ("user", "Tried twice, never actually finishes."),
        ("user", "Never received the webhook"),
        ("user", "always getting a timeout"),
        ("user", "always get a 502 from the proxy"),
        ("user", "Always the same error."),
        ("user", "This should never happen."),
        ("user", "you're using npm instead of pnpm again, stop it"),
        ("user", "Don't do any of this:\n- switch orders to MongoDB"),
        ("user", "Option A: switch orders to MongoDB."),
        ("user", "The mastodon switchboard is undecidedly slow."),
        ("user", 'Change the label to "we decided to use cookies".'),
        ("user", "要不要改用 MySQL？"),
        ("user", "Look:\n```\n# TODO: remove\nWe decided to use X.\n```"),
        ("user", "2031-04-02 10:11:12 WARN pool: blocked on lock, use a timeout instead"),
        ("user", "The vendor's email says: We decided to discontinue the v1 API. What should we do?"),
        ("user", "Acme wrote: Thanks for asking. We decided to drop v1. We'll use v2."),
        ("user", "Email from Acme:\n\nHi Sam,\n\nWe decided to discontinue the v1 API."),
        ("user", "There is a banner, that says: We decided to drop v1."),
        ("user", "Their notice says we decided to drop v1"),
        ("user", "The blog post says: never use an ORM."),
        (
            "user",
            "In src/stream.ts around lines 70 to 80 the abort listener waits for its cleanup,\n"
            "which can leak; have it call destroySession and attach a .catch(...) to log errors (or\n"
            "handle them) so that they are surfaced; keep the console log, and avoid returning a promise.",
        ),
        ("assistant", "I recommend switching to Valkey."),
        ("user", "> We decided to use Oracle."),
        ("assistant", "Let me use grep instead of find."),
        ("assistant", "I'll use the Read tool instead of cat because it numbers lines."),
        ("assistant", "Now let's switch to the tests."),
        ("assistant", "I fixed the error."),
        ("assistant", "We are no longer blocked on the review."),
        ("assistant", "Nothing is left to do."),
        ("assistant", "Remaining: none"),
    ],
)
def test_questions_suppositions_narration_and_pastes_state_nothing(role, text):
    assert found(text, role) == []


@pytest.mark.parametrize(
    "text",
    [
        "Always pass the tenant id.",
        "Never bypass the hooks.",
        "Always focus the first field.",
        "Never embed secrets.",
        "Always seed the generator.",
        "Always ping me before a deploy.",
        "Never exceed 80 columns.",
        "Always apply migrations first.",
        "Never silently swallow errors.",
        "Never ever push to main.",
        "Always tabs.",
        "Use decimals for money, never floats.",
        "yeah always run the linter",
        "You must never force-push.",
    ],
)
def test_an_order_with_always_or_never_is_a_preference(text):
    assert found(text) == [("decision", text)]
    assert wording.is_preference(text)


def test_the_reason_in_the_next_sentence_comes_along():
    text = "Hello. Let's go with Caddy. It renews certificates itself. The build is green."
    assert found(text) == [("decision", "Let's go with Caddy. It renews certificates itself.")]


@pytest.mark.parametrize("between", [" So ", "\n\n"])
def test_the_users_own_decision_after_someone_elses_words_counts(between):
    ((_, decision),) = found(f"Acme wrote: We decided to drop v1.{between}we'll use v2.")
    assert decision.endswith("we'll use v2.")


def test_a_list_takes_its_meaning_from_its_heading():
    text = "## Done\n- Wrote the parser\n\n## Next steps\n1. Wire up the exporter\n\nNotes:\n- It is fast"
    assert found(text, "assistant") == [("open", "Wire up the exporter")]


def test_only_the_users_words_are_taken_from_a_refusal():
    text = "The user doesn't want to proceed. Do not use it. Then the user said:\nuse yarn"
    assert found(text, "tool", "feedback") == [("decision", "use yarn")]


@pytest.fixture
def palace(tmp_path):
    opened = Palace(Home(str(tmp_path)))
    yield opened
    opened.close()


def file(palace, *contents, agent=None):
    records = [Record(Origin(1000.0, content.text, "s", agent), [content]) for content in contents]
    Ingest(palace, wing="shop").records(records)
    while catch_up(palace):
        pass


def recorded(palace):
    with palace.database.reading() as db:
        rows = db.execute("SELECT text, start, end FROM statements LEFT JOIN drawers ON id = drawer")
        return [text[start:end] for text, start, end in rows]


def test_tools_and_subagents_decide_nothing(palace):
    file(palace, *(Content("tool", kind, f"We decided to use {kind}.") for kind in (Kind.OUTPUT, Kind.READ)))
    file(palace, Content("assistant", Kind.MESSAGE, "We decided to use Perl."), agent="a1")
    assert recorded(palace) == []


def test_a_code_block_is_ignored_across_drawers_and_the_span_after_it_is_exact(palace):
    text = "```\n" + "We decided to use a fixture.\n" * 90 + "```\nCafé ☕ is open. We'll use Caddy."
    file(palace, Content("user", Kind.MESSAGE, text))
    assert recorded(palace) == ["We'll use Caddy."]


def test_a_decision_after_a_huge_paste_is_found():
    text = "```\n" + "We decided to use a fixture.\n" * 9000 + "```\nWe'll use Caddy."
    assert found(text) == [("decision", "We'll use Caddy.")]


def test_new_rules_read_every_drawer_again(palace, monkeypatch):
    file(palace, Content("user", Kind.MESSAGE, "We'll use Caddy."))
    with palace.database.writing() as db:
        db.execute("UPDATE statements SET start = 6")
    assert not catch_up(palace)
    assert recorded(palace) == ["use Caddy."]
    monkeypatch.setattr(wording, "VERSION", wording.VERSION + 1)
    catch_up(palace)
    assert recorded(palace) == ["We'll use Caddy."]


def test_a_statement_goes_with_its_drawer(palace):
    file(palace, Content("user", Kind.MESSAGE, "We'll use Caddy."))
    with palace.database.writing() as db:
        db.execute("DELETE FROM entries")
    assert recorded(palace) == []
