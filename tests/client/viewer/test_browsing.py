"""The reads behind the viewer, on a palace opened as a library."""

import json
import os
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stillroom.render import render
from stillroom_events import log
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home
from stillroom_events.log import feed
from stillroom_events.operations.browsing import DRAWERS, Drawers, Feed, KgMap
from stillroom_palace.knowledge.graph import entities, facts, overview
from stillroom_palace.palace import Palace
from stillroom_palace.recall import browsing
from stillroom_palace.upkeep import standing
from tests.palace.sessions import MORNING, Sessions, edit, run, said


@pytest.fixture
def sessions(tmp_path):
    palace = Palace(Home(str(tmp_path / "home")))
    yield Sessions(palace)
    palace.close()


def texts(sessions, **asked):
    return [drawer.text for drawer in browsing.page(sessions.palace, Drawers(**asked)).drawers]


def laid_out(sessions, **asked):
    with sessions.palace.database.reading() as db:
        return overview.lay_out(db, KgMap(**asked))


def test_drawers_are_counted_by_room_and_by_day(sessions):
    assert sessions.palace.catalog.room_sizes() == browsing.days(sessions.palace, None) == {}
    sessions.file(said("user", "one"), said("user", "two"), run("ls"))
    sessions.file(said("user", "three"), wing="depot", session="s2")
    rooms = sessions.palace.catalog.room_sizes()
    assert rooms == {"depot": {"conversation": 1}, "shop": {"bash": 2, "conversation": 2}}
    day = datetime.fromtimestamp(MORNING).date().isoformat()
    assert (browsing.days(sessions.palace, None), browsing.days(sessions.palace, "depot")) == (
        {day: 5},
        {day: 1},
    )


def test_pages_run_newest_first_and_a_conversation_runs_in_its_own_order(sessions):
    sessions.file(*(said("user", f"turn {n}") for n in range(7)), backwards=True)
    sessions.file(said("assistant", "a subagent's"), agent="helper")
    sessions.file(said("user", "elsewhere"), wing="depot", session="s2")
    assert texts(sessions, limit=2) == ["elsewhere", "a subagent's"]
    assert texts(sessions, session="s1", offset=2, limit=2) == ["turn 5", "turn 4"]
    assert texts(sessions, wing="nowhere") == texts(sessions, offset=99) == []

    [middle] = browsing.page(sessions.palace, Drawers(wing="shop", offset=4, limit=1)).drawers
    assert texts(sessions, around=middle.drawer_id, limit=3) == ["turn 2", "turn 3", "turn 4"]
    assert texts(sessions, around=middle.drawer_id, offset=5) == ["turn 5", "turn 6"]
    assert texts(sessions, drawer_ids=[middle.drawer_id.upper(), "gone"]) == ["turn 3"]
    with pytest.raises(StillroomError, match="no other filter"):
        DRAWERS.parse({"around": middle.drawer_id, "wing": "shop"})

    assert texts(sessions, pinned=True) == []
    standing.pin(sessions.palace, middle.drawer_id, pinned=True)
    standing.rate(sessions.palace, middle.drawer_id, "not-useful", MORNING)
    printed = render("drawers", browsing.page(sessions.palace, Drawers(pinned=True)).model_dump())
    assert printed.startswith("(pinned) (not-useful) ") and printed.endswith("turn 3\n\n1 to 1 of 1 drawer.")


def test_the_map_joins_spellings_and_aliases_and_keeps_ended_facts(sessions):
    with sessions.palace.database.writing() as db:
        facts.add(db, "Auth Service", "uses", "Mongo", origin="stated", valid_from=100, valid_to=200)
        facts.add(db, "auth-service", "uses", "pg", origin="stated", valid_from=200)
        facts.add(db, "Postgres", "runs_on", "metal", origin="stated", valid_from=300)
        facts.add(db, "metal", "is_in", "basement", origin="stated", valid_from=400)
        entities.add_alias(db, "pg", "Postgres")
    near = laid_out(sessions, entity="AUTH_SERVICE")
    assert {(fact.subject_id, fact.object_id, bool(fact.valid_to)) for fact in near.facts} == {
        ("auth_service", "mongo", True),
        ("auth_service", "postgres", False),
        ("postgres", "metal", False),
    }
    assert [node.id for node in near.nodes if node.central] == ["auth_service"] and len(near.nodes) == 4

    then = laid_out(sessions, as_of=datetime.fromtimestamp(250, UTC), limit=1)
    assert [fact.object for fact in then.facts] == ["pg"] and then.truncated
    assert datetime.fromisoformat(then.earliest).timestamp() == 100
    assert laid_out(sessions, entity="unheard of").facts == []


def test_a_cut_map_still_ties_a_session_to_its_project(sessions):
    sessions.file(*(edit(f"src/module{n}.py") for n in range(5)))
    assert [fact.predicate for fact in laid_out(sessions, limit=2).facts] == ["worked_on", "edited"]


@pytest.fixture(scope="module")
def logged(tmp_path_factory):
    """Logs of several blocks each, with damage and a half-written last line, and their events newest first."""
    home, events = Home(str(tmp_path_factory.mktemp("logs"))), []
    for n in range(900):
        event = log.record(
            "capture", "abc"[n % 7 % 3], f"s{n // 100 % 4}", n % 5 > 0, None, {"pad": "é" * (n % 400)}
        )
        events.append(event | {"ts": datetime.fromtimestamp(MORNING + n, UTC).isoformat()})
    home.folder("events")
    for session in {event["sid"] for event in events}:
        own = [event for event in events if event["sid"] == session]
        lines = [*map(json.dumps, own[:50]), "not JSON", *map(json.dumps, own[50:]), '{"v": 1, "ts']
        with open(log.session_log(home, session), "w") as file:
            file.write("\n".join(lines))
        os.utime(file.name, (0, datetime.fromisoformat(own[-1]["ts"]).timestamp()))
    return home, events[::-1]


moments = st.none() | st.integers(-5, 905).map(lambda n: datetime.fromtimestamp(MORNING + n, UTC))


@settings(max_examples=60)
@given(
    st.builds(
        Feed,
        session=st.sampled_from([None, None, "s1", "unknown"]),
        event=st.lists(st.sampled_from(["a", "b", "("]), max_size=2),
        failed=st.booleans(),
        since=moments,
        before=moments,
        limit=st.integers(1, 400),
    )
)
def test_the_feed_gives_what_reading_every_log_would(logged, asked):
    home, events = logged
    wanted = [
        event
        for event in events
        if asked.session in (None, event["sid"])
        and (not asked.event or event["event"] in asked.event)
        and not (asked.failed and event["ok"])
        and (not asked.since or event["ts"] >= asked.since.isoformat())
        and (not asked.before or event["ts"] < asked.before.isoformat())
    ]
    page = feed.latest(home, asked)
    assert (page.events, page.more) == (wanted[: asked.limit], len(wanted) > asked.limit)
