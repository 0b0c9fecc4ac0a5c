"""The viewer in real Chromium, against the real server and worker.

It is one module because Playwright holds the thread's event loop while it runs, and other tests need that.
"""

import json
import os
import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect, sync_playwright
from selenium import webdriver
from selenium.webdriver.common.by import By

from stillroom import Client
from stillroom_events import log
from stillroom_events.home import Home
from stillroom_events.wire import jobs, spool
from tests.client.viewer.tab import PATIENCE_MS, Tab
from tests.programs import require
from tests.rig import Rig
from tests.served import Served

VIEWS = [
    "search",
    "wings",
    "timeline",
    "sessions",
    "history",
    "lessons",
    "graph",
    "events",
    "briefing",
    "health",
]
DECISION = "We decided to keep idempotency keys in PostgreSQL, because a key must commit with its refund."
MARKUP = '<img src=x onerror="alert(1)"><i id=injected>&amp;'


@pytest.fixture(scope="module")
def only_tab(tmp_path_factory):
    """Shared, because loading the viewer costs more than most tests. Its palace starts empty."""
    chromium = require("chromium")
    rig = Rig(tmp_path_factory.mktemp("viewer")).without_model().unhurried()
    # Or a diagnosis would call whatever this machine's user has installed.
    rig.env["HOME"] = str(rig.root)
    rig.env["STILLROOM_HTTP_FOLDERS"] = str(rig.root / "orchard")
    try:
        with sync_playwright() as playwright, Served(rig) as running:
            browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
            yield Tab(
                browser.new_context(timezone_id="UTC", color_scheme="light").new_page(), running
            ).enter()
    finally:
        rig.stop()


@pytest.fixture
def tab(only_tab):
    only_tab.reset()
    yield only_tab
    faults, only_tab.faults = only_tab.faults, []
    assert faults == []


@pytest.fixture(scope="module")
def served(only_tab):
    """The tab's server, once there is something in its palace."""
    running, rig = only_tab.served, only_tab.served.rig
    refunds = rig.transcript("refunds").user(DECISION, at="2025-03-05T09:00:00Z")
    refunds.assistant("Every idempotency key now has a unique index.", at="2025-03-05T09:01:00Z")
    long = rig.transcript("long").user("Walk me through the warehouse shelves.", at="2025-04-10T09:00:00Z")
    for n in range(1, 60):
        long.assistant(
            f"Shelf {n} holds {'lanterns' if n == 30 else 'crates'}.", at=f"2025-04-10T09:{n:02}:00Z"
        )
    client = Client(rig.home)
    client.call("mine", paths=[str(refunds.path), str(long.path)], wing="shop")
    stored_in = {"wing": "shop", "subject": "orders", "predicate": "stored_in"}
    client.call("kg-add", **stored_in, object="Mongo", valid_from="2025-01-10T12:00Z")
    client.call("kg-add", **stored_in, object="Postgres", valid_from="2025-02-10T12:00Z", replaces="Mongo")
    client.call("drain")
    running.local = client
    return running


def drawer_id(served, query):
    return served.call("search", query=query, all=True)["results"][0]["drawer_id"]


# First, before another test fills the palace.
def test_an_empty_palace_says_what_to_do(tab):
    advice = {"graph": "No facts yet", "events": "The worker started", "health": "In 0 wings"}
    for view in VIEWS:
        tab.open(view)
        expect(tab.main).to_contain_text(advice.get(view, "stillroom install claude-code"))


def test_the_key_leaves_the_address_and_is_asked_for_when_missing_or_refused(tab, served):
    page, tab.expects_failed_requests = tab.page, True
    page.evaluate("sessionStorage.clear(); history.replaceState(null, '', '#/health')")
    page.reload()
    page.get_by_label("API key").fill("wrong")
    tab.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That key was refused.")
    page.get_by_label("API key").fill(served.key)
    tab.press("Enter")
    expect(page.get_by_role("heading", name="Health")).to_be_visible()

    tab.enter()
    assert page.evaluate("[location.hash, localStorage.length, document.cookie]") == ["#/search", 0, ""]


