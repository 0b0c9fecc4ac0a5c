"""A request that keeps coming is answered with the commands that carried it out."""

import pytest

from stillroom_palace.model.entries import Skip
from stillroom_palace.transfer.agents.claude_code_wording import user_text
from tests.palace.asking import TASKS, Project, quoted, turn
from tests.palace.recall.library import default_model
from tests.palace.sessions import edit, fail, run

REVIEWS = ("review PR 11", "Can you review pull request 12?", "please review PR #13")
CHECKLIST = " ".join(
    f"Look at what the change does to {path}: {task.lower()}." for task, path, _ in TASKS * 2
)


@pytest.fixture
def project(palace):
    return Project(palace, default_model())


def reviewed(project, prompts=REVIEWS):
    for task, path, reply in TASKS:
        project.session(turn(task, edit(path), run("pytest -q"), reply=reply))
    for number, prompt in enumerate(prompts, 11):
        steps = (
            run("ls -la"),
            fail(f"gh pr checks {number} --wait", "unknown flag: --wait"),
            run(f"gh pr diff {number}"),
            run(f"gh api repos/acme/shop/pulls/{number}/comments"),
            run(f"sudo ./preview {number}"),
            run(f"python scratch_{'abc'[number - 11]}.py"),
            run("pytest -q"),
        )
        project.session(turn(prompt, *steps, reply=f"Number {number} has a race in its retry loop."))
    return project


def test_a_routine_gives_the_recurring_commands_that_passed_and_are_its_own(project):
    (routine,) = reviewed(project).routines()
    assert len(routine.sessions) == 3
    assert quoted(routine, "ran") == ["gh pr diff 13", "gh api repos/acme/shop/pulls/13/comments"]
    assert not any("race" in quotation.text for quotation in routine.quotations)


@pytest.mark.parametrize(
    ("prompts", "again", "other"),
    [
        (REVIEWS, "could you review PR 40 for me", "review the wording of the privacy policy"),
        (("/audit 11", "/audit 12 closely", "/audit the newest"), "/audit", "/translate 11"),
        ([f"Number {n}. {CHECKLIST}" for n in (11, 12, 13)], f"Number 40. {CHECKLIST}", "Look at orders.py"),
        (
            ("请审查合并请求 11", "审查一下合并请求 12", "帮我审查合并请求 13"),
            "审查合并请求 40",
            "请修复登录页面",
        ),
    ],
    ids=["typed", "slash command", "template", "unread script"],
)
@pytest.mark.parametrize("with_model", [True, False])
def test_only_the_same_request_brings_a_routine_back(palace, prompts, again, other, with_model):
    project = reviewed(Project(palace, default_model() if with_model else None), prompts)
    assert "gh pr diff 13" in quoted(project.matching(again), "ran")
    assert project.matching(other) is None
    assert project.matching("go ahead") is None


def test_a_session_that_has_just_carried_it_out_is_not_told(project):
    assert reviewed(project).matching("review PR 40", session="s8") is None


def test_two_sessions_make_no_routine(project):
    assert reviewed(project, REVIEWS[:2]).routines() == []


def test_committing_is_no_routine(project):
    turns = [turn("commit this", run("launcher git status"), run("git commit -m done")) for _ in TASKS]
    assert project.after_tasks(*turns).routines() == []


def test_a_forgotten_command_is_no_longer_quoted(project):
    assert reviewed(project).routines()
    with project.palace.database.writing() as db:
        db.execute("DELETE FROM entries WHERE target = 'gh pr diff 13'")
    (routine,) = project.routines()
    assert "gh pr diff 13" not in quoted(routine, "ran")


@pytest.mark.parametrize("name", ["/review", "/fix"])
def test_a_bare_slash_command_is_a_routine_and_the_prompt_before_it_is_not(project, name):
    written = f"<command-message>{name[1:]}</command-message>\n<command-name>{name}</command-name>"
    assert user_text(written) == user_text(name)
    for task, path, reply in TASKS:
        project.session(turn(task, edit(path), reply=reply))
    project.after_tasks(*([user_text(written), *run(f"gh pr diff {n}")] for n in (11, 12, 13)))
    (routine,) = project.routines()
    assert (quoted(routine), quoted(routine, "ran")) == ([name], ["gh pr diff 13"])
    assert project.matching(name) == routine


@pytest.mark.parametrize("written", ["/compact", "<command-name>/theme</command-name>"])
def test_a_command_that_the_host_answers_is_no_request(written):
    assert user_text(written) == Skip("slash_command")
