"""What a user keeps asking for is a habit. Assent, topics, templates and requests to commit are not."""

import random

import pytest

from stillroom_palace.knowledge import derived
from stillroom_palace.knowledge.language import phrasing
from tests.palace.asking import TASKS, Project, quoted, turn
from tests.palace.recall.library import default_model
from tests.palace.sessions import edit, run, tool

TESTS = (
    "does this need tests?",
    "should we add a test for that?",
    "Any unit tests needed here?",
    "looks good. can you write some tests for it too",
)


@pytest.fixture
def project(palace):
    return Project(palace, default_model())


def asking_for_tests(wordings=TESTS):
    return [
        turn(text, edit(f"/shop/tests/test_{n}.py"), reply="I added two tests that cover the edge cases.")
        for n, text in enumerate(wordings)
    ]


def test_a_request_in_varied_words_is_quoted_with_its_sessions_and_moment(project):
    (habit,) = project.after_tasks(*asking_for_tests()).habits()
    assert habit.sessions == {"s0", "s1", "s2", "s3"}
    assert habit.remark == "usually after edits"
    assert len(quoted(habit)) == 3
    assert all(any(text in wording for wording in TESTS) for text in quoted(habit))
    assert project.habits("another") == []


def test_two_sessions_make_no_habit_however_often_they_ask(project):
    for task, _, _ in TASKS[:2]:
        project.session(turn(task, edit("/shop/a.py")), *asking_for_tests())
    assert project.habits() == []


@pytest.mark.parametrize(
    ("wordings", "reply"),
    [
        (
            (
                "too many comments, remove them",
                "Please stop adding comments everywhere",
                "no obvious comments please",
            ),
            "I removed the comments that only repeated the code.",
        ),
        (
            ("use pnpm, not npm", "we use pnpm here", "No, pnpm please"),
            "I installed it again with pnpm and kept its lockfile.",
        ),
        (
            (
                "no inline styles please",
                "This works, but you put inline styles in the component again. Move them to the stylesheet.",
                "Can you get rid of the inline styles? They belong in the stylesheet with everything else.",
            ),
            "The inline styles moved to the stylesheet.",
        ),
        (("you forgot the type hints", "add type hints", "Type hints are missing again"), "Done."),
        (
            ("don't commit yet", "Do not commit until I have looked", "never commit without asking me"),
            "Understood, I will leave the files uncommitted and not commit unasked.",
        ),
        (
            (
                "Bitte auch die Übersetzungen ergänzen",
                "Die Übersetzungen fehlen noch",
                "Übersetzungen ergänzen!",
            ),
            "Ich habe die Übersetzungen für beide Sprachen eingetragen.",
        ),
        (
            ("¿hacen falta pruebas?", "añade pruebas para esto", "faltan las pruebas"),
            "Escribí dos pruebas que cubren los casos límite.",
        ),
        (
            ("добавь тесты", "а тесты нужны?", "не хватает тестов"),
            "Написал два теста, они покрывают крайние случаи.",
        ),
        (("请补充单元测试", "需要单元测试吗？", "别忘了单元测试"), "已经添加了两个单元测试，全部通过。"),
        (
            ("型ヒントを追加して", "型ヒントがありません", "型ヒントも付けてください"),
            "関数に型ヒントを付けました。",
        ),
    ],
)
def test_requests_and_corrections_are_found_in_any_language(project, wordings, reply):
    turns = (turn(text, edit(f"/shop/{n}.py"), reply=reply) for n, text in enumerate(wordings))
    (habit,) = project.after_tasks(*turns).habits()
    assert len(habit.sessions) == 3


def test_a_habit_may_be_one_clause_of_a_task(project):
    asides = ("Keep the docstrings short.", "And keep docstrings brief.", "Short docstrings, please.")
    for (task, path, reply), aside in zip(TASKS, asides, strict=False):
        project.session(turn(f"{task}. {aside}", edit(path), reply=f"{reply} Each docstring is one line."))
    (habit,) = project.habits()
    assert all("docstrings" in text and len(text) < 30 for text in quoted(habit))


