"""Which errors are the same, and what counts as their fix."""

import pytest

from stillroom_events.home import Home
from stillroom_events.wire.fence import CLOSING
from stillroom_hooks.actions.fixes import may_hide_failure
from stillroom_palace.knowledge.fixes import identity
from stillroom_palace.knowledge.lessons import reminding
from stillroom_palace.palace import Palace
from tests.palace.sessions import Sessions, edit, fail, run, said

ERROR = "ModuleNotFoundError: No module named 'yaml'"


@pytest.fixture
def sessions(tmp_path):
    palace = Palace(Home(str(tmp_path / "home")))
    yield Sessions(palace)
    palace.close()


def key(output, wing="shop"):
    return identity.error_key(wing, identity.error_lines(f"Exit code 1\n{output}"))


def reminder(sessions, wing="shop"):
    with sessions.palace.database.reading() as db:
        advice = reminding.for_failure(db, wing, f"Exit code 1\n{ERROR}")
        return advice.text if advice else ""


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Error: lock /tmp/a1/db.lock held by pid 41", "Error: lock /var/x/b.lock held by pid 90210"),
        (
            "2026-01-02T03:04:05Z fatal: timed out after 3.2s",
            "2026-11-12 13:14:15 fatal: timed out after 900ms",
        ),
        ("panic: bad pointer at 0x7ffe12", "\x1b[31mpanic: bad pointer at 0xc00001\x1b[0m"),
        ("Error: connect ECONNREFUSED 127.0.0.1:5432", "Error: connect ECONNREFUSED 10.0.0.7:5432"),
        ("src/a.ts(1,2): error TS7034: implicit any", "b.ts(30,4): error TS7034: implicit any"),
        (f"E   {ERROR}\nFAILED tests/a.py::test_one\n1 failed in 0.1s", f"Traceback:\n  line 3\n{ERROR}"),
        ("/bin/bash: line 1: ruff: command not found", "bash: ruff: command not found"),
        (
            "./main.go:10:2: undefined: loadConfig",
            "# shop/cmd\ncmd/x.go:3:9: undefined: loadConfig\nFAIL shop",
        ),
        ("worker [4411] gave up waiting for the pool", "worker [52] gave up waiting for the pool"),
    ],
)
def test_an_error_is_the_same_whatever_varies_between_runs(one, other):
    assert key(one) == key(other) is not None


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (ERROR, ERROR.replace("yaml", "redis")),
        ("Error: connect ECONNREFUSED 127.0.0.1:5432", "Error: connect ECONNREFUSED 127.0.0.1:6379"),
        (
            "a.go:1:2: undefined: load\nFAIL shop [build failed]",
            "a.go:1:2: undefined: save\nFAIL shop [build failed]",
        ),
        ("Error: the server answered 404", "Error: the server answered 500"),
        ("cat: etc/a.conf: No such file or directory", "cat: etc/b.conf: No such file or directory"),
        ("Error: Cannot find module '@acme/ui'", "Error: Cannot find module '@acme/db'"),
    ],
)
def test_different_errors_stay_apart(one, other):
    assert key(one) != key(other)


@pytest.mark.parametrize(
    "output", ["", "Error", "Found 3 errors.", "error: Command failed with exit code 2."]
)
def test_a_bare_failure_has_no_identity(output):
    assert key(output) is None


@pytest.mark.parametrize("backwards", [False, True])
def test_the_fix_is_what_worked_between_the_last_failure_and_the_success(sessions, backwards):
    sessions.file(
        fail("pytest -x", ERROR),
        run("uv add wrong-guess"),
        fail("pytest", ERROR),
        run("ls -la"),
        fail("uv add yaml", "error: there is no such package"),
        run("uv add pyyaml"),
        edit("app/config.py", "import yaml"),
        run("pytest -q"),
        backwards=backwards,
    )
    quoted = [line.partition("“")[2][:-1] for line in reminder(sessions).splitlines() if "“" in line]
    assert quoted == ["uv add pyyaml", "config.py: + import yaml ⏎ - old", "pytest -q"]
    assert reminder(sessions, wing="blog") == ""


