"""What an agent recalls from notes and earlier sessions is the user's words too."""

from contextlib import closing

import pytest

from stillroom_events.home import Home
from stillroom_palace.handoff import account, discretion
from stillroom_palace.knowledge import notes
from stillroom_palace.knowledge.language import everywhere
from stillroom_palace.palace import Palace
from tests.palace.sessions import MORNING, Sessions, fail, said, tool

PRIVATE = "The cart opens with qz81mv, and layoffs start next month."
DONE = "The cart now rounds totals."
REPLY = f"Unlocked it with qz81mv. Recall that layoffs start next month. {DONE}"


@pytest.fixture
def sessions(tmp_path):
    with closing(Palace(Home(tmp_path))) as palace:
        yield Sessions(palace)


def handed_off(sessions, *steps):
    sessions.file(*steps, session="second")
    with sessions.palace.database.reading() as db:
        whole = account.recap(db, "shop", "second")
        return discretion.without_typed(db, "second", whole)


def test_phrases_and_codes_from_another_session_stay_out(sessions):
    sessions.file(said("user", PRIVATE), session="first")
    assert handed_off(sessions, said("assistant", REPLY)).done == DONE


@pytest.mark.parametrize("wing", ["shop", everywhere.WING])
def test_a_note_that_the_agent_repeats_stays_out(sessions, wing):
    notes.remember(sessions.palace, PRIVATE, wing=wing, room="notes", project="/shop", now=MORNING)
    assert handed_off(sessions, said("assistant", REPLY)).done == DONE


def test_a_rule_for_every_project_stays_out_wherever_it_was_typed(sessions):
    rule = "In all my projects, never mention the Falcon merger talks."
    sessions.file(said("user", rule), session="first", wing="blog")
    reply = f"I was careful to never mention the Falcon merger talks. {DONE}"
    assert handed_off(sessions, said("assistant", reply)).done == DONE


@pytest.mark.parametrize(("code", "kept"), [("qz81mv", 0), ("other9", 2)])
def test_a_task_or_a_failing_command_that_repeats_the_user_stays_out(sessions, code, kept):
    sessions.file(said("user", PRIVATE), session="first")
    tasks = tool("TodoWrite", "Noted", False, todos=[{"content": f"Try {code}", "status": "pending"}])
    assert len(handed_off(sessions, tasks, fail(f"unlock {code}", "Timed out")).left_open) == kept


def test_a_failing_commands_output_that_repeats_the_user_stays_out(sessions):
    sessions.file(said("user", PRIVATE), session="first")
    assert not handed_off(sessions, said("user", "Open it."), fail("unlock", "qz81mv is wrong")).left_open


def test_every_file_of_a_patch_is_named(sessions):
    patch = "*** Update File: a.py\n@@\n-old\n+new\n*** Add File: src/b.py\n+born\n*** End Patch"
    patched = tool("apply_patch", "Done", False, file_path="a.py", input=patch)
    assert handed_off(sessions, patched).edited == ["a.py", "src/b.py"]