def test_typing_finds_dated_highlighted_hits_with_their_reasons_and_filters_narrow_them(tab, served):
    tab.type_query("idempotency keys")
    decision = tab.results.filter(has_text="We decided")
    expect(decision.locator("mark")).to_have_text(["idempotency", "keys", "key"])
    expect(decision.locator("time")).to_have_text("5 Mar 2025, 09:00")
    decision.get_by_text("Why", exact=True).click()
    expect(decision.get_by_role("row", name="It holds the query's words")).to_contain_text("+")

    tab.page.get_by_label("Who").select_option("Assistant")
    expect(tab.results).to_have_text([re.compile("unique index")])
    tab.page.get_by_label("From", exact=True).press_sequentially("03062025")
    expect(tab.page).to_have_url(re.compile("from=2025-03-06"))
    expect(tab.main).to_contain_text("Nothing matches")
    tab.page.go_back()
    expect(tab.results).to_have_count(1)
    expect(tab.page.get_by_label("From", exact=True)).to_have_value("")
    tab.open("search", q="keys", until="2025-03-01", **{"from": "2025-03-09"})
    expect(tab.main).to_contain_text("From is after To")
    tab.button("Swap the dates").click()
    expect(tab.results).to_have_count(2)


def test_a_slow_answer_never_replaces_a_newer_one(tab, served):
    held = []
    tab.page.route(
        "**/api/search",
        lambda route: held.append(route) if "crates" in route.request.post_data else route.continue_(),
    )
    with tab.page.expect_request("**/api/search"):
        tab.page.get_by_role("searchbox").fill("crates")
    with tab.page.expect_event("requestfailed", lambda request: "/api/search" in request.url) as dropped:
        tab.page.get_by_role("searchbox").fill("idempotency")
    assert "crates" in dropped.value.post_data
    expect(tab.results.first).to_contain_text("idempotency")
    expect(tab.page.get_by_role("alert")).to_have_text("")
    tab.page.unroute_all(behavior="ignoreErrors")


def test_the_keyboard_alone_searches_opens_moves_and_closes(tab, served):
    tab.open("health")
    tab.press("/")
    tab.type_query("lanterns")
    expect(tab.results.first).to_contain_text("Shelf 30 holds lanterns")
    tab.press("ArrowDown", "Enter")
    expect(tab.chosen).to_contain_text("Shelf 30")
    expect(tab.chosen.locator(":focus-visible")).to_be_in_viewport()
    tab.press("ArrowDown", "Enter")
    expect(tab.chosen).to_contain_text("Shelf 31")
    tab.press("Escape")
    expect(tab.conversation).to_be_hidden()
    expect(tab.focused).to_contain_text("Shelf 30 holds lanterns")
    tab.press("?")
    expect(tab.page.get_by_role("dialog", name="Keyboard")).to_be_visible()
    tab.press("Escape", "3")
    expect(tab.page.get_by_role("heading", name="Timeline")).to_be_visible()


def test_a_link_opens_a_conversation_that_pages_both_ways(tab, served):
    tab.open("search", drawer=drawer_id(served, "lanterns"))
    tab.button("Show earlier").click()
    tab.settle()  # Or the other button could move as it is clicked.
    tab.button("Show later").click()
    shelves = [re.compile(f"Shelf {n} ") for n in range(1, 60)]
    expect(tab.conversation.get_by_role("listitem")).to_have_text([re.compile("Walk me"), *shelves])
    tab.expects_failed_requests = True
    tab.open("search", drawer="feedface")
    expect(tab.conversation).to_contain_text("There is no drawer 'feedface'")


def test_wings_lead_to_rooms_and_drawers_and_the_timeline_to_sessions(tab, served):
    tab.open("wings")
    tab.main.get_by_role("link", name=re.compile("^shop 62 drawers")).click()
    tab.page.get_by_role("navigation", name="Rooms").get_by_role("link", name="conversation 62").click()
    expect(tab.page).to_have_url(re.compile("room=conversation"))
    tab.settle()
    tab.button("Show more").click()
    expect(tab.items("Drawers")).to_have_count(50)
    expect(tab.items("Drawers").last).to_contain_text("Shelf 10 ")

    tab.page.get_by_role("link", name="Timeline").click()
    days = tab.main.get_by_role("heading", level=2)
    expect(days).to_have_text([re.compile("10 April 2025"), re.compile("5 March 2025")])
    tab.main.get_by_role("button", name=re.compile(": 2 drawers$")).click()
    tab.page.get_by_label("Up to", exact=True).fill("2025-03-05")
    expect(days).to_have_text([re.compile("5 March 2025")])
    tab.main.get_by_role("link", name=re.compile("Session We decided")).click()
    expect(tab.conversation).to_contain_text("unique index")


