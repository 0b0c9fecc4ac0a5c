"""The garden, closets, the timeline, fading and the timetable, through the library."""

import hashlib
import time
from datetime import datetime
from itertools import count

import numpy as np
import pytest

from stillroom_events import settings
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home
from stillroom_events.operations.recall import Search
from stillroom_events.operations.upkeep import Garden, Timeline
from stillroom_palace.index.catalog import KINDS
from stillroom_palace.index.onnx_model import OnnxMiniLM
from stillroom_palace.knowledge import derived, notes
from stillroom_palace.model.entries import Content, Kind, Origin
from stillroom_palace.palace import Palace
from stillroom_palace.recall.search.decay import DAY_S, freshness
from stillroom_palace.recall.search.search import search
from stillroom_palace.transfer.ingest import Ingest
from stillroom_palace.transfer.reading.base import Record
from stillroom_palace.transfer.reading.tools import describe_call, describe_result
from stillroom_palace.upkeep import backfill, closets, garden, standing, timeline
from stillroom_palace.upkeep.pace import OutOfTime, Pace
from stillroom_palace.upkeep.timetable import Timetable
from tests.palace.erasure.test_erasure import erase

NOW = 1_750_000_000.0
REFUNDS = [
    "The refund webhook times out when the payment gateway is slow.",
    "The refund webhook timed out again because the payment gateway was slow.",
    "When the payment gateway is slow, our refund webhook keeps timing out.",
]
LOGOS = [
    "The logo in the site header looks blurry on retina screens.",
    "On retina screens the header logo of the site is blurry.",
    "Our site's header logo is still blurry on a retina screen.",
]
DECISION = "We decided to use PostgreSQL for orders because refunds need transactions."


@pytest.fixture(scope="module")
def model():
    return OnnxMiniLM(download=True)


class Project:
    def __init__(self, palace, model):
        self.palace, self.model, self.ticks = palace, model, count()

    def note(self, text, room="notes", wing="shop", days_ago=1):
        at = NOW - days_ago * DAY_S + next(self.ticks)
        return notes.remember(self.palace, text, wing=wing, room=room, project="/", now=at).drawer_id

    def session(self, name, days_ago, *contents):
        moments = [(NOW - days_ago * DAY_S + next(self.ticks), content) for content in contents]
        Ingest(self.palace, wing="shop").records(
            [Record(Origin(at, f"r{at}", name), [c]) for at, c in moments]
        )
        while derived.catch_up(self.palace):
            pass

    def garden(self, pace=None, **arguments):
        while backfill.embed_next(self.palace, self.model):
            pass
        return garden.tend(self.palace, Garden(**arguments), NOW, pace or Pace(120))

    def rows(self, query):
        with self.palace.database.reading() as db:
            return [tuple(row) for row in db.execute(query)]

    def labels(self):
        return sorted(self.rows("SELECT object FROM facts WHERE predicate = 'has_label'"))

    def closet(self, room=None):
        with self.palace.database.reading() as db:
            return [excerpt.text for excerpt in closets.read(db, "shop", room).excerpts]

    def timeline(self, **arguments):
        with self.palace.database.reading() as db:
            return timeline.history(db, ["shop"], Timeline(**arguments))


@pytest.fixture
def project(tmp_path, model):
    palace = Palace(Home(str(tmp_path / "home")))
    yield Project(palace, model)
    palace.close()


def user(text):
    return Content("user", Kind.MESSAGE, text)


def assistant(text):
    return Content("assistant", Kind.MESSAGE, text)


def tool(call_id, name, output="ok", **arguments):
    call, content = describe_call(call_id, name, arguments)
    return content, describe_result(call_id, call, output, failed=False)


def test_three_alike_drawers_are_a_cluster_and_two_are_not(project):
    ids = [project.note(text, room) for text, room in zip(REFUNDS, ("ops", "ops", "billing"), strict=True)]
    for text in LOGOS[:2]:
        project.note(text)
    result = project.garden(wing="shop")
    (cluster,) = result.clusters
    assert cluster.id == "cluster:" + hashlib.sha256("|".join(sorted(ids)).encode()).hexdigest()[:12]
    assert (cluster.size, cluster.rooms, result.drawers_analyzed) == (3, ["billing", "ops"], 5)
    assert "webhook" in cluster.label
    predicates = sorted(row[0] for row in project.rows("SELECT predicate FROM facts WHERE origin = 'garden'"))
    assert predicates == ["has_label", "has_size", "is_a", *["part_of_cluster"] * 3, "spans_rooms"]
    assert (result.kg_edges_created, result.importance_backfilled) == (7, 5)


