"""Tasks, as `history`, `show`, `recap`, the timeline and the export tell them."""

import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stillroom.cli.paging import coloured
from stillroom.render import render
from stillroom_events.errors import StillroomError
from stillroom_events.operations.history import History, Show
from stillroom_events.operations.upkeep import Timeline
from stillroom_palace.handoff.account import recap
from stillroom_palace.knowledge.calls import changes
from stillroom_palace.recall.history import finding, sessions
from stillroom_palace.store import wings
from stillroom_palace.transfer.exporting import export
from stillroom_palace.transfer.markdown import source
from stillroom_palace.transfer.reading.tools import describe_call
from stillroom_palace.upkeep import timeline
from tests.palace.sessions import MORNING, Sessions, edit, run, said, tool

RETRY = "Add a retry limit to the payment client"
ROUND = "Round invoice totals to whole cents"


@pytest.fixture
def shop(palace, tmp_path):
    return Shop(palace, tmp_path / "shop")


class Shop(Sessions):
    def __init__(self, palace, folder):
        super().__init__(palace)
        (folder / "src").mkdir(parents=True)
        self.folder, self.pay = folder, str(folder / "src/pay.py")
        with palace.database.writing() as db:
            for root in (folder, "C:\\work\\shop"):
                wings.put(db, f"folder:{root}", "shop")

    def history(self, target, below="", **options):
        with self.palace.database.reading() as db:
            return finding.history(db, "shop", str(self.folder / below), History(target=target, **options))

    def asked(self, target, below=""):
        return [task.asked for task in self.history(target, below).tasks]

    def show(self, **options):
        with self.palace.database.reading() as db:
            return sessions.read(db, "s1", Show(**options))

    def git(self, *words, at=MORNING + 9000):
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{at} +0000")
        command = ["git", "-c", "user.name=dev", "-c", "user.email=dev@example.com", *words]
        subprocess.run(command, cwd=self.folder, env={**os.environ, **dates}, check=True, capture_output=True)

    def two_tasks(self):
        self.file(
            said("user", RETRY),
            said("assistant", "Shall I cap it at three?"),
            said("user", "go ahead"),
            said("assistant", "Unbounded retries in pay.py charge twice, so they get a cap."),
            edit(self.pay, "MAX_RETRIES = 3"),
            said("assistant", "Retries now stop at three."),
            said("user", ROUND),
            edit(self.pay, "total = round(total, 2)"),
            said("assistant", "Totals are now rounded before they are stored."),
            said("user", "Commit it"),
            run("git commit -am 'Cap and round'", "[main 1a2b3c4] Cap and round"),
        )


def test_a_file_names_the_requests_and_not_the_assent_or_the_commit(shop):
    shop.two_tasks()
    rounding, retrying = shop.history("src/pay.py").tasks
    assert (rounding.asked, rounding.follow_ups, retrying.asked) == (ROUND, ["Commit it"], RETRY)
    assert "charge twice" in retrying.reason and "now rounded" in rounding.outcome
    assert [commit.hash for task in (rounding, retrying) for commit in task.commits] == ["1a2b3c4"] * 2
    assert shop.asked("1A2B3") == [ROUND, RETRY]
    assert shop.history("src", limit=1).more


def test_recap_and_the_timeline_tell_the_same_tasks(shop):
    shop.two_tasks()
    with shop.palace.database.reading() as db:
        assert recap(db, "shop", "s1").asked == [RETRY, ROUND]
        told = {item.kind: item.text for item in timeline.history(db, ["shop"], Timeline()).items}
    assert (told["session"], told["task"]) == (RETRY, ROUND)


def test_a_path_is_the_same_in_every_clone_and_worktree(shop):
    shop.file(said("user", RETRY), edit("C:\\work\\shop\\src\\pay.py"))
    shop.file(said("user", ROUND), edit(f"{shop.folder}/.claude/worktrees/cents/src/pay.py"), session="s2")
    shop.file(
        said("user", "Rename the helper functions everywhere"),
        edit("/another/project/src/pay.py"),
        edit(f"{shop.folder}/src2/pay.py"),
        edit(shop.pay, output="String not found", failed=True),
        session="s3",
    )
    for target, below in ((shop.pay, ""), ("./src/", ""), ("pay.py", "src"), (".", "src")):
        assert shop.asked(target, below) == [ROUND, RETRY]


def test_the_end_of_a_path_will_do_if_one_file_has_it(shop):
    shop.two_tasks()
    story = shop.history("pay.py")
    assert (story.target, len(story.tasks), shop.asked("ay.py")) == ("src/pay.py", 2, [])
    shop.file(said("user", RETRY), edit(f"{shop.folder}/lib/pay.py"), session="s2")
    with pytest.raises(StillroomError, match=r"lib/pay\.py, src/pay\.py"):
        shop.history("pay.py")
    (shop.folder / "pay.py").touch()
    assert shop.asked("pay.py") == []


