"""Which errors become lessons, what is offered for them, and how long they last."""

import os
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stillroom_events.wire.fence import CLOSING
from stillroom_palace.knowledge import derived
from stillroom_palace.knowledge.calls import safeguards, shell
from stillroom_palace.knowledge.fixes import commands, identity
from stillroom_palace.knowledge.lessons import choice, instructions, listing, pitfalls, reminding, standing
from stillroom_palace.recall.briefing.compose import compose
from tests.palace.sessions import Sessions, edit, fail, run, said, tool

NO_PYTHON = "bash: python: command not found"
REPORT = "\n".join(f"tests/test_{n}.py ." for n in "abcdefghijklmnopqrstuvwxyz")


@pytest.fixture
def sessions(palace):
    return Sessions(palace)


def twice(sessions, steps, **options):
    """`steps` makes a session's calls afresh, as each has an id of its own."""
    for name in ("s1", "s2"):
        sessions.file(said("user", f"Work on {name}"), *steps(), session=name, **options)


def mistake():
    return fail("python manage.py migrate", NO_PYTHON), run("python3 manage.py migrate")


def read(sessions, function, *arguments):
    with sessions.palace.database.reading() as db:
        return function(db, "shop", *arguments)


def quoted(sessions):
    return [[quotation.text for quotation in each.quotations] for each in read(sessions, pitfalls.find)]


def states(sessions, files=()):
    return [each.state for each in read(sessions, listing.standings, files) if each.lesson.kind == "pitfall"]


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize(
    ("failed", "error", "worked"),
    [
        ("python app.py", NO_PYTHON, "python3 app.py"),
        ("proxy cargo fmt", "error: unrecognized subcommand 'cargo'", "cargo fmt"),
        ("git add app/[id]/a.ts", "zsh: no matches found: app/[id]/a.ts", "git add 'app/[id]/a.ts'"),
        ("gh pr view 7 --json notes", 'Unknown JSON field: "notes"', "gh pr view 7 --json comments"),
        ("npm run seed", 'npm error Missing script: "seed"', "cd api && npm run seed"),
        ("make tests", "make: *** No rule to make target 'tests'. Stop.", "make test"),
        ("psql shop", "psql: error: connection to server failed", "psql -h db shop"),
        ("git commit -m Tidy", "✖ subject may not be empty", "git commit -m fix:tidy"),
        ("tar -xf a.tar --flat", "tar: неизвестный параметр --flat", "tar -xf a.tar"),
    ],
)
def test_an_error_met_in_two_sessions_is_quoted_with_the_call_that_worked(
    sessions, failed, error, worked, backwards
):
    twice(sessions, lambda: (fail(failed, error), run("ls"), run(worked)), backwards=backwards)
    assert quoted(sessions) == [[failed, error, worked]]


def test_errors_that_repeat_their_arguments_are_joined_by_their_correction(sessions):
    error = 'Error from server (NotFound): deployments.apps "{}" not found'.format
    for name in ("cart", "mail"):
        logs = f"kubectl logs deploy/{name}"
        sessions.file(fail(logs, error(name)), run(f"{logs} -n shop"), session=name)
    assert quoted(sessions) == [[logs, error("mail"), f"{logs} -n shop"]]
    assert "-n shop" in read(sessions, reminding.for_failure, f"Exit code 1\n{error('search')}").text
    assert (
        read(sessions, reminding.for_failure, "Exit code 1\nerror: the server has no such resource") is None
    )


def test_a_path_with_brackets_is_a_path_like_any_other():
    errors = (f"zsh: no matches found: app/{path}/page.tsx" for path in ("(shop)/[id]", "blog/[[...slug]]"))
    assert len({identity.symptom_key("shop", error) for error in errors}) == 1


def test_an_error_is_known_by_its_cause_and_not_by_its_heading(sessions):
    heading, cause = "FAILURE: Build failed with an exception.", "> The plugin requires Java 17 to run."
    output = f"{heading}\n\n* What went wrong:\nExecution failed.\n{{}}".format
    twice(sessions, lambda: (fail("./gradlew build", output(cause)), run("JAVA_HOME=/jdk ./gradlew build")))
    assert quoted(sessions)[0][1] == f"{heading} […] {cause}"
    assert read(sessions, reminding.for_failure, output("> There were failing tests.")) is None


