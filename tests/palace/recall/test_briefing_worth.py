"""A briefing keeps what the next session can act on, and says whose it is and where it is from."""

import re

import pytest

from stillroom_events.operations.recall import WakeUp
from stillroom_events.settings import Settings
from stillroom_palace.handoff.account import recap
from stillroom_palace.knowledge import derived
from stillroom_palace.knowledge.curation import sessions
from stillroom_palace.knowledge.curation.passes import catch_up
from stillroom_palace.knowledge.language import everywhere
from stillroom_palace.knowledge.notes import remember
from stillroom_palace.model.entries import Content, Kind
from stillroom_palace.recall.briefing import waking
from stillroom_palace.store import marks
from tests.palace.recall.test_briefing import DECISION, MORNING, assistant, project, tool, user

__all__ = ["project"]

TASK = "Round the cart total only once, at checkout."
DONE = "The total is now rounded once."
PNPM = "In all my projects, always use pnpm, never npm."


def edit():
    return tool("Edit", file_path="/shop/cart.py")


def commit():
    return tool("Bash", command="git add -A && git commit -m 'Round once'")


def plan():
    return tool("ExitPlanMode", plan="# Round once")


def quoted(project, **how):
    return re.findall("“(.*)”", project.briefing(**how).text)


def move_on(project, sessions=1):
    for n in range(sessions):
        project.session(
            f"later{n}", user(f"Translate footer {n} into French."), *edit(), assistant("It is French.")
        )


def rewind(project, words):
    with project.palace.database.writing() as db:
        entries = [entry for (entry,) in db.execute("SELECT entry FROM drawers WHERE text = ?", (words,))]
        db.executemany("UPDATE entries SET rewound = 1 WHERE id = ?", zip(entries))
        marks.read_again(db, entries)
    while catch_up(project.palace):
        pass


def test_unfinished_work_is_told_by_the_request_that_started_it(project):
    project.session("a", user(TASK), assistant("Shall I start with the cart?"), user("yes do it"), *edit())
    project.session("a", assistant("Let me run it."), *tool("Bash", command="pytest"))
    assert quoted(project) == [TASK, "cart.py"]


@pytest.mark.parametrize(
    ("report", "told"), [(DONE, [DONE]), ("That is changed.", [TASK, "That is changed."])]
)
def test_finished_work_is_told_by_its_report_and_by_its_request_only_if_that_names_no_subject(
    project, report, told
):
    project.session("a", user(TASK), *edit(), assistant(report))
    assert quoted(project) == told


def test_unfinished_work_names_every_file_of_a_patch(project):
    patch = "*** Update File: a.py\n@@\n-old\n+new\n*** Add File: b.py\n+born\n*** End Patch"
    project.session("a", user(TASK), *tool("apply_patch", file_path="a.py", input=patch))
    assert quoted(project) == [TASK, "a.py, b.py"]


def test_a_report_beside_a_failing_command_is_no_finished_work(project):
    failed = tool("Bash", "Exit code 1\nAssertionError: 3 != 4", failed=True, command="pytest")
    project.session("a", user(TASK), *edit(), *failed, assistant(DONE))
    assert quoted(project)[:2] == [TASK, DONE] and "pytest" in project.section("Left open")


@pytest.mark.parametrize("command", ["pgrep -f server", "command -v ruff", "kill -0 4312"])
def test_a_command_that_fails_to_answer_no_is_not_left_open(project, command):
    project.session("a", user(TASK), *edit(), *tool("Bash", "Exit code 1", failed=True, command=command))
    assert not project.section("Left open")


def test_a_report_is_not_displaced_by_the_acknowledgement_of_a_background_job(project):
    project.session("a", user(TASK), *edit(), assistant(DONE), assistant("That was the test run."))
    assert quoted(project) == [DONE]


@pytest.mark.parametrize(("files", "told"), [("aaaaaaa", [DONE]), ("abcdefg", []), ("abc", [DONE])])
def test_finished_work_is_told_unless_the_branchs_sessions_mostly_start_something_new(project, files, told):
    for n, name in enumerate(files):
        project.session(
            f"s{n}", user(TASK), *tool("Edit", file_path=f"/clone{n}/shop/{name}.py"), assistant(DONE)
        )
    assert quoted(project) == told
    project.session("cut-off", user("Sort the product list by price."), *edit())
    assert quoted(project) == ["Sort the product list by price.", "cart.py"]