def test_the_graph_shows_what_held_at_a_date_and_can_be_walked(tab, served):
    tab.open("graph", wing="shop")
    tab.button("concept: orders").locator("circle").last.click()
    expect(tab.page.get_by_label("Entity", exact=True)).to_have_value("orders")
    rows = tab.page.get_by_role("table", name="Facts").locator("tbody tr")
    expect(rows).to_have_text(
        [re.compile("Postgres.*Since 10 Feb"), re.compile("Mongo.*to 10 Feb 2025 Superseded")]
    )
    expect(tab.button("concept: Mongo")).to_have_attribute("data-state", "superseded")

    tab.page.get_by_label("As of").fill("2025-01-20")
    expect(rows).to_have_text([re.compile("Mongo.*Since 10 Jan")])
    expect(tab.button("concept: Postgres")).to_be_hidden()
    tab.page.get_by_role("slider").press("ArrowRight")
    expect(tab.button("concept: Postgres")).to_be_visible()

    here, there = (tab.button(f"concept: {name}").bounding_box() for name in ("orders", "Postgres"))
    x, y = there["x"] - here["x"], there["y"] - here["y"]
    _, towards = max((x, "ArrowRight"), (-x, "ArrowLeft"), (y, "ArrowDown"), (-y, "ArrowUp"))
    tab.button("concept: orders").press(towards)
    expect(tab.focused).to_have_attribute("aria-label", re.compile("Mongo|Postgres"))
    tab.press("Enter")
    expect(tab.page).to_have_url(re.compile("entity=(mongo|postgres)"))


def test_going_back_from_a_graph_that_failed_shows_the_earlier_one(tab, served):
    tab.open("graph", wing="shop")
    tab.expects_failed_requests = True
    tab.open("graph", wing="shop", limit=10**6)
    expect(tab.main).to_contain_text("This could not be loaded")
    tab.page.go_back()
    expect(tab.button("concept: orders")).to_be_visible()


def test_the_feed_tells_live_what_was_injected_and_what_was_skipped(tab, served):
    tab.open("events", session="watched")
    expect(tab.main).to_contain_text("No events yet")
    served.local.call("wake-up", wing="shop", session="watched")
    served.local.call(
        "interject", wing="shop", session="watched", text="Is a zeppelin quicker than a gondola?"
    )
    events = tab.items("Events")
    expect(events).to_have_text(
        [re.compile("No reminder on a prompt: nothing in the wing"), re.compile("Briefed on shop")]
    )
    events.last.get_by_text("Briefed on shop").click()
    events.last.get_by_role("link", name=re.compile("We decided")).click()
    expect(tab.chosen).to_contain_text(DECISION)
    tab.button("Skipped or failed").click()
    expect(events).to_have_text([re.compile("zeppelin")])


def test_the_briefing_is_the_real_one_and_looking_leaves_no_trace(tab, served):
    def logged():
        events = served.local.call("events", limit=10_000)["events"]
        return [event for event in events if event["event"] != "model_unavailable"]

    served.local.call("drain")
    before, lanterns = logged(), drawer_id(served, "lanterns")
    for view in VIEWS:
        tab.open(view, wing="shop", q="shelf", drawer=lanterns)
    tab.open("briefing", wing="shop")
    tab.main.get_by_role("link", name=re.compile("We decided")).first.click()
    expect(tab.chosen).to_contain_text(DECISION)
    tab.button("Exact text").click()
    assert tab.main.locator("pre").text_content() == served.call("wake-up", wing="shop")["text"]
    assert logged() == before
    served.call("decay")  # It stores the uses that the worker has noted.
    assert served.call("drawers", drawer_ids=[lanterns])["drawers"][0]["uses"] == 0


def test_health_follows_the_queue_and_lists_dead_letters(tab, served):
    tab.open("health")
    expect(tab.main).to_contain_text(f"process {served.call('status')['worker']['pid']}")
    expect(tab.main.get_by_role("row", name="Garden")).to_contain_text("OffNot yetNever")
    assert tab.main.get_by_role("progressbar").get_attribute("max") == str(
        served.call("status")["vectors_pending"]
    )
    spool.put(Home(served.rig.home), jobs.LIVE, b"not a job")
    expect(tab.main).to_contain_text("1 job failed for good")
    expect(tab.main).to_contain_text("Failed jobs are waiting (1)")
    tab.button("Retry all").click()
    expect(tab.page.get_by_role("status")).to_contain_text("back on the queue")