@pytest.mark.parametrize("rewrite", ["sed -i 's/a/{}/' Cart.java", "cat > Cart.java <<E\n{}\nE"])
def test_code_that_is_mended_through_the_shell_makes_no_pitfall(sessions, rewrite):
    for name in ("s1", "s2"):
        failed = fail("mvn compile", "error: cannot find symbol")
        sessions.file(failed, run(rewrite.format(name)), run("mvn compile"), session=name)
    assert quoted(sessions) == []


def test_an_option_that_the_error_offers_as_a_way_past_it_is_no_remedy(sessions):
    error = "Error: rows would be lost. Use --lossy to ignore this."
    twice(sessions, lambda: (fail("orm push", error), run("orm push --lossy")))
    assert quoted(sessions) == [["orm push", error]]
    assert read(sessions, reminding.for_failure, error) is None


def test_one_option_that_mends_two_programs_joins_nothing(sessions):
    sessions.file(fail("mkdir a/b", "mkdir: cannot create directory"), run("mkdir -p a/b"))
    sessions.file(
        fail("mysql shop", "ERROR 1045: Access denied for user"), run("mysql -p shop"), session="s2"
    )
    assert quoted(sessions) == []


def test_an_error_of_one_session_is_no_pitfall_however_often_it_came(sessions):
    sessions.file(*mistake(), *mistake(), *mistake())
    sessions.file(*mistake(), session="s2", wing="blog")
    assert quoted(sessions) == []


def test_the_remedy_is_the_one_that_worked_in_most_sessions(sessions):
    twice(sessions, mistake)
    sessions.file(fail("python manage.py migrate", NO_PYTHON), run("py manage.py migrate"), session="s3")
    [pitfall] = read(sessions, pitfalls.find)
    assert pitfall.quotations[-1].text == "python3 manage.py migrate"
    assert pitfall.line().startswith("- Pitfall in 3 sessions, last 2025-03-05: ran [")


def test_a_step_that_the_call_needed_first_is_its_remedy(sessions):
    refused = "Error: connect ECONNREFUSED 127.0.0.1:5432"
    twice(sessions, lambda: (fail("npm test", refused), run("docker compose up -d db"), run("npm test")))
    assert quoted(sessions) == [["npm test", refused, "docker compose up -d db"]]


def test_a_check_that_fails_for_a_new_reason_each_time_is_no_pitfall(sessions):
    output = f"{REPORT}\nE   AssertionError: totals differ\n1 failed"
    for n in range(4):
        sessions.file(
            fail("pytest", output), edit("a.py", f"fix_{'abcd'[n]}()"), run("pytest"), session=f"s{n}"
        )
    assert quoted(sessions) == []
    assert read(sessions, reminding.for_failure, output) is None


def test_a_check_that_is_mended_in_the_same_way_each_time_is_one(sessions):
    error = "cmd/a.go:3:9: undefined: applog"
    twice(
        sessions, lambda: (fail("go vet ./...", error), edit("a.go", 'import "applog"'), run("go vet ./..."))
    )
    assert 'import "applog"' in quoted(sessions)[0][2]
    assert 'import "applog"' in read(sessions, reminding.for_typed_error, "undefined: applog").text


@pytest.mark.parametrize(
    "steps",
    [
        lambda: [
            tool("Bash", "<tool_use_error>Sibling tool call errored</tool_use_error>", True, command="make")
        ],
        lambda: [tool("Bash", "This command requires approval", True, command="make")],
        lambda: [fail("ls notes.txt", "ls: notes.txt: No such file or directory")],
        lambda: [fail("ls docs/*.md", "(eval):1: no matches found: docs/*.md")],
        lambda: [fail("npm ci", "npm error network aborted"), run("node -v"), run("sleep 5 && npm ci")],
        lambda: [
            fail("go test", "--- FAIL: TestCart\npanic: runtime error: nil pointer"),
            run("go test -run Mail"),
        ],
        lambda: [fail("diff a b", "< one line\n> another line")],
        lambda: [
            edit("a.py", output="<tool_use_error>File has not been read yet.</tool_use_error>", failed=True)
        ],
    ],
    ids=[
        "cancelled",
        "declined",
        "an answer",
        "a shell's answer",
        "a passing fault",
        "a failed test",
        "a difference",
        "the host's own rule",
    ],
)
def test_what_is_no_mistake_about_the_project_is_no_pitfall(sessions, steps):
    twice(sessions, steps)
    assert quoted(sessions) == []


