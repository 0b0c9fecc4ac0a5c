"""A session that opens on the subject of the last one's finished task is reminded of its report."""

import pytest

from stillroom_events.settings import Settings
from stillroom_palace.recall.reminders.memories import InContext
from stillroom_palace.recall.reminders.policy import Occasion, remind
from tests.palace.recall.test_briefing import assistant, project, tool, user

__all__ = ["project"]

REPORT = "The invoice exporter now writes its rows in batches of 500."
AGAIN = "The invoice exporter is still slow for large customers, with their many attachments"


@pytest.fixture
def reminded(project):
    steps = *tool("Edit", file_path="/shop/export.py"), *tool("Bash", command="git commit -am Batch")
    project.session("a", user("Speed up the monthly run"), *steps, assistant(REPORT), branch="main")

    def reminded(prompt, shown=(), branch="main"):
        occasion = Occasion("prompt_submit", prompt, "shop", InContext("b", 0, shown, branch=branch))
        return remind(project.palace, occasion, Settings(), None)

    return reminded


def test_the_report_comes_although_the_briefing_left_it_out(project, reminded):
    assert REPORT not in project.briefing(branch="main").text
    assert REPORT in reminded(AGAIN).text


@pytest.mark.parametrize(
    "prompt", [AGAIN, "The monthly run has got no more speed", "pick up where we left off"]
)
def test_it_comes_by_the_report_the_request_or_on_asking_whatever_came_between(project, reminded, prompt):
    project.session("hi", user("hi"), assistant("What would you like to work on?"), branch="main")
    project.session("spike", user("Try a dark theme"), assistant("The theme is dark now."), branch="spike")
    assert REPORT in reminded(prompt).text


def test_the_small_words_of_another_language_are_no_subject(project, reminded):
    report = assistant("Das ist erledigt: der Export ist auf 500 Zeilen begrenzt.")
    project.session("de", user("Begrenze den Export"), *tool("Edit", file_path="/shop/a.py"), report)
    assert not reminded("Das Logo ist auf der Startseite zu klein").text


def test_it_does_not_come_for_another_subject_or_branch_or_twice(reminded):
    assert not reminded("Translate the invoice footer into French").text
    assert not reminded(AGAIN, branch="spike").text
    assert reminded(AGAIN, shown=reminded(AGAIN).memory_ids).reason == "already_in_context"


def test_it_comes_only_at_the_opening(project, reminded):
    project.session("b", user("Translate the footer"), assistant("It is French now."))
    assert not reminded(AGAIN).text


def test_the_projects_everyday_words_are_no_subject(project, reminded):
    for n in range(40):
        project.session(f"old{n}", user(f"Invoice exporter chore {n}"), branch="chores")
    steps = tool("Edit", file_path="/shop/export.py")
    project.session("c", user("Speed up the monthly run"), *steps, assistant(REPORT), branch="main")
    assert REPORT not in reminded("Give the invoice exporter a logo").text
    assert REPORT in reminded("Make the invoice batches smaller").text
    assert REPORT in reminded("Pick up where we left off with the invoice exporter").text


def test_a_long_task_does_not_make_its_own_subject_an_everyday_one(project, reminded):
    steps = [step for n in range(40) for step in tool("Edit", file_path=f"/shop/invoice/exporter/{n}.py")]
    project.session("c", user("Speed up the monthly run"), *steps, assistant(REPORT), branch="main")
    assert REPORT in reminded(AGAIN).text