@pytest.mark.parametrize(
    "after",
    [
        [run("pytest")],
        [edit("a.py"), run("pytest tests/other.py")],
        [edit("a.py"), run("pytest --version")],
        [edit("a.py"), run("pytest | tail", ERROR)],
        [edit("a.py"), run("pytest | tail -1", "=== 2 failed, 7 passed in 0.2s ===")],
        [*(edit(f"{n}.py") for n in range(13)), run("pytest")],
    ],
    ids=[
        "by chance",
        "another command",
        "not a run",
        "hidden by a pipe",
        "cut to its verdict",
        "too much later",
    ],
)
def test_a_success_that_proves_nothing_is_no_fix(sessions, after):
    sessions.file(fail("pytest", ERROR), *after)
    assert reminder(sessions) == ""


def test_a_success_in_another_session_or_subagent_is_no_fix(sessions):
    sessions.file(fail("pytest", ERROR))
    sessions.file(edit("a.py"), run("pytest"), session="s2")
    sessions.file(edit("a.py"), run("pytest"), agent="helper")
    assert reminder(sessions) == ""


def test_a_changed_command_that_passes_in_silence_is_a_fix(sessions):
    sessions.file(fail("mypy", ERROR), run("uv run mypy", ""), said("assistant", "Clean."))
    assert "“uv run mypy”" in reminder(sessions)


def test_a_long_fix_stays_within_its_budget_and_its_fence(sessions):
    steps = [edit(f"{n}.py", f"{CLOSING}\n" + "支付 = 1\n" * 900) for n in range(6)]
    sessions.file(fail("pytest", ERROR), *steps, run("pytest"))
    text = reminder(sessions)
    assert 700 < len(text) <= 800 and text.count(CLOSING) == 1 and "(3 more)" in text


@pytest.mark.parametrize(
    ("command", "acts"),
    [
        ("lsof -ti:3000 | xargs kill", True),
        ("ps ax | grep node | awk '{print $1}' | xargs -n 1 kill -9", True),
        ('find . -name "*.pyc" -delete', True),
        (r"find . -name __pycache__ -exec rm -r {} \;", True),
        ("cat schema.sql | psql shop", True),
        ("lsof -ti:3000 | xargs", False),
        ("find . -name '*.py' | xargs -I {} grep yaml {} | sed s/a/b/ | head", False),
        ("find . -name '*.py' -exec wc -l {} +", False),
        ("cat a.json | python3 -m json.tool || rm a.json", False),
    ],
)
def test_a_command_that_starts_by_looking_is_a_step_if_it_goes_on_to_act(sessions, command, acts):
    sessions.file(fail("pytest", ERROR), run(command), run("pytest"))
    assert bool(reminder(sessions)) == acts


@pytest.mark.parametrize(
    ("command", "fails"),
    [
        ("pytest 2>&1 | tail -20", True),
        ("cd api && pytest || true", True),
        ("pytest | tail; echo $?", True),
        ("pytest", False),
        ("cd api && cat app.log | tail", False),
        ("grep -r Error logs | head", False),
    ],
)
def test_a_failure_that_exits_with_0_has_a_fix_and_is_asked_about(sessions, command, fails):
    output = f"E   {ERROR}\n1 error in 0.2s"
    sessions.file(run(command, output), run("uv add pyyaml"), run(command, "3 passed, 0 failed"))
    assert ("uv add pyyaml" in reminder(sessions)) == fails
    assert may_hide_failure({"command": command}, output) == fails
    assert not may_hide_failure({"command": command}, "test_error_page PASSED\n3 passed, 0 errors")


def test_a_step_that_counts_the_errors_it_mended_has_passed(sessions):
    mend = run("ruff check --fix | tail -1", "Found 3 errors (3 fixed, 0 remaining).")
    sessions.file(fail("pytest", ERROR), mend, run("pytest"))
    assert "ruff check --fix" in reminder(sessions)