def test_a_diagnosis_is_charted_saved_and_compared_with_one_that_has_a_defect(tab, served, tmp_path):
    wing = {"wing": "depot"}
    for n in range(6):
        served.call(
            "remember", text=f"The depot parks yellow forklifts beside loading ramp {n} overnight.", **wing
        )
    for n in range(20):
        served.call("kg-add", subject=MARKUP, predicate=f"verb {n}", object=f"part {n}", **wing)
    served.call("drain")
    tab.open("diagnose", **wing)
    expect(tab.button("Save this run")).to_be_disabled()
    tab.button("Run").click()
    expect(tab.button("Run")).to_be_disabled()
    tab.open("wings")
    tab.open("diagnose", **wing)
    expect(tab.items("Verdicts")).to_have_count(9)
    expect(tab.button("Handshake Not measurable")).to_be_visible()
    with tab.page.expect_download() as saving:
        tab.button("Save this run").click()
    saving.value.save_as(saved := tmp_path / "run.json")
    found = json.loads(saved.read_text())["categories"][0]["readings"][0]
    chart = tab.items("Conditions").first.get_by_role("img")
    expect(chart).to_have_accessible_name(
        re.compile(f"not measured. The full pipeline: {found['value']:.0%}")
    )
    bar = chart.locator("[data-condition=b] rect").bounding_box()["width"]
    assert 0 < bar / chart.bounding_box()["width"] == pytest.approx(found["value"] * 0.84, abs=0.01)

    served.call("kg-add", subject=f"the {MARKUP}", predicate="holds", object="part 1", **wing)
    tab.page.locator("input[type=file]").set_input_files(saved)
    threshold = tab.page.get_by_role("region", name="Threshold")
    expect(threshold).to_contain_text("+5 points, worse")
    expect(threshold.locator("code")).to_contain_text(["kg-alias 'the <img src=x"])
    expect(threshold.get_by_role("img").first).to_have_accessible_name("5%, should be at most 1%")
    expect(tab.page.locator("#injected")).to_have_count(0)
    tab.button("Threshold Weak").click()
    expect(threshold).to_be_focused()
    tab.page.set_viewport_size({"width": 360, "height": 700})
    assert tab.main.evaluate("main => main.scrollWidth") == 360

    tab.expects_failed_requests = True
    saved.write_text("{}")
    tab.page.locator("input[type=file]").set_input_files(saved)
    expect(tab.main).to_contain_text("it is not the output of stillroom diagnose --json")


def test_a_drawer_is_pinned_rated_and_forgotten_only_after_a_preview(tab, served):
    note = served.call("remember", text="The quokka ledger is obsolete.", wing="spare")["drawer_id"]

    def stored():
        return [
            (drawer["pinned"], drawer["rating"])
            for drawer in served.call("drawers", drawer_ids=[note])["drawers"]
        ]

    tab.open("search", q="quokka", drawer=note)
    for name, state in [
        ("Pin", (True, None)),
        ("Not useful", (True, "not-useful")),
        ("Useful", (True, "useful")),
    ]:
        tab.button(name).click()
        expect(tab.button(name)).to_have_attribute("aria-pressed", "true")
        assert stored() == [state]
    expect(tab.results.first).to_contain_text("PinnedUseful")
    tab.page.reload()
    expect(tab.results.first).to_contain_text("PinnedUseful")

    tab.button("Forget").click()
    expect(tab.page.get_by_role("dialog", name="Forget 1 drawer?")).to_contain_text("quokka ledger")
    tab.press("Enter")
    expect(tab.page.get_by_role("dialog")).to_be_hidden()
    assert stored()
    tab.button("Forget").click()
    held = []
    tab.page.route(
        "**/api/forget",
        lambda route: held.append(route) if "yes" in route.request.post_data else route.continue_(),
    )
    with tab.page.expect_request(lambda request: "yes" in (request.post_data or "")):
        tab.button("Forget for good").click()
    tab.press("Escape", "Escape")
    expect(tab.button("Cancel")).to_be_disabled()
    held[0].continue_()
    tab.page.unroute_all(behavior="ignoreErrors")
    expect(tab.main).to_contain_text("Nothing matches")
    expect(tab.conversation).to_be_hidden()
    assert not stored()


