"""The replay's arithmetic, on runs written by hand."""

import random

import pytest

from evals.replay import errors, labels, metrics
from evals.replay.metrics import Figure
from evals.replay.record import Moment, Played, Run

NO_MAKE = "sh: 1: gmake: command not found"
WARNING = f"- It failed with “{NO_MAKE}” twice"


def run_of(*sessions, filed_only=2):
    played = [Played(id=f"s{n}", branch="main", filed_only=n < filed_only) for n in range(len(sessions))]
    for n, (session, moments) in enumerate(zip(played, sessions, strict=True)):
        session.moments = [
            Moment(id=f"{n}.{m}", at=100 * n + m, **fields) for m, fields in enumerate(moments)
        ]
    return Run(project="shop", sessions=played)


def told(kind, injected=""):
    return {"kind": kind, "injected": injected}


def failed(output=NO_MAKE, command="gmake", injected=""):
    return {"kind": "failure", "text": f"Exit code 1\n{output}", "command": command, "injected": injected}


def test_a_repeat_needs_two_other_sessions_before_it():
    run = run_of([failed(), failed()], [failed(), failed()], [failed(), failed("")], filed_only=0)
    assert [failure.is_repeat for failure in metrics.failures(run)] == [False] * 4 + [True, False]


def test_only_an_earlier_briefing_or_prompt_of_the_same_session_forewarns():
    run = run_of(
        [failed()],
        [failed()],
        [told("start", WARNING), failed()],
        [told("call", WARNING), failed(injected=WARNING), failed(), told("prompt", WARNING), failed()],
    )
    assert [failure.forewarned for failure in metrics.failures(run)] == [True, False, False, True]


def test_forewarned_is_given_with_and_without_ordinary_failures():
    both = [failed(), failed("AssertionError: wrong total", "pytest -x")]
    figures = metrics.figures(run_of(both, both, [told("start", WARNING), *both]), {})
    assert figures["Forewarned"] == Figure(1, 2)
    assert figures["Forewarned, without tests and lint"] == Figure(1, 1)


def test_characters_and_labelled_figures():
    briefing = "Header\n## Rules\n- one\n  continued\n- two\n- three\n</fence>"
    prompts = [told("prompt", "aaaa"), told("prompt", "bb"), told("prompt"), told("prompt"), told("prompt")]
    run = run_of([], [], [told("start", briefing), *prompts, told("call", "c"), failed(injected="dd")], [])
    start, first, second, third, fourth = run.sessions[2].moments[:5]
    lines = labels.briefing_lines(start)
    assert list(lines.values()) == ["- one\n  continued", "- two", "- three"]
    given = dict(zip(lines, ["helps", "misleads"], strict=False))
    given |= {labels.reminder_key(first): "helps", labels.reminder_key(second): "noise"}
    given |= {labels.prompt_key(prompt): "idle" for prompt in (second, third, fourth)}
    figures = metrics.figures(run, given | {labels.prompt_key(first): "subject"})
    assert figures["Characters"] == Figure(len(briefing) + 9, 2, is_share=False)
    assert [figures[f"Characters {when} tool calls"].total for when in ("before", "after")] == [1, 2]
    assert (figures["Reminded"], figures["Idle"]) == (Figure(2, 5), Figure(1, 3, unlabelled=1))
    assert (figures["Worth of reminders"], figures["Misleading reminders"]) == (Figure(1, 2), Figure(0, 2))
    assert figures["Worth of briefing lines"] == Figure(1, 2, unlabelled=1)
    assert figures["Wrong or stale briefing lines"] == Figure(1, 2, unlabelled=1)


def test_an_error_is_the_same_whatever_its_paths_and_numbers():
    draw = random.Random(1)
    for _ in range(200):
        name = "".join(draw.choices("abcxyz_-0", k=draw.randint(1, 9)))
        path = draw.choice([f"/{name}/src", f"x{name}x.py", f"'./{name}'", f"C:\\{name}"])
        line = f"\x1b[31mcp:\x1b[0m {path} {draw.randrange(999)}: No such file or directory"
        error = errors.error(
            errors.trouble_line(f"Exit code 1\n$ copy --fail-fast\n12 | on_error(fail)\n{line}\nerror")
        )
        assert error == "cp no such file or"
        assert errors.quotes(f"- earlier: “{line}”", error)
        assert not errors.quotes("cp: no such\nfile or directory", error)


@pytest.mark.parametrize(
    ("command", "output", "ordinary"),
    [
        ("npm run lint", "error: unused variable", True),
        ("git commit -m x", "Error: wrong total\n2 failed", True),
        ("git commit -m x", "[FAILED] eslint --fix", True),
        ("docker ps --format json", "error: cannot reach the daemon", False),
        ("npm run lint", 'npm error Missing script: "lint"', False),
        ("pytest --fast", "pytest: error: unrecognized arguments: --fast", False),
        ("git commit -m 'Add a test' tests/cart.py", "fatal: unable to write the index", False),
    ],
)
def test_a_check_that_finds_fault_is_ordinary_and_one_called_wrongly_is_not(command, output, ordinary):
    assert errors.is_ordinary(command, output) is ordinary