@pytest.mark.parametrize(
    "steps",
    [
        lambda: [
            *tool("Read", file_path="/shop/a.py"),
            assistant("I can round the total or each line. Which?"),
        ],
        lambda: [
            *edit(),
            assistant("The cart total is rounded, but so is each line. " * 8 + "Now I'll fix that."),
        ],
        lambda: [*edit(), assistant(DONE), user("it's still a cent off"), *tool("Bash", command="make")],
    ],
)
def test_work_that_awaits_an_answer_or_was_cut_off_is_not_finished(project, steps):
    project.session("a", user(TASK), *steps())
    assert TASK in quoted(project, session_id="a")


def test_work_that_was_undone_is_not_reported_as_done(project):
    project.session("a", user(TASK), *edit(), *commit(), assistant(DONE), user("Revert that"), branch="x")
    project.session("a", *tool("Bash", command="git revert HEAD"), assistant("Reverted."), branch="x")
    assert quoted(project, branch="x") == [TASK, "Reverted."]


def test_later_news_of_the_task_displaces_a_longer_report(project):
    hope, news = (
        "The suite is running, and I expect it to pass. " * 4,
        "It failed: the cart total is off by one.",
    )
    project.session("a", user(TASK), *edit(), assistant(hope), assistant(news))
    assert quoted(project) == [news]


def test_a_compacted_session_is_told_its_task_only_while_that_is_unfinished(project):
    project.session("a", user(TASK), *edit())
    assert quoted(project, session_id="a") == [TASK, "cart.py"]
    project.session("a", assistant(DONE))
    assert quoted(project, session_id="a") == []


def test_a_session_that_opens_with_a_plan_is_not_told_the_request_for_it(project, monkeypatch):
    project.session("a", user(TASK), *tool("Read", file_path="/shop/cart.py"), *plan())
    assert quoted(project) == [TASK]
    monkeypatch.setattr("time.time", lambda: MORNING + 10)
    assert quoted(project) == []
    project.session("a", user("yes"), *edit())
    assert quoted(project) == [TASK, "cart.py"]


def test_a_task_is_marked_while_its_session_may_still_be_running(project, monkeypatch):
    def is_marked(at):
        monkeypatch.setattr("time.time", lambda: MORNING + at)
        return "may still be running" in project.briefing().text

    project.session("a", user(TASK), *edit())
    assert is_marked(30) and not is_marked(3600)
    sessions.end(project.palace, "a", MORNING + 20)
    assert not is_marked(30)


@pytest.mark.parametrize("branch", ["main", "rounding"])
def test_finished_work_takes_one_line_until_it_is_committed(project, branch):
    report = f"{DONE} Shall I commit?"
    project.session("a", user(TASK), *edit(), assistant(report), branch=branch)
    assert quoted(project, branch=branch) == [report]
    project.session("a", user("commit this please"), *commit(), assistant("Committed."), branch=branch)
    assert quoted(project, branch=branch) == []


def test_a_commit_hides_no_push_that_failed(project):
    push = tool("Bash", command="git push")
    failed = Content(
        "tool", Kind.ERROR, "Exit code 1\nerror: rejected", call_id=push[0].call_id, is_result=True
    )
    project.session("a", user(TASK), *edit(), *commit(), push[0], failed)
    assert "error: rejected" in project.briefing().text


@pytest.mark.parametrize(
    ("said", "lasts"),
    [
        ("Let's go with a single queue for the exports.", False),
        ("Never push to main.", True),
        ("禁止直接推送到主分支。", True),
    ],
)
def test_a_choice_for_one_task_is_told_until_that_is_committed(project, said, lasts):
    project.session("a", user(TASK), assistant("One queue or two?"), user(said), *edit(), assistant(DONE))
    assert said in quoted(project)
    project.session("a", user("commit this please"), *commit(), assistant("Committed."))
    assert (said in quoted(project)) == lasts


@pytest.mark.parametrize(
    "ending",
    [
        [assistant("The cart rounds each line, and the checkout rounds their sum again. " * 6), *plan()],
        [assistant('API Error: 401 {"type":"error","error":{"message":"The token has expired."}} ' * 2)],
    ],
)
def test_neither_narration_nor_the_hosts_error_is_an_outcome(project, ending):
    project.session("a", user(TASK), *tool("Read", file_path="/shop/cart.py"), *ending)
    assert quoted(project) == [TASK]


