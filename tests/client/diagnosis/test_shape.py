"""Threshold, Missing room and Blueprint: each defect is planted, and its reading moves."""

import shlex
import shutil
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import numpy as np
import pytest

from stillroom_events.home import Home
from stillroom_events.operations.diagnosis import Measure
from stillroom_events.operations.graph import TunnelAdd
from stillroom_palace.diagnosis.blueprint import blueprint
from stillroom_palace.diagnosis.examination import Examination
from stillroom_palace.diagnosis.missing_room import missing_room
from stillroom_palace.diagnosis.threshold import threshold
from stillroom_palace.knowledge import derived
from stillroom_palace.knowledge.graph import entities, facts, tunnels
from stillroom_palace.model.entries import Content, Kind
from stillroom_palace.palace import Palace
from stillroom_palace.transfer.agents.claude_code_wording import user_text
from stillroom_palace.transfer.reading.tools import UNKNOWN_CALL, describe_result
from tests.palace.sessions import MORNING, Sessions, edit, run, said

PARTS = ["ledger", "basket", "courier", "voucher", "stock", "refund"]


@contextmanager
def opened(folder, start=MORNING):
    with closing(Palace(home := Home(str(folder)))) as palace:
        sessions = Sessions(palace, start)
        sessions.home = home
        yield sessions


@pytest.fixture
def empty(tmp_path):
    with opened(tmp_path / "home") as sessions:
        yield sessions


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with opened(folder := tmp_path_factory.mktemp("worked")) as sessions:
        work(sessions)
    return folder


@pytest.fixture
def worked(original, tmp_path):
    with opened(shutil.copytree(original, tmp_path / "worked"), MORNING + 3600) as sessions:
        yield sessions


def work(sessions):
    for part in PARTS:
        sessions.file(
            said("user", f"Please repair the rounding in the {part} module."),
            *(edit(f"{folder}/{part}.py") for folder in ("src", "tests", "docs", "web")),
            run("pytest"),
            said("assistant", f"The rounding in the {part} module is repaired."),
            session=part,
        )


def take(sessions, measure, wing=None):
    category = measure(Examination(sessions.palace, sessions.home, Measure(wing=wing), time.time()))
    return category, {reading.name: reading for reading in category.readings}


def weak(sessions, measure, wing=None):
    return {name for name, reading in take(sessions, measure, wing)[1].items() if reading.weak}


def state(sessions, *triples, origin="stated"):
    with sessions.palace.database.writing() as db:
        for triple in triples:
            facts.add(db, *triple, origin=origin, wing="shop")


def advised(category):
    return shlex.split(category.next_step.split("`")[1])[2:]


@pytest.mark.parametrize("measure", [threshold, missing_room, blueprint])
def test_an_empty_palace_gets_no_score_and_ordinary_work_is_good(empty, request, measure):
    category, readings = take(empty, measure)
    assert category.status == "not measurable" and category.reason
    assert {reading.value for reading in readings.values()} == {None}
    assert take(request.getfixturevalue("worked"), measure)[0].status == "good"


def test_respelled_entities_are_weak_until_the_advised_alias_joins_them(worked):
    state(worked, *(("api", "written_in", name) for name in ("C", "C++", "C#", "v1.10", "v11.0")))
    assert take(worked, threshold)[1]["duplicate_entities"].value == 0
    state(worked, ("api", "uses", "Node.js"), ("web", "uses", "NodeJS"))
    state(worked, ("api", "stored_in", "PostgreSQL"), ("web", "stored_in", "postgres"))
    for _ in range(2):
        assert weak(worked, threshold) == {"duplicate_entities"}
        pair = advised(take(worked, threshold)[0])
        with worked.palace.database.writing() as db:
            entities.add_alias(db, *pair)
    assert take(worked, threshold)[1]["duplicate_entities"].value == 0


def test_results_that_lost_their_calls_lack_a_field_and_a_users_own_command_does_not(worked):
    worked.file([user_text("<bash-input>make check</bash-input>")])
    assert take(worked, threshold)[1]["missing_fields"].value == 0
    worked.file([describe_result(f"lost{n}", UNKNOWN_CALL, f"{n} passed", failed=False) for n in range(3)])
    assert weak(worked, threshold) == {"missing_fields"}
    assert "without the name of their tool: 3" in take(worked, threshold)[0].examples[0]


def test_one_predicate_for_everything_is_weak_in_its_own_wing(worked):
    state(worked, *((f"thing {n}", "relates", f"other {n}") for n in range(200)))
    worked.file(said("user", "Hello there."), wing="blog")
    assert weak(worked, threshold) == {"commonest_predicate"}
    assert weak(worked, threshold, "blog") == set()