def test_a_link_in_a_new_tab_needs_no_key(tab, served):
    with tab.page.context.new_page() as other:
        other.goto(f"{served.url}/#/health")
        expect(other.get_by_role("heading", name="Health")).to_be_visible()


def test_days_are_the_browsers_and_a_continued_session_is_on_each_of_its_days(tab, served):
    night = served.rig.transcript("night").user(
        "Rebuild the tide tables for the harbour.", at="2025-06-01T14:00:00Z"
    )
    night.assistant("The tide tables are rebuilt.", at="2025-06-01T16:00:00Z")
    served.local.call("mine", paths=[str(night.path)], wing="harbour")
    with tab.page.context.browser.new_context(timezone_id="Asia/Tokyo") as context:
        tokyo = Tab(context.new_page(), served).enter()
        tokyo.open("timeline", wing="harbour")
        days = [re.compile("2 June 2025"), re.compile("1 June 2025")]
        expect(tokyo.main.get_by_role("heading", level=2)).to_have_text(days)
        expect(tokyo.button("2 Jun 2025: 1 drawer")).to_be_visible()
        tokyo.main.get_by_role("link", name=re.compile("01:00 Resumed")).click()
        expect(tokyo.conversation.get_by_role("heading", level=3)).to_have_text(days[::-1])
        expect(tokyo.conversation).to_contain_text("harbour · 2 Jun 2025")


def test_forgetting_keeps_the_place_in_a_list_and_a_sessions_preview_names_dates_and_pins(tab, served):
    bins = served.rig.transcript("bins")
    for n in range(40):
        bins.user(f"Bin {n} is full.", at=f"2025-05-01T09:{n:02}:00Z")
    served.local.call("mine", paths=[str(bins.path)], wing="yard")
    tab.open("wings", wing="yard")
    tab.button("Show more").click()
    tab.items("Drawers").filter(has_text="Bin 8 ").click()
    tab.button("Pin").click()
    expect(tab.button("Pin")).to_have_attribute("aria-pressed", "true")
    tab.button("Forget the session").click()
    expect(tab.page.get_by_role("dialog")).to_contain_text(
        "From 1 May 2025, 09:00 to 1 May 2025, 09:39. This includes 1 pinned drawer."
    )
    tab.button("Cancel").click()
    tab.button("Forget").click()
    tab.button("Forget for good").click()
    expect(tab.items("Drawers")).to_have_count(39)
    expect(tab.items("Drawers").filter(has_text="Bin 7 ")).to_be_in_viewport()


def test_a_reminder_shows_its_words_through_a_flood_of_events_until_they_are_forgotten(tab, served):
    rule = "Never edit ledger/rounding.py by hand, because it is generated."
    note = served.call("remember", text=rule, wing="books")["drawer_id"]
    served.local.call("drain")
    told = served.local.call(
        "interject", wing="books", session="flooded", text="Please change ledger/rounding.py"
    )
    assert told["memory_ids"] == [note]
    tab.open("events", session="flooded")
    tab.main.get_by_text("Reminded of").click()
    quotation = tab.main.get_by_role("link", name=f"“{rule}”")
    expect(quotation).to_be_visible()
    for _ in range(70):
        log.append(
            Home(served.rig.home), log.record("capture", "capture_skipped", "flooded", False, None, {})
        )
    expect(tab.items("Events")).to_have_count(71)
    expect(quotation).to_be_visible()

    served.local.call("forget", drawer_ids=[note], yes=True)
    tab.look_again()
    expect(quotation).to_be_hidden()
    assert "by hand" not in json.dumps(served.local.call("events", session="flooded", limit=100))


def test_open_pages_follow_the_palace_and_a_pin_without_room_is_named(tab, served):
    tab.open("briefing", wing="attic")
    for n in range(14):
        words = " ".join(f"crate{n}x{k}" for k in range(60))
        served.call("pin", drawer_id=served.call("remember", text=words, wing="attic")["drawer_id"])
    expect(tab.items("Pinned, but left out").first).to_be_visible()
    tab.open("graph", wing="attic")
    for name in ("Loft", "the loft hatch"):
        served.call("kg-add", wing="attic", subject=name, predicate="holds", object="trunks")
    served.call("kg-alias", alias="the loft hatch", entity="Loft")
    expect(tab.page.get_by_role("table", name="Facts").locator("tbody tr")).to_have_count(1)