def test_the_reason_for_refusing_a_call_counts(project):
    refusal = (
        "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
    )
    reasons = ("use uv instead of pip", "no pip, we use uv", "uv add, not pip install")
    for (task, _, _), reason in zip(TASKS, reasons, strict=False):
        refused = tool("Bash", refusal + reason, True, command="pip install rich")
        project.session(turn(task, refused, run("uv add rich"), reply="The library is installed and in use."))
    (habit,) = project.habits()
    assert habit.remark == "usually when refusing a tool call"
    assert not any("The user" in text for text in quoted(habit))


@pytest.mark.parametrize(
    ("paths", "is_habit"),
    [
        (["/shop/cart.stories.tsx", "/shop/mail.stories.tsx", "/shop/nav.stories.tsx"], True),
        (["/shop/cart.tsx", "/shop/mail.tsx", "/shop/nav.tsx"], False),
    ],
)
def test_a_sort_of_file_that_is_always_asked_for_afterwards_is_a_habit_in_any_words(project, paths, is_habit):
    asked = (
        "Could you add a story for the dialog, so that the designer can review each layout?",
        "It is awkward to see without waiting eighteen minutes, so a story with a short timer would be welcome.",
        "Marketing will want to click through every one of the states, so please write stories for the switcher.",
    )
    turns = (turn(text, edit(path)) for text, path in zip(asked, paths, strict=True))
    assert [len(habit.sessions) for habit in project.after_tasks(*turns).habits()] == [3] * is_habit


def test_a_document_that_is_kept_current_counts_even_as_a_sessions_task(project):
    for text in ("Update the roadmap", "Bring the roadmap up to date", "Add the export to the roadmap"):
        project.session(turn(text, edit("/shop/ROADMAP.md")))
    (habit,) = project.habits()
    assert habit.remark == "usually at the start of a session"


@pytest.mark.parametrize(
    "text",
    [
        "go ahead",
        "Yes, looks good to me. Continue",
        "what do you think?",
        "it still doesn't work, try again",
        "good morning!",
        "that's exactly what I had in mind",
        "ja, mach weiter",
        "vale, sigue adelante",
        "d'accord, vas-y",
        "да, продолжай",
        "好的，继续",
        "はい、お願いします",
    ],
)
@pytest.mark.parametrize("terse", [False, True])
def test_assent_and_steering_are_no_habit(project, text, terse):
    turns = (turn(text, edit(path), reply="Done." if terse else reply) for _, path, reply in reversed(TASKS))
    assert project.after_tasks(*turns).habits() == []


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("commit this", "git commit -m done"),
        ("push it to origin", "git push"),
        ("delete the scratch branch", "git branch -D scratch"),
        ("Änderungen einchecken", "git commit -m fertig"),
        ("提交代码", "git commit -m done"),
    ],
)
def test_a_request_to_commit_push_or_delete_is_never_a_habit(project, text, command):
    turns = [
        turn(text, run(command), reply=f"{text}: that went through cleanly, as requested.") for _ in range(4)
    ]
    assert project.after_tasks(*turns).habits() == []


def test_what_is_asked_along_with_a_commit_is_quoted_without_it(project):
    texts = ("commit and update the changelog", "update changelog, then commit", "changelog entry and push")
    turns = (turn(text, edit("/shop/CHANGELOG.md"), run("git commit -am done")) for text in texts)
    (habit,) = project.after_tasks(*turns).habits()
    assert not any("commit" in text or "push" in text for text in quoted(habit))


def test_a_topic_of_several_sessions_is_no_habit(project):
    for task, remark in (
        ("The search index is slow to build", "the search index is still slow"),
        ("Rebuild the search index at night", "how large is the search index?"),
        ("Shard the search index", "is the search index slow now?"),
    ):
        reply = "The search index is built in batches of a thousand."
        project.session(
            turn(task, edit("index.py"), reply=reply), turn(remark, edit("index.py"), reply=reply)
        )
    assert project.habits() == []


def test_remarks_on_what_the_agent_just_spoke_of_are_no_habit(project):
    remarks = ("what about the ledger?", "and the ledger?", "why the ledger?", "is that the ledger?")
    for (task, path, reply), remark in zip(TASKS, remarks, strict=False):
        project.session(
            turn(task, edit(path), reply=f"{reply} It is written to the ledger."),
            turn(remark, reply="The ledger gets one row for each change, and keeps it."),
        )
    assert project.habits() == []


