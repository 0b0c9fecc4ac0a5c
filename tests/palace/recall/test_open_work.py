"""Listing open work, and closing it by hand."""

import pytest

from stillroom_events.errors import NotFound
from stillroom_palace.knowledge import derived
from stillroom_palace.recall.briefing import open_work
from stillroom_palace.recall.briefing.items import Scope
from tests.palace.recall.test_briefing import WAITING, Project, assistant, tool, user

BACKFILL = "We still need to backfill last year's rows."


def task_list(*tasks):
    return tool("TodoWrite", todos=[{"content": task, "status": "pending"} for task in tasks])


@pytest.fixture
def project(palace):
    made = Project(palace)
    made.session(
        "a",
        user(WAITING),
        user("Please add the index on customer."),
        *task_list("Paint the kiln", "Sweep the yard"),
        *tool("Bash", "error: no rule for glaze", failed=True, command="make glaze"),
        assistant(f"The index is in place. {BACKFILL}"),
    )
    return made


def found(project):
    with project.palace.database.reading() as db:
        return open_work.found(Scope(db, "shop"), old_too=False)


def still_open(project):
    with project.palace.database.reading() as db:
        return {left.text: left.source for left in found(project) if not open_work.described(db, left).closed}


def change(project, how, typed):
    named = open_work.named(found(project), typed)
    with project.palace.database.writing() as db:
        for left in named:
            how(db, left)


def item(project, words):
    return next(left for left in found(project) if words in left.text)


def test_each_item_is_listed_with_its_source(project):
    assert still_open(project) == {
        WAITING: "user",
        BACKFILL: "assistant",
        "Paint the kiln": "task",
        "Sweep the yard": "task",
        "make glaze": "command",
    }


@pytest.mark.parametrize("words", ["credentials", "backfill", "Paint the kiln", "make glaze"])
def test_a_closed_item_alone_leaves_the_briefing_also_after_a_rebuild_until_it_is_reopened(project, words):
    before, name = project.briefing().text, item(project, words).id
    assert words in before
    change(project, open_work.close, name[:7].upper())
    derived.start_again(project.palace)
    while derived.catch_up(project.palace):
        pass
    assert words not in project.briefing().text and "Sweep the yard" in project.briefing().text
    assert len(still_open(project)) == 4
    change(project, open_work.reopen, name)
    assert project.briefing().text == before


def test_a_closed_task_stays_closed_when_its_list_is_written_again(project):
    change(project, open_work.close, item(project, "Paint").id)
    project.session("a", *task_list("Wedge the clay", "Paint the kiln"))
    assert "Wedge the clay" in project.briefing().text and "Paint" not in project.briefing().text


def test_a_drawers_id_closes_all_its_items(project):
    change(project, open_work.close, f"[{item(project, 'Paint').drawer_id}]")
    assert "task" not in still_open(project).values()
    with pytest.raises(NotFound, match="no open item 'zz'"):
        change(project, open_work.close, "zz")