@pytest.mark.parametrize("member", range(3))
def test_forgetting_any_member_takes_the_cluster_and_its_label(project, member):
    ids = [project.note(text) for text in REFUNDS]
    assert project.garden().clusters
    erase(project.palace, drawer_ids=[ids[member]])
    assert project.rows("SELECT 1 FROM facts WHERE origin = 'garden' UNION SELECT 1 FROM clustered") == []


def test_three_passes_add_no_drawer_pile_up_no_facts_and_give_search_nothing(project):
    for text in REFUNDS:
        project.note(text)
    first = project.garden()
    before = project.rows("SELECT fact_id FROM facts ORDER BY 1"), project.rows("SELECT * FROM drawers")
    later = [project.garden() for _ in range(2)]
    assert (
        project.rows("SELECT fact_id FROM facts ORDER BY 1"),
        project.rows("SELECT * FROM drawers"),
    ) == before
    assert later[-1].clusters == first.clusters and later[-1].importance_backfilled == 0
    assert ("garden", first.diary_entry) in project.rows("SELECT agent, entry FROM diaries")
    found = search(project.palace, Search(query=first.diary_entry), None, None, None)
    assert all(hit.text in REFUNDS for hit in found.results)


def test_a_pass_over_one_room_keeps_the_clusters_of_the_others(project):
    for room, texts in (("ops", REFUNDS), ("design", LOGOS)):
        for text in texts:
            project.note(text, room)
    assert len(project.garden(wing="shop").clusters) == 2
    assert project.garden(wing="shop", room="ops", cluster_threshold=1).clusters == []
    ((label,),) = project.labels()
    assert "logo" in label


def test_the_lookback_and_the_most_drawers_bound_what_is_clustered(project):
    for text in REFUNDS:
        project.note(text, days_ago=100)
    old = project.garden()
    assert old.drawers_analyzed == 0 and "last 90 days" in old.warnings[0]
    assert project.garden(lookback_days=101, max_drawers=2).drawers_analyzed == 2
    greedy = project.garden(lookback_days=101, max_drawers=9000)
    assert len(greedy.clusters) == 1 and "capped at 500" in greedy.warnings[0]


@pytest.mark.parametrize("steps", [1, 3, 6, 8])
def test_the_limit_stops_a_pass_and_the_next_starts_with_another_wing(project, steps):
    for wing in ("blog", "shop"):
        for text in REFUNDS:
            project.note(text, wing=wing)
    stopped = project.garden(Pace(steps, clock=count().__next__))
    assert stopped.timed_out and "time limit" in stopped.diary_entry
    assert "shop" not in [cluster.wing for cluster in stopped.clusters]
    assert "'shop'" in project.garden(Pace(steps, clock=count().__next__)).warnings[-1]


def test_the_limit_cuts_off_a_query_in_progress(project):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
    with pytest.raises(OutOfTime), Pace(5, clock=count().__next__).reading(project.palace) as db:
        db.execute(endless)


def a_year_ago(project):
    project.session(
        "s1",
        400,
        user("hi"),
        user("Please add retries to the refund webhook handler."),
        assistant("Let me look at the handler first."),
        *tool("c1", "Edit", file_path="/shop/refunds.py", new_string="retry()"),
        *tool("c2", "Bash", command="pytest -q"),
        assistant("The refund webhook now retries three times with backoff."),
    )
    project.session("s2", 399, user("Where should the order data live?"), user(DECISION))
    return project.note("Staging deploys need the VPN.", days_ago=398)


def test_a_wing_older_than_the_lookback_still_gets_its_closets(project):
    a_year_ago(project)
    project.garden()
    assert set(project.closet()) == {
        "Staging deploys need the VPN.",
        DECISION,
        "Please add retries to the refund webhook handler.",
        "Where should the order data live?",
        "The refund webhook now retries three times with backoff.",
    }
    assert project.closet("refunds.py") == ["Please add retries to the refund webhook handler."]
    assert project.closet("bash") == ["Bash pytest -q"]


def test_what_is_erased_or_turned_down_leaves_the_closet_at_once(project):
    note = a_year_ago(project)
    project.garden()
    standing.rate(project.palace, note, "not-useful", NOW)
    with project.palace.database.writing() as db:
        db.execute("DELETE FROM drawers WHERE text = ?", (DECISION,))
    assert len(project.closet()) == 3 and not any(
        "VPN" in text or "Postgre" in text for text in project.closet()
    )


def test_the_timeline_is_newest_first_and_pages_by_date(project):
    a_year_ago(project)
    items = project.timeline().items
    assert [item.kind for item in items] == ["note", "decision", "session", "session"]
    assert items[-1].text == "Please add retries to the refund webhook handler."
    page = project.timeline(limit=2)
    assert page.more and page.items == items[:2]
    assert project.timeline(before=items[1].authored_at).items == items[2:]
    assert project.timeline(since=items[1].authored_at).items == items[:2]