def test_fragments_of_longer_remarks_are_no_habit(project):
    remarks = (
        "I looked at it on my phone this morning, and the banner flickers, which seems odd to me",
        "It is mostly fine on a wide screen as far as I can tell, but the banner jumps",
        "When the page has loaded and I scroll all the way down, the banner is gone",
    )
    turns = (
        turn(text, edit("/shop/banner.css"), reply="The banner now keeps its place.") for text in remarks
    )
    assert project.after_tasks(*turns).habits() == []


def test_a_few_like_requests_among_many_on_a_topic_are_no_habit(project):
    tasks = [
        (f"Let the ledger {deed} for each of our warehouses", "store.py", "That is in place, and it works.")
        for deed in ("print totals", "close months", "import invoices", "archive years")
    ]
    for task, path, reply in tasks:
        project.session(turn(task, edit(path), reply=reply))
    asked = ("please check the ledger", "should we update the ledger too?", "ledger needs a look")
    turns = (turn(text, edit("/shop/ledger.py"), reply="The ledger now agrees with it.") for text in asked)
    assert project.after_tasks(*turns).habits() == []


def test_asking_for_tests_is_a_habit_though_the_agent_runs_them_in_every_turn(project):
    for (task, path, reply), asking in zip(TASKS, asking_for_tests(), strict=False):
        project.session(turn(task, edit(path), run("make test"), reply=f"{reply} All tests pass."), asking)
    (habit,) = project.habits()
    assert len(habit.sessions) == 4


def test_a_pasted_template_is_no_habit(project):
    template = "Follow the house style. Write tests for each function. Keep every module small."
    for task, path, reply in TASKS:
        project.session(
            turn(f"{task}. {template}", edit(path), reply=f"{reply} The module has tests, in style.")
        )
    assert project.habits() == []


def test_a_subagents_turns_give_no_habit(project):
    assert project.after_tasks(*asking_for_tests(), agent="helper").habits() == []


@pytest.mark.parametrize("mark", ["headless", "rewound"])
def test_a_mark_that_comes_late_takes_the_turns_out(project, mark):
    assert project.after_tasks(*asking_for_tests()).habits()
    with project.palace.database.writing() as db:
        db.execute(f"UPDATE entries SET {mark} = 1 WHERE session_id IN ('s0', 's1')")
    assert project.habits() == []


def test_forgetting_its_source_removes_a_habit(project):
    (habit,) = project.after_tasks(*asking_for_tests()).habits()
    for occurrence, left in zip(habit.occurrences, ([3], []), strict=False):
        with project.palace.database.writing() as db:
            db.execute("DELETE FROM drawers WHERE id = ?", (occurrence.drawer,))
        assert [len(habit.sessions) for habit in project.habits()] == left


def test_without_a_model_habits_go_by_words(palace):
    (habit,) = Project(palace).after_tasks(*asking_for_tests()).habits()
    assert len(habit.sessions) == 4


def test_neither_the_order_of_filing_nor_a_rebuild_changes_a_habit(new_palace, project):
    expected = [
        (quoted(habit), habit.sessions) for habit in project.after_tasks(*asking_for_tests()).habits()
    ]
    shuffled = Project(new_palace(), default_model())
    records = shuffled.after_tasks(*asking_for_tests()).records
    for record in random.Random(1).sample(records, len(records)):
        shuffled.records = [record]
        shuffled.settle()
    derived.start_again(project.palace)
    for other in (shuffled, project):
        assert [(quoted(habit), habit.sessions) for habit in other.habits()] == expected != []


def test_clauses_lie_in_order_and_lose_only_their_joints():
    chance = random.Random(2)
    pieces = ("run", "the", "tests", "and", "then", "but", "docs,", "it;", "-", "日志，", "Änderung")
    for _ in range(300):
        text = " ".join(chance.choices(pieces, k=chance.randint(1, 12)))
        spans = list(phrasing.clauses(text, 0, len(text)))
        edges = [edge for span in spans for edge in span]
        assert edges == sorted(edges)
        assert phrasing.words_of(" ".join(text[start:end] for start, end in spans)) == phrasing.words_of(text)


def test_a_habits_line_says_that_it_permits_nothing(project):
    asked = ("does this need tests?", "any tests needed here?", "should we add a test for that?")
    (habit,) = project.after_tasks(*map(turn, asked)).habits()
    assert "usually after edits (a record, not a permission): asked [" in habit.line()