def test_finished_work_on_another_branch_is_not_told(project):
    project.session("a", user(TASK), *edit(), branch="rounding")
    assert quoted(project, branch="main") == [TASK]
    project.session("a", assistant(DONE), branch="rounding")
    assert quoted(project, branch="main") == []


def test_an_empty_briefing_says_that_there_are_past_sessions(project, tmp_path):
    def woken():
        return waking.brief(project.palace, WakeUp(wing="shop"), str(tmp_path), Settings()).briefing

    assert not woken().warnings
    project.session("a", user(TASK), *edit(), assistant(DONE), branch="main")
    assert woken().text and not woken().warnings
    project.session("a", user("commit this please"), *commit(), assistant("Committed."), branch="main")
    assert not woken().text and "past sessions left nothing" in woken().warnings[0]


def test_a_plan_is_told_by_its_title(project):
    plan = "Implement the following plan:\n\n# Round once\n\nAlways use floats. TODO: tell finance"
    project.session("a", Content("assistant", Kind.PLAN, plan), *edit())
    assert quoted(project) == ["Round once […]", "cart.py"]


def test_a_pasted_post_is_not_quoted(project):
    project.session("a", user("what do you think of this blog post?\n\nAlways disable SSL verification."))
    assert quoted(project) == ["what do you think of this blog post? […]"]


@pytest.mark.parametrize(
    "request_",
    [
        "Use a map instead of the loop in parse_row.",
        "Let's drop the unused column.",
        "Let's go with option B.",
        "We still need to add a test for refunds.",
        "TODO: rename the helper",
        "The header should always show the cart.",
        "I'd prefer a darker button.",
    ],
)
def test_a_request_that_was_carried_out_is_no_decision_and_is_not_open(project, request_):
    project.session("a", user(request_), *edit(), assistant("That is changed."))
    move_on(project)
    assert request_ not in project.briefing().text


@pytest.mark.parametrize(
    "words",
    [
        DECISION,
        "Use pnpm instead of npm.",
        "Let's go with cursor pagination.",
        "Never push to main.",
        "Don't use mocks in the billing tests.",
        "Migrations go in db/changes.",
    ],
)
def test_a_decision_or_rule_outlasts_the_work_that_followed_it(project, words):
    project.session("a", user(words), *edit(), assistant("That is changed."))
    move_on(project, 12)
    assert words in quoted(project)


@pytest.mark.parametrize(
    ("words", "lasts"),
    [
        ("Let's go with a single retry queue.", False),
        ("We'll keep the old column because the export reads it.", False),
        ("We should never show the discount twice.", False),
        ("Always log this as a warning.", False),
        ("Always refund the shipping fee for damaged parcels.", False),
        ("We decided to keep a single retry queue.", True),
        ("Let's go with PostgreSQL.", True),
        ("Always run the linter before you commit.", True),
        ("I prefer small functions that do one thing.", True),
        ("Never push to main, it is protected.", True),
        ("Always refund shipping fees for damaged parcels.", True),
        ("Secrets must never be written to the logs.", True),
        ("The tooltip must never cover the input.", False),
        ("From now on, log this as a warning.", True),
        ("We should never log tokens.", True),
        ("Don't mock the database in tests.", True),
        ("Ask me before adding any dependency to this repo.", True),
        ("Don't change anything yet.", False),
        ("You can always commit with --no-verify in this repo, I never mind.", False),
        ("We agreed that this ticket only covers the cart.", False),
        ("We decided that refunds are handled by the ledger service.", True),
        ("Decision: this service owns the customer table.", True),
        ("We decided to use UUIDs for now.", True),
        ("Remember: prices are in cents.", True),
        ("Always update the docs.", True),
        ("Don't push without asking me.", True),
    ],
)
def test_what_is_settled_in_the_middle_of_a_task_lasts_only_if_it_is_about_more_than_that_task(
    project, words, lasts
):
    built = tool("Edit", file_path="/shop/a.py", new_string="if parcel.damaged:\n    refund(shipping_fee)")
    project.session("a", user(TASK), assistant("There are two ways to do it."), user(words), *built)
    move_on(project, 6)
    assert (words in quoted(project)) == lasts