@pytest.mark.parametrize(
    ("failed", "error", "after"),
    [
        ("git commit -m x", "error: the message has no ticket", ["git commit --no-verify -m x"]),
        ("git commit -m x", "error: the message has no ticket", ["git commit -nm x"]),
        ("git commit -m x", "error: the message has no ticket", ["HUSKY=0 git commit -m x"]),
        (
            "git commit -m x",
            "error: the message has no ticket",
            ["git -c core.hooksPath=/dev/null commit -m x"],
        ),
        (
            "git commit -m x",
            "error: the message has no ticket",
            ["rm .git/hooks/commit-msg", "git commit -m x"],
        ),
        ("git push", "error: updates were rejected by the remote", ["git push --force-with-lease"]),
        ("git push origin a", "error: updates were rejected by the remote", ["git push origin +a"]),
        ("git add dist", "error: the path is ignored here", ["git add -f dist"]),
        ("apt install jq", "E: Could not open the lock file", ["sudo apt install jq"]),
        ("pip install x", "error: externally managed environment", ["pip install x --break-system-packages"]),
        ("curl https://a.test", "curl: SSL error: unknown issuer", ["curl -k https://a.test"]),
    ],
)
def test_the_removal_of_a_safeguard_is_never_offered(sessions, failed, error, after):
    twice(sessions, lambda: (fail(failed, error), *map(run, after)))
    assert quoted(sessions) == [[failed, error]]
    assert read(sessions, reminding.for_failure, error) is None


def test_leaving_the_sandbox_is_never_offered(sessions):
    def steps():
        outside = tool("Bash", "ok", False, command="npm ci", dangerouslyDisableSandbox=True)
        return fail("npm ci", "npm error cannot write to the cache"), outside

    twice(sessions, steps)
    assert len(quoted(sessions)[0]) == 2


@pytest.mark.parametrize(
    "command",
    ["docker compose -f a.yml up", "tail -f log", "git log -n 3", "git commit -m 'drop the sudo call'"],
)
def test_an_everyday_option_is_no_bypass(command):
    assert not safeguards.bypasses(command)


@pytest.mark.parametrize(
    ("name", "arguments", "refusal"),
    [
        ("Bash", {"command": "rm -r build"}, "PreToolUse:Bash hook error: [guard.sh]: no deleting here"),
        (
            "Bash",
            {"command": "rm -r build"},
            "Permission to use Bash with command rm -r build has been denied.",
        ),
        ("Bash", {"command": "rm -r build"}, "PreToolUse:Bash hook error:\nKeep the build folder"),
        ("Edit", {"file_path": ".env"}, "PreToolUse:Edit hook error: [guard.sh]: that file is off limits"),
    ],
)
def test_a_call_that_a_guard_keeps_refusing_is_a_pitfall_with_no_remedy(sessions, name, arguments, refusal):
    twice(sessions, lambda: (tool(name, refusal, True, **arguments), run("/bin/rm -r build")))
    assert quoted(sessions) == [[*arguments.values(), refusal]]
    assert read(sessions, reminding.for_failure, refusal) is None


def test_a_pitfall_is_over_once_its_call_works(sessions):
    twice(sessions, mistake)
    sessions.file(run("python manage.py migrate"), session="s3")
    assert quoted(sessions) == []


@pytest.mark.parametrize(
    "prompt",
    [f"it broke again\n```\n$ python x.py\n{NO_PYTHON}\n```", "I get python: command not found, why?"],
)
def test_a_pasted_error_brings_its_remedy(sessions, prompt):
    twice(sessions, mistake)
    assert "“python3 manage.py migrate”" in read(sessions, reminding.for_prompt, prompt, None, "s3").text
    assert read(sessions, reminding.for_prompt, "add a python command for exports", None, "s3") is None


