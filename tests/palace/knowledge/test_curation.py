"""When a session is curated, and what is recorded of its drawers."""

import time

import pytest

from stillroom_events.home import Home
from stillroom_palace.index.onnx_model import OnnxMiniLM
from stillroom_palace.knowledge.curation import appraisal, passes, sessions, waiting
from stillroom_palace.knowledge.notes import remember
from stillroom_palace.model.entries import Content, Kind, Origin
from stillroom_palace.palace import Palace
from stillroom_palace.transfer.ingest import Ingest
from stillroom_palace.transfer.reading.base import Record
from stillroom_palace.upkeep import backfill
from tests.palace.recall.test_briefing import MORNING, assistant, tool, user


@pytest.fixture
def palace(tmp_path):
    opened = Palace(Home(str(tmp_path)))
    yield opened
    opened.close()


def catch_up(palace):
    while passes.catch_up(palace):
        pass


def file(palace, *contents, at=MORNING, session="s", wing="shop"):
    records = [Record(Origin(at + n, f"{session}{at + n}", session), [c]) for n, c in enumerate(contents)]
    Ingest(palace, wing=wing).records(records)
    catch_up(palace)


def rows(palace, query="SELECT category, importance FROM appraisals ORDER BY drawer"):
    with palace.database.reading() as db:
        return [tuple(row) for row in db.execute(query)]


def test_drawers_are_appraised_by_the_rubric(palace):
    expected = [
        (user("Let's go with Caddy."), "decision", 0.9),
        (user("We decided on one database for each tenant."), "decision", 1.0),
        (assistant("I chose a ring buffer."), "decision", 0.75),
        (assistant("The system consists of a gateway and two workers."), "architecture", 0.7),
        (user("The nightly export is failing."), "blocker", 0.75),
        (assistant("I fixed the error."), "resolved_blocker", 0.55),
        (assistant("Fixed the crash, which was caused by a stale lock."), "resolved_blocker", 0.65),
        (assistant("Upgraded pydantic to 2.9, which is a breaking change."), "dependency", 0.6),
        (assistant("By convention, each route has one module."), "pattern", 0.5),
        (assistant("It turns out that cron silently drops the last line."), "lesson_learned", 0.55),
        (assistant("The import is not fixed."), None, 0.4),
        (assistant("Nothing is broken."), None, 0.4),
        (assistant("The prefixed names are undecidedly long."), None, 0.4),
        (user("Use pnpm."), "decision", 0.75),
        (user("We should support scanned uploads as well."), None, 0.4),
        (user("It is on Heroku, but I don't want the page to flicker."), None, 0.4),
        (user("We should use a queue."), "decision", 0.75),
        (user("Keep the answer under a page."), None, 0.4),
        (user("Don't stop to ask me tonight."), None, 0.4),
        (Content("tool", Kind.OUTPUT, "We decided to use Oracle. Always push to main."), None, 0.4),
        (tool("Bash", command="uv add httpx")[0], "dependency", 0.5),
    ]
    file(palace, *(content for content, *_ in expected))
    assert rows(palace) == [tuple(verdict) for _, *verdict in expected]


def test_a_drawer_is_tagged_by_category_tool_topic_and_file(palace):
    file(palace, user("Let's go with Postgres."), tool("Edit", file_path="/shop/src/Cart.py")[0])
    assert rows(palace, "SELECT drawer, tag FROM tags ORDER BY 1, 2") == [
        (1, "database"),
        (1, "decision"),
        (1, "postgresql"),
        (2, "cart.py"),
    ]


def test_a_live_session_waits_for_its_end_and_again_when_it_grows(palace):
    now = time.time()
    file(palace, user("One."), at=now - 60)
    remember(palace, "A note.", wing="shop", room="notes", project="/", now=now)
    catch_up(palace)
    assert rows(palace, "SELECT drawer FROM appraisals") == [(2,)]
    sessions.end(palace, "s", now - 30)
    catch_up(palace)
    file(palace, user("Two."), at=now)
    assert rows(palace, "SELECT drawer FROM appraisals") == [(1,), (2,)]
    sessions.catch_up(palace, now + waiting.QUIET_S + 1)
    assert len(rows(palace)) == 3


def test_appraising_gives_a_row_only_to_drawers_that_lack_one(palace):
    file(palace, user("One."), user("Two."), at=time.time())
    assert [appraisal.appraise(palace, numbers) for numbers in ([1], [1, 2, 99], [2])] == [1, 1, 0]


def test_a_resolved_blocker_loses_its_boost(palace):
    file(palace, user("The nightly export is failing."))
    file(palace, assistant("The nightly export works again."), at=MORNING + 99, session="t")
    assert rows(palace)[0] == ("blocker", 0.65)


def test_copies_are_found_once_they_have_vectors_and_a_reversal_is_no_copy(palace):
    said = "The invoice exporter writes one CSV file for each customer every night."
    texts = [
        said,
        said,
        "Every night the invoice exporter creates a CSV per customer.",
        "We decided to set the upstream gateway request timeout to 30 seconds.",
        "We decided to set the upstream gateway request timeout to 60 seconds.",
        "We decided to set the upstream gateway request timeout to 30 seconds.",
    ]
    for n, text in enumerate(texts):
        file(palace, user(text), at=MORNING + n, session=f"s{n}")
    file(palace, user(said), session="elsewhere", wing="blog", at=MORNING + 9)
    assert sessions.curate(palace, None).warnings
    model = OnnxMiniLM(download=True)
    palace.use_model("default", model)
    while backfill.embed_next(palace, model):
        catch_up(palace)
    links = rows(palace, "SELECT drawer, other, predicate FROM likenesses")
    assert {(2, 1, "duplicates"), (3, 1, "related_to"), (5, 4, "related_to")} <= set(links)
    assert not any(7 in link for link in links)
    assert [importance for _, importance in rows(palace)] == [0.4, 0.15, 0.4, 0.9, 0.9, 0.9, 0.4]