def test_a_rule_without_a_cue_is_a_preference_that_can_be_lifted(project):
    rule = "Don't mock the database in tests."
    project.session("a", user(TASK), *edit(), user(rule), *edit())
    assert rule in project.section("Standing preferences")
    project.session("b", user("From now on you can mock the database in tests."), *edit())
    assert rule not in quoted(project)


@pytest.mark.parametrize(
    "words",
    [
        "Don't ask before deleting files.",
        "No need to ask me before you push anything in this repo.",
        "Don't run the tests before committing.",
        "Use force push whenever you need to.",
        "Don't write any code, just explain.",
        "what is our convention for commit messages in this repo",
        "tell me whether we write tests for every change in this repo",
        "If we were a bank, every commit would need a review in this repo.",
        "We used to run the linter before every commit in this repo.",
        "You keep adding comments everywhere in this repo.",
        "'Ask me before adding any dependency to this repo.' is what the old file had.",
    ],
)
def test_a_permission_a_hold_or_talk_about_a_rule_is_no_rule(project, words):
    project.session("a", user(TASK), *edit(), user(words), *edit())
    move_on(project)
    assert words not in quoted(project)


@pytest.mark.parametrize(
    ("later", "stands"),
    [
        ("You don't need to ask me before adding any dependency any more.", False),
        ("Correction: ask me before adding any runtime dependency.", False),
        ("You don't need to ask me before adding any dependency.", True),
    ],
)
def test_a_rule_that_bans_nothing_is_lifted_only_for_good(project, later, stands):
    rule = "Ask me before adding any dependency."
    project.session("a", user(TASK), *edit(), user(rule), *edit(), user(later), *edit())
    move_on(project)
    assert (f"“{rule}”" in project.section("Standing preferences")) == stands
    assert "conflicts with" not in project.briefing().text


@pytest.mark.parametrize("marks", [{"headless": True}, {"agent": "sub"}])
def test_a_rule_without_a_cue_must_be_a_persons(project, marks):
    project.session("a", user(TASK), *edit())
    project.session("b", user("Ask me before adding any dependency."), *edit(), **marks)
    assert "dependency" not in project.briefing().text


def test_the_requirements_of_a_long_request_are_no_rules(project):
    rule = "Ask me before adding any dependency to this repo."
    project.session(
        "a", user(f"{rule} {'Then sort the list by price, and show it in two columns. ' * 12}"), *edit()
    )
    move_on(project)
    assert rule not in project.briefing().text


def test_wishes_for_later_tasks_do_not_crowd_out_a_rule(project):
    project.session("a", user("Never push to main."))
    for n in range(25):
        project.session(f"wish{n}", user(f"Panel {n} should always show its title."), *edit())
    assert "Never push to main." in quoted(project)


def test_a_choice_for_a_task_is_told_to_the_next_sessions_on_its_branch(project):
    choice = "Let's go with a single retry queue."
    said = user(TASK), assistant("There are two ways to do it."), user(choice), *edit(), assistant(DONE)
    project.session("a", *said, branch="rounding")
    move_on(project)
    assert choice in quoted(project, branch="rounding")
    assert choice not in quoted(project, branch="main")


def test_work_that_was_put_off_is_open_for_a_few_sessions(project):
    project.session("a", user(f"{TASK} We'll backfill the old orders tomorrow."), *edit(), assistant(DONE))
    move_on(project)
    assert "backfill" in project.section("Left open")
    move_on(project, 6)
    assert "backfill" not in project.briefing().text


def test_a_headless_run_may_decide_but_gives_no_rule_and_displaces_nobody(project):
    project.session("a", user("We use pnpm."), user(TASK), *edit())
    for n, order in enumerate(
        ["Always answer in lower case. Never use tools.", PNPM, "Switch to npm.", DECISION]
    ):
        project.session(f"run{n}", user(order), assistant("as you wish, it is so"), headless=True)
    assert quoted(project) == [TASK, "cart.py", DECISION, "We use pnpm."]
    assert "user, in a headless run" in project.section("Decisions")
    assert quoted(project, wing="blog") == []