def test_the_timeline_has_the_commits_that_git_reported(project):
    report = "[main 1a2b3c4] Retry refunds\n 1 file changed, 2 insertions(+)"
    project.session(
        "s1", 3, user("Commit the retry work."), *tool("c1", "Bash", report, command="git commit -m x")
    )
    assert [item.text for item in project.timeline().items] == [
        "1a2b3c4 Retry refunds",
        "Commit the retry work.",
    ]


def test_small_talk_and_announcements_make_no_cluster(project):
    for n in range(3):
        project.session(f"s{n}", 1, user("ok, please go ahead"), assistant("Now let me run the tests:"))
    assert project.garden().drawers_analyzed == 0


def fresh(kind, days, *, decision=False, used_days=None, pinned=False):
    used_at = 0 if used_days is None else NOW - used_days * DAY_S
    columns = (KINDS[kind], decision, NOW - days * DAY_S, used_at, pinned)
    return freshness(*(np.array([value]) for value in columns), NOW)[0]


def test_decisions_fade_slowly_noise_fast_and_pins_never():
    assert fresh(Kind.MESSAGE, 30) == pytest.approx(0.5)
    assert fresh(Kind.OUTPUT, 30) < 0.1 and fresh(Kind.MESSAGE, 30, decision=True) > 0.9
    assert fresh(Kind.OUTPUT, 9000, pinned=True) == fresh(Kind.MESSAGE, -5) == 1
    assert fresh(Kind.MESSAGE, 300, used_days=30) == pytest.approx(0.5)
    assert fresh(Kind.MESSAGE, 30, used_days=-1) == pytest.approx(0.5)


def test_the_decay_pass_counts_lapses_once_and_deletes_nothing(project):
    ids = [project.note(f"Note {n}.", days_ago=days) for n, days in enumerate((1, 700, 3000, 3000, 3000))]
    standing.pin(project.palace, ids[3], pinned=True)
    standing.record_uses(project.palace, {ids[4]: NOW - 200 * DAY_S, "forgotten": NOW})
    first, second = (standing.take_stock(project.palace, NOW) for _ in range(2))
    assert (first.fresh, first.fading, first.faded, first.pinned, first.uses_lapsed) == (2, 1, 1, 1, 1)
    assert second == first.model_copy(update={"uses_lapsed": 0})


def test_rating_twice_is_one_use_and_nothing_revives_what_was_turned_down(project):
    note = project.note("Staging deploys need the VPN.")
    assert [standing.rate(project.palace, note, "useful", NOW + n).uses for n in range(2)] == [1, 1]
    standing.rate(project.palace, note, "not-useful", NOW + 5)
    standing.record_uses(project.palace, {note: NOW + 9000})
    cleared = standing.rate(project.palace, note, "clear", NOW + 9001)
    assert (cleared.rating, cleared.uses, cleared.used_at) == (None, 0, None)


def test_a_new_palace_waits_and_missed_slots_run_once(project):
    timetable = Timetable(project.palace, {"garden": "30 3 * * *", "decay": "off"})
    assert timetable.due(NOW) == []
    woke = NOW + 9 * DAY_S
    assert Timetable(project.palace, {"garden": "30 3 * * *", "decay": "off"}).due(woke) == ["garden"]
    timetable.count_from("garden", woke)
    assert timetable.due(woke + 1) == [] and timetable.listing(woke)["garden"].last_run is None
    assert timetable.due(woke + DAY_S) == ["garden"] and timetable.listing(woke)["decay"].next_run is None


def test_a_clock_that_is_set_back_does_not_suspend_upkeep(project):
    timetable = Timetable(project.palace, {"garden": "30 3 * * *"})
    timetable.succeeded("garden", NOW + 900 * DAY_S)
    assert (timetable.due(NOW), timetable.due(NOW + DAY_S)) == ([], ["garden"])


def test_weekday_zero_is_sunday_in_local_time(project):
    next_run = Timetable(project.palace, {"garden": "15 4 * * 0"}).listing(NOW)["garden"].next_run
    assert (
        time.strftime("%w %H:%M", time.localtime(datetime.fromisoformat(next_run).timestamp())) == "0 04:15"
    )


@pytest.mark.parametrize("text", ["daily", "", "61 * * * *", "0 0 31 2 *", "* * * * * *"])
def test_a_schedule_that_cannot_run_is_refused(text):
    with pytest.raises(StillroomError, match=r"garden_schedule.*cron text"):
        settings.parse({"garden_schedule": text})
