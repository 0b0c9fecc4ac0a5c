"""What becomes of the assistant's proposal, by the user's next message."""

import pytest

from stillroom_events.home import Home
from stillroom_events.operations.upkeep import Timeline
from stillroom_palace.handoff import account
from stillroom_palace.knowledge import derived
from stillroom_palace.knowledge.curation import conflicts
from stillroom_palace.knowledge.graph import facts
from stillroom_palace.palace import Palace
from stillroom_palace.recall.briefing.compose import compose
from stillroom_palace.upkeep import timeline
from tests.palace.erasure.test_erasure import erase
from tests.palace.sessions import Sessions, said

MYSQL = "We decided to use MySQL for the ledger."
PROPOSAL = "I recommend switching the ledger from MySQL to PostgreSQL."


@pytest.fixture
def sessions(tmp_path):
    palace = Palace(Home(str(tmp_path)))
    yield Sessions(palace)
    palace.close()


def discuss(sessions, *turns, backwards=False):
    sessions.file(said("user", MYSQL), session="a")
    roles = ["assistant", "user"] * len(turns)
    sessions.file(*map(said, roles, turns), session="b", backwards=backwards)
    sessions.file(said("user", "Rename the helper to parse_row."), session="c")


def decisions(sessions):
    text = compose(sessions.palace, "shop", tokens=1500, session_id=None, notices=()).briefing.text
    return text.partition("## Decisions")[2].partition("\n## ")[0]


def holding(sessions):
    with sessions.palace.database.reading() as db:
        found = facts.select(db, "predicate = 'decided' AND ended_at IS NULL", {})
    return [(fact.object, fact.context) for fact in found]


@pytest.mark.parametrize("backwards", [False, True])
def test_an_accepted_reversal_is_the_users_in_any_order_of_arrival(sessions, backwards):
    done = "I switched the ledger from MySQL to PostgreSQL."
    discuss(sessions, f"{PROPOSAL} Shall I?", "yes, do it", done, backwards=backwards)
    for _ in range(2):
        assert MYSQL not in decisions(sessions)
        assert "assistant, accepted by the user" in decisions(sessions)
        assert conflicts.check(sessions.palace).conflicts == []
        assert holding(sessions) == [(f"decision:{PROPOSAL}", "accepted by the user")]
        derived.start_again(sessions.palace)
        sessions.settle()


@pytest.mark.parametrize(
    ("proposal", "reply"),
    [
        ("The locks are the cause. Shall I move the ledger to PostgreSQL?", "ok"),
        ("I suggest using PostgreSQL for the ledger instead. It locks less. Want me to do that?", "Sure!"),
        (PROPOSAL, "Sounds good, go ahead. Also update the README."),
        (PROPOSAL, "yes, and update the README"),
        ("Do you want me to replace MySQL with PostgreSQL?", "yes please"),
    ],
)
def test_a_plain_yes_accepts_a_proposal(sessions, proposal, reply):
    discuss(sessions, proposal, reply)
    assert MYSQL not in decisions(sessions)
    assert "PostgreSQL" in decisions(sessions)


@pytest.mark.parametrize(
    "turns",
    [
        (f"{PROPOSAL} Shall I?", "no"),
        (f"{PROPOSAL} Shall I?", "yes, but not yet"),
        (f"{PROPOSAL} Shall I?", "yes?"),
        (f"{PROPOSAL} Shall I?", "ok thanks"),
        (f"{PROPOSAL} Shall I?", "yeah no"),
        (f"{PROPOSAL} Shall I?", "Fix the footer.", "Shall I commit that?", "yes"),
        (f"{PROPOSAL} Shall I?", "go ahead and add an index"),
        (f"{PROPOSAL} Shall I?", "yes, and stay on MySQL"),
        (f"{PROPOSAL} Shall I?", "yes. then again MySQL is fine"),
        (f"{PROPOSAL} Happy to draft a plan.", "yes"),
        (f"{PROPOSAL}\n\n## Add an index first?", "yes"),
        ("The consultant wrote:\n\nWe should switch the ledger to PostgreSQL.", "yes"),
        (PROPOSAL, "ok"),
        (f"{PROPOSAL} Shall I add an index first?", "yes"),
        (f"{PROPOSAL} For now I can add an index. Shall I?", "yes"),
        (f"{PROPOSAL} Is the ledger large?", "yes"),
        (f"One option is an index. {PROPOSAL} Shall I?", "yes"),
        ("Shall I move the ledger to PostgreSQL or add an index?", "yes"),
        ("I recommend not switching the ledger to PostgreSQL. OK?", "yes"),
    ],
)
def test_a_proposal_that_is_not_plainly_accepted_decides_nothing(sessions, turns):
    discuss(sessions, *turns)
    assert holding(sessions) == [(f"decision:{MYSQL}", "said by the user")]
    assert "PostgreSQL" not in decisions(sessions)
    assert conflicts.check(sessions.palace).conflicts == []


def test_an_accepted_stopgap_replaces_nothing(sessions):
    discuss(sessions, "Shall I switch the ledger to SQLite until MySQL is back?", "yes")
    assert MYSQL in decisions(sessions)


def test_the_timeline_and_the_recap_leave_an_accepted_proposal_in_the_assistants_mouth(sessions):
    discuss(sessions, f"The locks are the cause. {PROPOSAL} Shall I?", "yes")
    with sessions.palace.database.reading() as db:
        history, recap = timeline.history(db, ["shop"], Timeline()), account.recap(db, "shop", "b")
    decided = [(item.role, item.text) for item in history.items if item.kind == "decision"]
    assert decided == [("assistant", PROPOSAL), ("user", MYSQL)]
    assert [(each.speaker, each.text) for each in recap.decisions] == [
        ("assistant, accepted by the user", PROPOSAL)
    ]


def test_a_forgotten_yes_accepts_nothing(sessions):
    discuss(sessions, f"{PROPOSAL} Shall I?", "yes, do it")
    erase(sessions.palace, pattern="yes, do it")
    sessions.settle()
    assert holding(sessions) == [(f"decision:{MYSQL}", "said by the user")]
    assert MYSQL in decisions(sessions) and "PostgreSQL" not in decisions(sessions)