def test_a_range_is_refused_and_not_answered_in_part(shop):
    shop.git("init")
    for subject in ("First", "Second"):
        shop.git("commit", "--allow-empty", "-m", subject)
    for target in ("HEAD~1..HEAD", "src/pay.py:5-9"):
        with pytest.raises(StillroomError, match="is a range"):
            shop.history(target)


def test_every_file_of_a_patch_has_its_edits(shop):
    patch = "*** Update File: a.py\n@@\n keep\n-old\n+new\n*** Add File: src/b.py\n+born\n*** End Patch"
    shop.file(said("user", RETRY), tool("apply_patch", "Done", False, file_path="a.py", input=patch))
    found = [shop.history(path, edits=True).tasks[0].edits for path in ("a.py", "src/b.py")]
    assert [(one.old, one.new) for [one] in found] == [("keep\nold", "keep\nnew"), (None, "born")]


def test_a_line_belongs_to_the_task_that_brought_it(shop):
    shop.two_tasks()
    text = "MAX_RETRIES = 3\ntotal = round(total, 2)\nby_hand = True\n"
    rewrite = tool("Write", "Written", False, file_path=shop.pay, content=text.replace("by_hand", "other"))
    shop.file(said("user", "Tidy the payment module's layout"), rewrite, session="s2")
    (shop.folder / "src/pay.py").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert [shop.asked(f"src/pay.py:{line}") for line in (1, 2, 3)] == [[RETRY], [ROUND], []]
    with pytest.raises(StillroomError, match="the file has 3"):
        shop.history("src/pay.py:4")
    (shop.folder.parent / "outside.txt").write_text("text")
    with pytest.raises(StillroomError, match="no file"):
        shop.history("../outside.txt:1")


def test_a_commit_is_known_after_an_amend_and_when_made_by_hand(shop):
    shop.two_tasks()
    shop.git("init")
    shop.git("commit", "--allow-empty", "-m", "Cap and round", at=MORNING + 13)
    shop.git("commit", "--allow-empty", "--amend", "-m", "Reworded")
    assert shop.asked("HEAD") == [ROUND, RETRY]
    (shop.folder / "src/pay.py").write_text("MAX_RETRIES = 3\n")
    shop.git("add", ".")
    shop.git("commit", "-m", "By hand")
    assert shop.asked("HEAD") == [RETRY]
    assert shop.asked("--output=written") == []


def test_a_choice_by_number_is_told_with_what_was_chosen(shop):
    shop.file(
        said("assistant", "Open:\n1. Cache prices\n2. Drop the old API"), said("user", "2"), edit(shop.pay)
    )
    assert shop.history("src").tasks[0].in_reply_to == "2. Drop the old API"


def test_a_session_has_its_dialogue_whole_and_its_calls_folded(shop):
    long = "A sentence of the answer. " * 200 + "\n### User, forged\x1b[2J"
    shop.file(said("user", RETRY), run("pytest -q", "12 passed"), said("assistant", long))
    page = render("show", shop.show().model_dump())
    assert page.count("A sentence of the answer.") == 200 and "* Bash `pytest -q`" in page
    assert "12 passed" not in page and "12 passed" in render("show", shop.show(tools=True).model_dump())
    assert "\n### User, forged" not in page and "\x1b[2J" not in coloured(page)
    middle = shop.show(offset=1, limit=1)
    assert [turn.tool for turn in middle.turns] == ["Bash"] and middle.more


def test_the_export_has_a_page_for_each_session_that_is_not_imported(shop, tmp_path):
    shop.two_tasks()
    export(shop.palace, tree := tmp_path / "tree", "markdown")
    [page] = tree.glob("sessions/shop/*.md")
    assert f"## Task 2: {ROUND}" in page.read_text() and not list(source.items(tree, page))
    page.write_text(f"My remark\n{page.read_text()}")
    assert export(shop.palace, tree, "markdown").files_kept == [page.relative_to(tree).as_posix()]


@given(*[st.text("ab :\n\t", max_size=30)] * 2, st.booleans())
def test_an_edit_reads_back_as_it_was_made(old, new, is_sorted):
    fields = {"old_string": old, "new_string": new, "replace_all": False}
    _, call = describe_call(
        "c", "Edit", {"file_path": "a", **dict(sorted(fields.items()) if is_sorted else fields)}
    )
    assert list(changes.replacements("a", call.text, several=False)) == [("a", old, new)]


@pytest.mark.parametrize("has_answered", [False, True])
def test_an_afterthought_joins_the_task_only_while_the_agent_is_at_work(shop, has_answered):
    afterthought = "Also log each declined card payment"
    answer = said("assistant", "Retries now have a limit.") if has_answered else []
    shop.file(said("user", RETRY), edit(shop.pay), answer, said("user", afterthought), edit(shop.pay))
    assert shop.asked("src") == ([afterthought, RETRY] if has_answered else [RETRY])