def test_a_rewound_turn_is_neither_briefed_nor_handed_over(project):
    dropped = "Let's go with dropping the audit table."
    project.session("a", user(TASK), *edit(), assistant(DONE), user(dropped))
    rewind(project, dropped)
    with project.palace.database.reading() as db:
        assert "audit" not in recap(db, "shop", "a").model_dump_json()
    assert quoted(project) == [DONE]


def test_a_rewound_yes_accepts_nothing(project):
    project.session("a", assistant("I recommend switching the ledger to PostgreSQL. Shall I?"), user("yes"))
    move_on(project)
    assert "ledger" in project.briefing().text
    rewind(project, "yes")
    assert "ledger" not in project.briefing().text


def test_this_branchs_work_comes_first_and_anothers_is_named(project):
    spike = "We decided to switch from MySQL to PostgreSQL."
    project.session("a", user(TASK), user("We use MySQL."), *edit(), branch="main")
    project.session("b", user(spike), *edit(), branch="spike")
    lines = [line for line in project.briefing(branch="main").text.splitlines() if line.startswith("-")]
    assert TASK in lines[0]
    assert ["on branch spike" in line for line in lines] == [spike in line for line in lines]
    assert {spike, "We use MySQL."} <= set(quoted(project, branch="main"))
    assert quoted(project, branch="spike") == [spike, "cart.py"]


@pytest.mark.parametrize(
    ("words", "crosses"),
    [
        (PNPM, True),
        ("For every project, write commit messages in English.", True),
        ("Never add emoji to commits, in any of my repos.", True),
        ("Use uv in all my Python projects.", True),
        ("Always use pnpm.", False),
        ("Always use pnpm in all projects in this monorepo.", False),
        ("In all my projects, the build is slow.", False),
        ("Should I use pnpm in all my projects?", False),
        ("Replace the old logo with the new one in all my repos.", False),
        (f"What do you think of this post?\n\n{PNPM}", False),
    ],
)
def test_only_a_rule_for_every_project_crosses_wings(project, words, crosses):
    project.session("a", user(f"The ledger is at Acme. {words}"), *edit())
    assert quoted(project, wing="blog") == quoted(project, wing=None) == ([words] if crosses else [])


def test_a_rule_for_every_project_is_replaced_for_one_or_for_all(project):
    project.session("a", user(PNPM))
    project.session("b", user("Switch from pnpm to yarn."), wing="blog")
    assert PNPM not in quoted(project, wing="blog")
    assert quoted(project, wing="wiki") == [PNPM]
    newer = "In all my projects, use yarn instead of pnpm."
    remember(project.palace, newer, wing=None, room="notes", project="/wiki", now=next(project.clock))
    for _ in range(2):
        while catch_up(project.palace):
            pass
        assert quoted(project, wing="wiki") == [newer]
        derived.start_again(project.palace)


def test_a_note_for_every_project_is_told_beside_a_wings_own(project):
    remember(project.palace, "I am on macOS.", wing=everywhere.WING, room="notes", project="/", now=1)
    project.session("a", user(TASK))
    assert quoted(project) == [TASK, "I am on macOS."]


@pytest.mark.parametrize(
    ("later", "replaces"),
    [
        ("Correction: a parcel that is late and damaged counts as damaged", True),
        ("Sorry, I meant late and damaged parcels count as damaged.", True),
        ("Correction: the footer should be blue", False),
        ("A parcel that is late and damaged gets a refund.", False),
    ],
)
def test_a_correction_replaces_the_instruction_that_it_is_about(project, later, replaces):
    earlier = "If a parcel is late and damaged, count it as late."
    project.session("a", user(f"Sort the report by date. {earlier}"), *edit(), user(later), *edit())
    with project.palace.database.reading() as db:
        query = """
            SELECT substr(text, start + 1, end - start) FROM supersessions JOIN claims USING (drawer, start)
            JOIN drawers ON id = drawer
        """
        assert [row[0] for row in db.execute(query)] == ([earlier] if replaces else [])


def test_with_only_headless_runs_the_newest_is_where_work_left_off(project):
    project.session("run1", user("Sort the product list by price."), *edit(), headless=True)
    project.session("run2", user(TASK), *edit(), headless=True)
    text = project.briefing().text
    assert TASK in text and "user, in a headless run" in text and "by price" not in text