def test_a_palace_of_talk_is_not_blamed_for_holding_only_decisions(empty):
    state(empty, *(("project:shop", "decided", f"decision:{n}") for n in range(30)), origin="choices")
    assert "no session edited or ran" in take(empty, threshold)[1]["commonest_predicate"].reason


def test_notes_that_echo_every_prompt_crowd_out_the_dialogue(worked):
    texts = [f"Please repair the rounding in the {part} module" for part in PARTS]
    words = [f"{a}{b}{c}" for a in "bcdfg" for b in "aeiou" for c in ("x", "zz", "lt", "mp", "nk", "sh")]
    summaries = [
        Content("note", Kind.NOTE, f"{texts[n % 6]}, {' '.join(words[n : n + 40 : 8])}.", "notes")
        for n in range(90)
    ]
    before = take(worked, threshold)[1]["commonest_kind"]
    worked.file(summaries, session=None)
    after = take(worked, threshold)[1]["commonest_kind"]
    assert not before.weak and after.weak


def test_an_island_is_weak_until_it_is_linked_as_advised_and_then_hangs_by_a_bridge(worked):
    worked.file(edit("a.md"), edit("b.md"), session="elsewhere", wing="blog")
    before = take(worked, missing_room)[1]
    assert (before["isolated"].value, before["bridges"].value) == (0, 0)
    state(worked, *(("billing", "calls", f"provider {n}") for n in range(12)))
    assert weak(worked, missing_room) == {"isolated"}
    state(worked, advised(take(worked, missing_room)[0])[:3])
    after = take(worked, missing_room)[1]
    assert (after["isolated"].value, after["bridges"].value) == (0, 1)


def test_sessions_that_the_graph_lost_are_orphans_until_a_rebuild(worked):
    with worked.palace.database.writing() as db:
        db.execute("DELETE FROM facts WHERE subject IN ('session:ledger', 'session:stock')")
    assert weak(worked, missing_room) == {"orphans"}
    derived.start_again(worked.palace)
    worked.settle()
    assert take(worked, missing_room)[1]["orphans"].value == 0


def test_one_topic_in_two_wings_is_weak_until_a_tunnel_joins_them(empty):
    def cluster(wing, topic):
        empty.file(said("user", f"Topic {topic} in {wing}."), wing=wing)
        with empty.palace.database.writing() as db:
            (drawer,) = db.execute("SELECT max(id) FROM drawers").fetchone()
            vector = np.eye(8, dtype=np.float32)[topic].tobytes()
            db.execute("INSERT INTO vectors VALUES (?, ?, ?, '', '')", (drawer, drawer, vector))
            db.execute("UPDATE embeddings SET vector = drawer WHERE drawer = ?", (drawer,))
            db.execute("INSERT INTO clustered VALUES (?, ?)", (drawer, f"cluster:{drawer}"))

    for topic in range(6):
        cluster("shop" if topic % 2 else "blog", topic)
    assert take(empty, missing_room)[1]["unlinked_clusters"].value == 0
    cluster("shop", 0)
    assert weak(empty, missing_room) == {"unlinked_clusters"}
    room, to_wing, _, wing, _, to_room = advised(take(empty, missing_room)[0])
    with empty.palace.database.writing() as db:
        tunnels.add(db, TunnelAdd(room=room, to_wing=to_wing, to_room=to_room), wing)
    assert take(empty, missing_room)[1]["unlinked_clusters"].value == 0


@pytest.mark.parametrize(
    "triple",
    [("session:a", "touched", "file:a"), ("session:a", "edited", "package:a"), ("a", "edited", "file:a")],
)
def test_a_derived_fact_outside_the_vocabulary_is_weak(worked, triple):
    state(worked, triple, origin="activity")
    assert weak(worked, blueprint) == {"derived_conform"}


@pytest.mark.parametrize(
    ("triple", "fault"),
    [
        (("service:auth", "uses", "redis"), "service is none of the types"),
        (("api", "is_using", "redis"), "spelled uses"),
        (("api", "depend_on", "redis"), "spelled depends_on"),
        (("session:a", "edited", "person:Ana"), "from session to file"),
    ],
)
def test_stated_facts_may_use_any_predicate_but_not_drift(empty, triple, fault):
    state(empty, *((part, "uses", "https://example.com:8080") for part in PARTS))
    state(empty, ("api", "depends_on", "redis"), ("project:shop", "depends_on", "redis"))
    state(empty, ("api", "is_a", "std::service"), ("api", "owned_by", "person:Ana"))
    assert take(empty, blueprint)[1]["stated_conform"].value == 1
    state(empty, triple, (f"{triple[0]}2", *triple[1:]))
    assert weak(empty, blueprint) == {"stated_conform"}
    assert fault in take(empty, blueprint)[0].examples[0]


def test_the_graph_library_is_not_loaded_until_it_is_needed():
    check = "import sys, stillroom_palace.diagnosis.scorecard; sys.exit('networkx' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