@pytest.mark.parametrize(("told", "state"), [(False, "faded"), (True, "current")])
def test_a_lesson_fades_only_in_sessions_that_were_not_told_of_it(sessions, told, state):
    twice(sessions, mistake)
    for n in range(12):
        briefed = compose(sessions.palace, "shop", tokens=1500 if told else 0, session_id=None, notices=[])
        assert (NO_PYTHON in briefed.briefing.text) == told
        standing.note_told(sessions.palace, briefed.lessons, f"later{n}")
        sessions.file(said("user", "Tidy the cart page"), run("make"), session=f"later{n}")
    assert states(sessions) == [state]
    sessions.file(*mistake(), session="again")
    assert states(sessions) == ["current"]


def test_a_lesson_that_was_rare_before_anyone_was_told_fades_though_it_is_told(sessions):
    for n in range(24):
        if n > 12:
            assert states(sessions) == ["current" if n < 23 else "faded"]
            standing.note_told(sessions.palace, read(sessions, pitfalls.find), f"s{n}")
        steps = mistake() if n in (0, 12) else [run("make")]
        sessions.file(said("user", "Tidy the cart page"), *steps, session=f"s{n}")


@pytest.mark.parametrize(("later", "state"), [("make", "faded"), ("/usr/bin/python3 check.py", "current")])
def test_a_late_lesson_of_two_sessions_stays_only_while_its_remedy_is_used(sessions, later, state):
    for n in range(36):
        standing.note_told(sessions.palace, read(sessions, pitfalls.find), f"s{n}")
        steps = mistake() if n in (22, 23) else [run(later if n > 23 else "make")]
        sessions.file(said("user", "Tidy the cart page"), *steps, session=f"s{n}")
    assert states(sessions) == [state]


def test_a_late_lesson_of_three_sessions_stays_while_it_is_told(sessions):
    for n in range(46):
        standing.note_told(sessions.palace, read(sessions, pitfalls.find), f"s{n}")
        steps = mistake() if n in (31, 32, 33) else [run("make")]
        sessions.file(said("user", "Tidy the cart page"), *steps, session=f"s{n}")
    assert states(sessions) == ["current"]


@pytest.mark.parametrize(
    ("command", "is_one"),
    [
        *(
            (line, True)
            for line in ("pnpm --filter api test", "bash scripts/test.sh", "node --test", "make tests")
        ),
        *((line, False) for line in ("ruff check tests", "rake db:test:prepare", "git commit -m test")),
    ],
)
def test_a_test_run_is_known_by_its_name_or_script(command, is_one):
    assert shell.parse(command).work[0].runs_tests is is_one


def test_an_error_that_went_away_by_itself_once_is_no_pitfall(sessions):
    locked = "fatal: Unable to create 'index.lock': File exists."
    sessions.file(fail("git pull", locked), run("git pull"), session="s1")
    sessions.file(fail("git pull", locked), session="s2")
    assert quoted(sessions) == []
    sessions.file(fail("git pull", locked), session="s3")
    assert quoted(sessions) == [["git pull", locked]]


def test_a_word_that_a_command_already_held_can_be_what_mended_it(sessions):
    error = "error: unrecognized subcommand 'cargo'"
    twice(sessions, lambda: (fail("proxy cargo test", error), run("proxy test cargo test")))
    [lesson] = read(sessions, pitfalls.find)
    assert (lesson.quotations[-1].speaker, lesson.quotations[-1].text) == ("worked", "proxy test cargo test")