def test_the_briefing_has_the_coordination_files_and_an_excluded_project_has_none(tab, served):
    project = served.rig.root / "orchard"
    (project / "project-context").mkdir(parents=True)
    (project / "project-context" / "GLOSSARY.md").write_text("A windfall is a refund that nobody asked for.")
    said = served.rig.transcript("orchard").user(
        "We decided to press the apples on Fridays.", cwd=str(project)
    )
    served.local.call("mine", paths=[str(said.path)])
    tab.open("briefing", wing="orchard")
    expect(tab.main).to_contain_text("A windfall is a refund")
    served.rig.configure(f"exclude = {json.dumps([str(project)])}")
    expect(tab.main).to_contain_text("The setting exclude covers this project")
    expect(tab.main).not_to_contain_text("apples")


def test_a_lesson_leads_to_its_evidence_and_is_dismissed_and_restored(tab, served):
    for n in range(1, 5):
        at = (datetime.now(UTC) - timedelta(days=n)).isoformat()
        work = served.rig.transcript(f"pitfall{n}").user("Go ahead.", at=at)
        work.tool(
            "Bash",
            {"command": "python report.py"},
            "Exit code 127\nbash: python: command not found",
            failed=True,
            at=at,
        )
        work.tool("Bash", {"command": "python3 report.py"}, "12 sacks", at=at)
        served.local.call("mine", paths=[str(work.path)], wing="mill")
    served.local.call("drain")
    tab.open("lessons", wing="mill")
    tab.items("Lessons").get_by_role("link").last.click()
    expect(tab.chosen).to_contain_text("python")
    tab.button("Dismiss").click()
    expect(tab.items("Lessons")).to_contain_text("Dismissed")
    assert served.call("lessons", wing="mill")["lessons"] == []
    tab.button("Restore").click()
    expect(tab.button("Dismiss")).to_be_focused()


def test_a_session_is_read_by_task_and_a_files_history_leads_back_to_it(tab, served):
    work = served.rig.transcript("rounding").user(
        "Round refunds to whole cents in the ledger.", at="2025-07-01T09:00:00Z"
    )
    change = {
        "file_path": str(served.rig.project / "cents.py"),
        "old_string": "int(x)",
        "new_string": "round(x)",
    }
    work.tool("Edit", change, "The file has been updated.", at="2025-07-01T09:01:00Z")
    for n in range(30):
        work.assistant(f"Case {n} rounds as it should.", at=f"2025-07-02T09:{n:02}:00Z")
    served.local.call("mine", paths=[str(work.path)], wing="till")
    served.local.call("drain")
    tab.open("sessions", wing="till")
    tab.items("Sessions").get_by_role("link", name=re.compile("Round refunds")).click()
    turns = tab.page.get_by_role("list", name="Turns")
    expect(turns.get_by_role("heading")).to_have_text([re.compile("1 July"), re.compile("2 July")])
    expect(turns).not_to_contain_text("round(x)")
    turns.locator("summary").click()
    expect(turns).to_contain_text("round(x)")
    tab.button("Jump to the end").click()
    expect(turns.get_by_text("Case 29")).to_be_in_viewport()

    tab.items("Tasks").get_by_text("1 file").click()
    tab.items("Tasks").get_by_role("link", name=re.compile("cents.py")).click()
    tab.items("Tasks").get_by_text("Edited").click()
    expect(tab.main.locator("del, ins")).to_have_text(["int(x)", "round(x)"])
    tab.items("Tasks").get_by_role("link", name=re.compile("Round refunds")).click()
    expect(turns.get_by_text("Round refunds")).to_be_in_viewport()


def test_health_says_that_it_started_a_stopped_worker(tab, served):
    tab.open("health")
    served.local.call("stop")
    expect(tab.main).to_contain_text("The worker had stopped, and was started again")


def test_firefox_searches_opens_a_conversation_and_draws_the_graph(served):
    options = webdriver.FirefoxOptions()
    options.binary_location = require("firefox-esr")
    options.add_argument("-headless")
    service = webdriver.FirefoxService(
        require("geckodriver"), env={**os.environ, "HOME": str(served.rig.root)}
    )
    with webdriver.Firefox(options, service) as firefox:
        firefox.implicitly_wait(PATIENCE_MS / 1000)
        firefox.get(f"{served.url}/#key={served.key}")
        firefox.find_element(By.ID, "query").send_keys("lanterns")
        firefox.find_element(By.XPATH, "//a[.//mark='lanterns']").click()
        assert "Shelf 30 holds" in firefox.find_element(By.CSS_SELECTOR, ".reader li[aria-current]").text
        firefox.get(f"{served.url}/#/graph?wing=shop")
        assert firefox.find_element(By.CSS_SELECTOR, "[aria-label='concept: orders']").is_displayed()


