"""A colleague's decisions are shared under their name. Their work and their rules are not the user's."""

from stillroom.render.text import drawer_lines
from stillroom_palace.knowledge.curation.passes import catch_up
from stillroom_palace.knowledge.language import everywhere
from stillroom_palace.knowledge.lessons import requests
from stillroom_palace.knowledge.notes import remember
from stillroom_palace.recall.briefing import open_work
from stillroom_palace.recall.briefing.items import Scope
from stillroom_palace.recall.reminders.memories import quotation
from stillroom_palace.recall.reminders.quotable import Reading
from stillroom_palace.store import drawers, marks
from stillroom_palace.store.queries import asked
from stillroom_palace.transfer.jsonl.saved import SavedEntry
from tests.palace.recall.test_briefing import DECISION, assistant, project, tool, user
from tests.palace.recall.test_briefing_worth import PNPM, TASK

__all__ = ["project"]


def hand_over(project, session):
    with project.palace.database.writing() as db:
        query = "UPDATE entries SET author = 'ops' WHERE coalesce(session_id, '') = ? RETURNING id"
        marks.read_again(db, [entry for (entry,) in db.execute(query, (session,)).fetchall()])
    while catch_up(project.palace):
        pass


def test_a_colleagues_session_is_not_where_work_left_off_or_open_work(project):
    project.session("mine", user(TASK), *tool("Edit", file_path="/shop/cart.py"))
    project.session(
        "theirs", user("Translate the footer into French."), *tool("Edit", file_path="/shop/foot.py")
    )
    project.session(
        "theirs", user("TODO: we still need to migrate the invoices tomorrow."), assistant("Noted.")
    )
    assert "invoices" in project.briefing().text
    hand_over(project, "theirs")
    text = project.briefing().text
    assert TASK in text and "footer" not in text and "invoices" not in text
    with project.palace.database.reading() as db:
        assert open_work.found(Scope(db, "shop"), old_too=True) == []


def test_a_colleagues_decision_is_briefed_and_exported_under_their_name(project):
    project.session("theirs", user(DECISION))
    hand_over(project, "theirs")
    (line,) = [line for line in project.briefing().text.splitlines() if DECISION in line]
    assert "user (colleague ops)" in line
    with project.palace.database.reading() as db:
        assert SavedEntry.load(db, 1).particulars()["author"] == "ops"
        hit = drawers.as_drawer(drawers.by_number(db, [1])[1]).model_dump()
    assert "user (colleague ops)" in next(drawer_lines(hit))


def test_a_colleagues_rules_are_not_briefed_and_replace_none_of_the_users(project):
    project.session("mine", user(PNPM))
    project.session(
        "theirs", user("In all my projects, always use yarn, never pnpm."), user("Never use tabs.")
    )
    remember(
        project.palace,
        "Sign commits with the blue key.",
        wing=everywhere.WING,
        room="notes",
        project="",
        now=1.7e9,
    )
    assert all(word in project.briefing().text for word in ("yarn", "tabs", "blue key"))
    hand_over(project, "theirs")
    hand_over(project, "")
    text = project.briefing().text
    assert PNPM in text and not any(word in text for word in ("yarn", "tabs", "blue key"))


def test_a_reminder_quotes_a_colleagues_decision_and_not_the_rule_beside_it(project):
    project.session("theirs", user(f"Never use tabs. {DECISION}"))
    hand_over(project, "theirs")
    with project.palace.database.reading() as db:
        row = drawers.by_number(db, [1])[1]
        passage = Reading(db, row).passage(0, len(row["text"]))
    line = quotation(row, row["text"][passage.start : passage.end]).line()
    assert "(colleague ops)" in line and DECISION in line and "tabs" not in line


def test_a_colleagues_requests_are_neither_embedded_nor_evidence_of_a_habit(project):
    project.session("theirs", user("Run the linter before you commit."))
    hand_over(project, "theirs")
    while requests.read_new(project.palace):
        pass
    with project.palace.database.reading() as db:
        assert db.execute("SELECT 1 FROM requests").fetchone() and not requests.pending(db)
        assert asked.in_wing(db, "shop", 10, whole=True) == []