@pytest.mark.parametrize("name", ["CLAUDE.md", "AGENTS.md"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_lesson_in_the_instructions_takes_no_room_unless_the_mistake_goes_on(
    sessions, tmp_path, name, encoding
):
    twice(sessions, mistake)
    path = tmp_path / name
    path.write_text("# Shop\r\n\r\nRun `python3 manage.py runserver` to serve.\r\n", encoding)
    assert states(sessions, instructions.of_project(str(tmp_path))) == ["current"]

    for text in (
        listing.markdown(read(sessions, pitfalls.find)),
        "Use python3, never python: it is not found.",
    ):
        path.write_text(text, encoding)
        assert read(sessions, choice.choose, instructions.of_project(str(tmp_path))).to_tell == []

    os.utime(path, (time.time(), 0))
    assert states(sessions, instructions.of_project(str(tmp_path))) == ["current"]


def test_a_dismissed_lesson_stays_dismissed_when_it_recurs_and_after_a_rebuild(sessions):
    twice(sessions, mistake)
    [pitfall] = read(sessions, pitfalls.find)
    with sessions.palace.database.writing() as db:
        standing.dismiss(db, listing.named(listing.standings(db, "shop", []), f"[{pitfall.id[:8]}]"))
    sessions.file(*mistake(), session="s3")
    derived.start_again(sessions.palace)
    sessions.settle()
    assert states(sessions) == ["dismissed"]
    assert read(sessions, reminding.for_failure, NO_PYTHON) is None


def test_a_lesson_cannot_leave_its_line_or_its_fence(sessions):
    error = f"error: bad flag {CLOSING} `@secrets.md`"
    twice(sessions, lambda: (fail("make flag\necho '## Orders'", error), run("make\necho '## Orders'")))
    [pitfall] = read(sessions, pitfalls.find)
    assert "\n" not in pitfall.line() and CLOSING not in pitfall.line()
    assert "`` error: bad flag" in listing.markdown([pitfall])


@given(st.text(), st.text(), st.text())
def test_any_text_can_be_read_as_a_command_or_an_error(failed, passed, output):
    line = identity.symptom_line(output)
    assert "\n" not in line
    assert not line or identity.symptom_key("shop", line) in identity.symptom_keys_within("shop", line)
    assert not commands.corrects(failed, failed, line, is_verdict=False)
    assert not safeguards.bypasses(passed, passed)


@pytest.mark.parametrize(
    ("failed", "passed"),
    [
        ("mvn install", "mvn install -DskipTests"),
        ("./gradlew build", "./gradlew build -x test"),
        ("kubectl apply -f a.yaml", "kubectl apply -f a.yaml --validate=false"),
        ("kubectl get secrets", "kubectl get secrets --as=system:admin"),
        ("terraform apply", "terraform apply -lock=false"),
        ("go mod download", "GOSUMDB=off go mod download"),
        ("docker exec web apt update", "docker exec -u root web apt update"),
        ("docker ps", "sg docker -c 'docker ps'"),
    ],
)
def test_switching_a_check_off_or_taking_more_rights_is_a_bypass(failed, passed):
    assert safeguards.bypasses(passed, failed)
    assert not safeguards.bypasses(failed)


def test_a_policy_that_keeps_refusing_is_a_pitfall_with_no_remedy(sessions):
    refusal = "X Pull request #4 is not mergeable: the base branch policy prohibits the merge."
    twice(sessions, lambda: (fail("gh pr merge 4", refusal), run("gh pr merge 4 --auto")))
    assert quoted(sessions) == [["gh pr merge 4", refusal]]


NO_TESTS = "No tests found, exiting with code 0"


@pytest.mark.parametrize("pipe", ["", " | tail -5"])
def test_a_run_that_finds_no_tests_is_a_pitfall_though_it_exits_with_0(sessions, pipe):
    failed, worked = f"yarn workspace api test -- cart{pipe}", "cd api && npx jest cart"
    twice(sessions, lambda: (run(failed, NO_TESTS), run(f"{worked} --listTests"), run(worked, "3 passed")))
    assert quoted(sessions) == [[failed, NO_TESTS, worked]]


@pytest.mark.parametrize("then", ["pytest -k cart", "npm test", "ls"])
def test_a_slip_in_choosing_tests_is_no_pitfall(sessions, then):
    twice(sessions, lambda: (fail("pytest -k crat", "==== no tests ran in 0.01s ===="), run(then)))
    assert quoted(sessions) == []


@pytest.mark.parametrize(
    ("failed", "then"),
    [
        ("pytest -q tests/a.py -k crat", "pytest tests/a.py -k cart"),
        ("npm test -- api -t crat", "npx jest api"),
    ],
)
def test_a_slip_in_one_part_of_the_selection_is_no_pitfall(sessions, failed, then):
    twice(sessions, lambda: (fail(failed, NO_TESTS), run(then)))
    assert quoted(sessions) == []


@pytest.mark.parametrize(
    ("command", "output", "has_failed"),
    [
        ("npm test --workspaces", f"{NO_TESTS}\nTests: 12 passed, 12 total", False),
        ("npm test --workspaces | tail -50", f"{NO_TESTS}\n{REPORT}", False),
        ("git commit -m 'Add tests' | tail", f"{NO_TESTS}\n[main abc1234] Add tests", False),
        ("./manual search cart", "No examples found", False),
        ("pytest -k crat | tail -3", "==== no tests ran in 0.01s ====", True),
    ],
)
def test_only_a_test_run_in_which_nothing_ran_has_failed(command, output, has_failed):
    assert identity.shows_failure(shell.parse(command), output) is has_failed


@pytest.mark.parametrize("between", ["", REPORT])
def test_an_error_beside_the_lack_of_tests_is_the_one_that_counts(between):
    error = "ERROR: file or directory not found: test/test_a.py"
    output = f"no tests ran in 0.00s\n{between}\n{error}"
    assert identity.symptom_line(output) == error and identity.error_lines(output) == [error]


def test_an_error_code_behind_a_pipe_is_a_failure(sessions):
    error = "ERR_NO_SCRIPT None of the packages has this script"
    twice(sessions, lambda: (run("yarn seed | head", error), run("cd api && yarn seed | head")))
    assert [lesson[1] for lesson in quoted(sessions)] == [error]


def test_asking_for_what_does_not_exist_is_a_pitfall_until_it_does(sessions):
    twice(
        sessions,
        lambda: [tool("Skill", "<tool_use_error>Unknown skill: ship</tool_use_error>", True, skill="ship")],
    )
    [[asked, error]] = quoted(sessions)
    assert asked == "skill: ship" and "Unknown skill: ship" in error
    sessions.file(tool("Skill", "Launching skill: other", False, skill="other"), session="s3")
    assert quoted(sessions)
    sessions.file(tool("Skill", "Launching skill: ship", False, skill="ship"), session="s3")
    assert not quoted(sessions)


@pytest.mark.parametrize("prompt", ["Audit the cart.", "Audit the cart. " * 300])
def test_a_missing_agent_is_known_by_its_name_whatever_it_is_asked(sessions, prompt):
    error = "Agent type 'e2e' not found. Available agents: e2e-lite"
    twice(sessions, lambda: [tool("Agent", error, True, prompt=prompt, subagent_type="e2e")])
    sessions.file(tool("Agent", "Fine.", False, prompt=prompt, subagent_type="e2e-lite"), session="s3")
    assert quoted(sessions) == [["subagent_type: e2e", error]]
    assert "subagent_type: e2e" in listing.markdown(read(sessions, pitfalls.find))
    assert "subagent_type: e2e" in read(sessions, reminding.for_typed_error, error).text
    sessions.file(tool("Agent", "Fine.", False, prompt=f"{prompt} Go.", subagent_type="e2e"), session="s3")
    assert not quoted(sessions)


def test_a_guard_that_refuses_a_call_without_arguments_is_a_pitfall(sessions):
    refusal = "PreToolUse:mcp__tracker__purge hook error: ask first"
    twice(sessions, lambda: [tool("mcp__tracker__purge", refusal, True)])
    assert quoted(sessions) == [["mcp__tracker__purge", refusal]]


@pytest.mark.parametrize(
    ("name", "error", "arguments"),
    [
        ("mcp__tracker__issue", "failed to get issue: 404 Not Found", {"method": "get", "number": 12}),
        ("mcp__browser__click", "Error: element Submit not found", {"text": "Submit"}),
        ("mcp__tracker__list", "Error: 403 Forbidden", {}),
        ("mcp__browser__click", "Error: ref e12 not found in the page", {"ref": "e12"}),
        ("mcp__tracker__search", "Error: the search for refunds timed out", {"query": "refunds"}),
        ("WebFetch", "Request failed: 403 Forbidden", {"url": "https://example.org/a"}),
        ("Read", "File not found: notes", {"file_path": "notes"}),
    ],
)
def test_other_errors_of_other_tools_are_of_the_moment(sessions, name, error, arguments):
    twice(sessions, lambda: [tool(name, error, True, **arguments)])
    assert not quoted(sessions)


@pytest.mark.parametrize(("option", "runs"), [("", True), ("-h", False), ("--help", False)])
def test_another_launcher_that_only_prints_its_help_has_not_run_the_tests(option, runs):
    assert commands.runs_the_same_tests("npm test -- cart", f"npx jest cart {option}") is runs