def test_a_read_only_key_sees_every_page_and_no_button_that_writes(tab, served):
    tab.enter(served.local.call("key-add", name="guest", read_only=True)["key"])
    lanterns = drawer_id(served, "lanterns")
    for view in VIEWS:
        tab.open(view, wing="shop", q="lanterns", drawer=lanterns)
    expect(tab.chosen).to_contain_text("lanterns")
    expect(tab.page.get_by_role("button", name=re.compile("^(Pin|Useful|Forget|Retry)"))).to_have_count(0)


def test_markup_in_any_stored_name_or_text_stays_text(tab, served):
    wing, room, session = (f"{name} {MARKUP}" for name in ("wing", "room", "session"))
    said = f"We decided to use {MARKUP} everywhere."
    transcript = served.rig.transcript("hostile").user(said, sessionId=session)
    served.local.call("mine", paths=[str(transcript.path)], wing=wing)
    served.call("remember", text=f"<script>alert(1)</script> {MARKUP}", wing=wing, room=room)
    served.call(
        "kg-add", wing=wing, subject=MARKUP, predicate=MARKUP, object=f"file:{MARKUP}", context=MARKUP
    )
    served.local.call("drain")
    served.local.call("wake-up", wing=wing, session=session)
    log.append(
        Home(served.rig.home), log.record("worker", MARKUP, session, False, MARKUP, {"reason": MARKUP})
    )
    [drawer] = served.call("drawers", session=session)["drawers"]

    for view, params, shown in [
        ("search", {"q": MARKUP, "wing": wing, "drawer": drawer["drawer_id"]}, [said, room]),
        ("search", {"session": session}, [session, said]),
        ("wings", {}, [wing, room]),
        ("wings", {"wing": wing, "room": room}, [wing, "<script>alert(1)</script>"]),
        ("timeline", {}, [said, wing]),
        ("graph", {"wing": wing, "entity": MARKUP}, [MARKUP]),
        ("events", {"session": session}, [f"Briefed on {wing}", session]),
        ("briefing", {"wing": wing}, ["alert(1)"]),
    ]:
        tab.open(view, **params)
        for text in shown:
            expect(tab.main).to_contain_text(text)
        expect(tab.page.locator("#injected, img[src=x], body script")).to_have_count(0)
    assert "TrustedHTML" in tab.page.evaluate(
        "() => { try { document.body.innerHTML = '' } catch (e) { return e.message } }"
    )
    tab.faults[:] = [fault for fault in tab.faults if "TrustedHTML" not in fault]


def test_the_theme_follows_the_system_until_switched_and_pages_fit_a_phone(tab, served):
    root, light, dark = tab.page.locator("html"), "rgb(248, 246, 241)", "rgb(21, 25, 24)"
    expect(root).to_have_css("background-color", light)
    tab.page.emulate_media(color_scheme="dark")
    expect(root).to_have_css("background-color", dark)
    tab.button("Switch between light and dark").click()
    tab.page.reload()
    expect(root).to_have_css("background-color", light)
    tab.button("Switch between light and dark").click()
    expect(root).to_have_css("background-color", dark)

    tab.page.set_viewport_size({"width": 360, "height": 700})
    for view in VIEWS:
        tab.open(view, wing="shop", q="idempotency")
        assert tab.main.evaluate("main => main.scrollWidth") == 360, view
    tab.open("search", drawer=drawer_id(served, "lanterns"))
    expect(tab.chosen).to_be_in_viewport(ratio=0.99)


def test_a_lost_server_is_announced_and_the_page_recovers_by_itself(tab, served):
    tab.expects_failed_requests = True
    tab.page.context.set_offline(True)
    try:
        tab.open("wings")
        expect(tab.page.get_by_role("alert")).to_contain_text("The server is not answering")
    finally:
        tab.page.context.set_offline(False)
    tab.look_again()
    expect(tab.main.get_by_role("heading", name="shop")).to_be_visible()
    expect(tab.page.get_by_role("alert")).to_have_text("")
