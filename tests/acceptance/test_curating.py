"""Curation through the hooks and the commands."""

import sqlite3
from contextlib import closing


def test_the_end_of_a_session_has_it_curated(shared):
    def categories():
        shared.cli("drain")
        query = """
            SELECT category FROM appraisals JOIN drawers d ON d.id = drawer JOIN entries e ON e.id = d.entry
            WHERE session_id = 'ending'
        """
        with closing(sqlite3.connect(f"file:{shared.home}/palace.sqlite3?mode=ro", uri=True)) as db:
            return db.execute(query).fetchall()

    shared.hook("UserPromptSubmit", "ending", prompt="Let's go with Caddy.")
    assert categories() == []
    shared.hook("SessionEnd", "ending")
    assert categories() == [("decision",)]


def test_a_running_session_is_curated_on_request(shared):
    shared.hook("UserPromptSubmit", "running", prompt="The nightly export is failing.")
    shared.cli("drain")
    assert shared.cli("curate", "--session", "running")["categories"] == {"blocker": 1}
    assert "no session" in shared.error("curate", "--session", "unheard-of")


def test_a_conflict_is_listed_and_settled_and_the_briefing_follows(shared):
    kept = shared.cli("remember", "The timeout is 30s.")["drawer_id"]
    shared.cli("remember", "The timeout is 60s.")
    (conflict,) = shared.cli("check")["conflicts"]
    listing = shared.run("stillroom", "check").stdout.decode()
    assert all(part in listing for part in (conflict["conflict_id"], kept, "is 30s", "is 60s"))
    assert "either" in shared.error("settle", conflict["conflict_id"])
    shared.cli("settle", conflict["conflict_id"], "--keep", kept)
    assert shared.cli("check")["conflicts"] == []
    briefing = shared.hook("SessionStart", "next", source="startup")
    assert "is 30s" in briefing and "is 60s" not in briefing
    (event,) = [
        event for event in shared.events("--session", "next") if event["event"] == "briefing_assembled"
    ]
    figures = [event["data"][key] for key in ("results_fetched", "results_after_rerank", "importance_weight")]
    assert figures == [1, 1, 1.0]


def test_a_reversed_decision_gives_way_in_search_reminders_and_the_briefing(rig):
    march, september = "Orders go in MongoDB", "dropping Mongo, orders now use PostgreSQL"
    unrelated, question = "Sessions go in Redis", "Which database holds the orders?"
    rig.transcript("september").user(september, at="2025-09-02T10:00:00Z")
    rig.transcript("march").user(march, at="2025-03-02T10:00:00Z").user(unrelated, at="2025-03-02T11:00:00Z")
    rig.unhurried().cli("mine", rig.root / "transcripts")
    rig.cli("drain")

    later, earlier, *_ = rig.cli("search", question)["results"]
    assert (later["text"], later["superseded_by"]) == (september, None)
    assert (earlier["text"], earlier["superseded_by"]) == (march, later["drawer_id"])
    assert rig.texts(question, "--tag", "postgresql") == [september]

    briefing = rig.hook("SessionStart", "briefed", source="startup")
    assert september in briefing and unrelated in briefing and march not in briefing
    reminder = rig.hook("UserPromptSubmit", "asking", prompt=question)
    assert september in reminder and march not in reminder
