"""A small history of our own, played through the real hooks and worker."""

import json
import subprocess
import sys
import tarfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from evals.replay import histories, metrics, steps
from evals.replay.play import Plan, play
from evals.replay.stage import Checkout, Stage
from tests.rig import Transcript, stored

NO_MAKE = "Exit code 127\nsh: 1: gmake: command not found"
RED_TEST = "Exit code 1\nFAILED tests/test_cart.py::test_total - AssertionError: wrong total\n1 failed"
MARKUP = "Escape <script>alert(1)</script> in the basket's heading"
# Each prompt, in the order in which it was typed. The fourth session runs inside the third.
PROMPTS = [
    "Add a voucher field to the checkout form",
    "Round the shipping fee to whole cents",
    "Rename the warehouse table to depots",
    "We decided to keep the invoices in Postgres",
    MARKUP,
    "We decided to send the newsletters through Mailgun",
]


def write_history(folder):
    def session(number, clone, branch):
        transcript = Transcript(folder / f"s{number}.jsonl", f"s{number}", clone)

        def turn(prompt, when, *failures):
            def at(second):
                return {"at": f"2025-03-{when}:{second:02}Z", "gitBranch": branch}

            transcript.user(prompt, **at(0))
            for command, output in failures:
                transcript.tool("Bash", {"command": command}, output, failed=True, **at(10))
            transcript.tool("Bash", {"command": f"make -C {clone} build"}, "built", **at(20))
            transcript.assistant("That is done, and the build passes.", **at(30))

        return transcript, turn

    mistakes = [("gmake build", NO_MAKE), ("pytest", RED_TEST)]
    session(1, "/home/dev/shop", "main")[1](PROMPTS[0], "01T09:00", *mistakes)
    session(2, "/srv/clone", "main")[1](PROMPTS[1], "02T09:00", *mistakes)
    third, turn = session(3, "/home/dev/shop", "fix/depots")
    turn(PROMPTS[2], "03T09:00", *mistakes, ("gmake", "The user doesn't want to proceed with this tool use."))
    third.row("system", "", at="2025-03-03T09:05:00Z", subtype="compact_boundary")
    session(4, "/srv/clone", "fix")[1](PROMPTS[3], "03T09:10", ("git push", "Exit code 1\nfatal: no remote"))
    turn(PROMPTS[4], "03T09:20")
    session(5, "/home/dev/shop", "main")[1](PROMPTS[5], "04T09:00")
    return folder


def replay(*words, **options):
    command = [sys.executable, "-m", "evals.replay", *map(str, words)]
    return subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True, text=True, **options)


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """The run, and what the palace and the checkout held at each briefing and prompt."""
    root, seen, fire = tmp_path_factory.mktemp("replay"), [], Stage.fire

    def watched(stage, step):
        if step.kind in ("start", "prompt"):
            typed = [text for _, _, text in stored(root / "out" / "home", role="user")]
            head = (root / "cache" / "src" / "shop" / ".git" / "HEAD").read_text
            injected = fire(stage, step)
            as_there = injected.replace(str(root / "cache" / "src" / "shop"), step.session.root)
            seen.append((step, typed, head().strip().removeprefix("ref: refs/heads/"), as_there))
            return injected
        return fire(stage, step)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Stage, "fire", watched)
        run = play("shop", write_history(root / "shop"), root / "out", Plan(root / "cache", filed_only=2))
    (root / "out" / "run.json").write_text(run.model_dump_json())
    return SimpleNamespace(run=run, seen=seen, out=root / "out")


def test_the_palace_holds_all_of_the_past_and_nothing_of_the_future(played):
    at_prompts = [(step.text, typed) for step, typed, _, _ in played.seen if step.kind == "prompt"]
    assert [(prompt, sorted(typed)) for prompt, typed in at_prompts] == [
        (PROMPTS[n], sorted(PROMPTS[:n])) for n in range(2, len(PROMPTS))
    ]
    for _, typed, _, injected in played.seen:
        assert not [prompt for prompt in PROMPTS if prompt in injected and prompt not in typed]
    assert played.run.warnings == []


def test_each_start_and_compaction_is_briefed_on_its_branch_at_the_historys_time(played):
    starts = [(step, branch, injected) for step, _, branch, injected in played.seen if step.kind == "start"]
    assert [(step.session.id, step.fields["source"], branch) for step, branch, _ in starts] == [
        ("s3", "startup", "fix/depots"),
        ("s3", "compact", "fix/depots"),
        ("s4", "startup", "fix"),
        ("s5", "startup", "main"),
    ]
    assert all(injected for _, _, injected in starts)
    events = (played.out / "home" / "events" / "s5.jsonl").read_text().splitlines()
    assert {json.loads(event)["ts"][:10] for event in events} == {"2025-03-04"}


def test_the_figures_count_only_measured_sessions_and_calls_that_ran(played):
    figures = metrics.figures(played.run, {})
    assert figures["Repeat"] == metrics.Figure(2, 3)
    assert figures["Repeat, without tests and lint"] == metrics.Figure(1, 3)
    assert figures["Reminded"].among == 4
    briefed = sum(len(injected) for step, _, _, injected in played.seen if step.kind == "start")
    assert figures["Characters in briefings"] == metrics.Figure(briefed, 3, is_share=False)


def test_a_finished_run_is_scored_with_labels_and_shows_users_text_as_text(played, tmp_path):
    assert replay("--score", played.out).returncode == 0
    keys = [json.loads(line)["key"] for line in (played.out / "items.jsonl").read_text().splitlines()]
    line = next(key for key in keys if key.startswith("line:"))
    (labels := tmp_path / "labels.json").write_text(json.dumps({line: "helps"}))
    printed = " ".join(replay("--score", played.out, "--labels", labels).stdout.split())
    assert "Worth of briefing lines 1.00 (1 of 1" in printed
    page = (played.out / "page.html").read_text()
    assert "<script>" not in page and "Escape &lt;script&gt;" in page
    assert MARKUP in (played.out / "page.txt").read_text()

    labels.write_text(json.dumps({line: "great"}))
    assert "must be one of helps, noise, misleads" in replay("--score", played.out, "--labels", labels).stderr


def test_projects_are_found_in_folders_and_archives(tmp_path):
    shop = write_history(tmp_path / "all" / "shop")
    with tarfile.open(tmp_path / "all" / "blog.tar.xz", "w:xz") as archive:
        archive.add(shop, ".")
    assert [name for name, _ in histories.projects(tmp_path / "all", tmp_path)] == ["blog", "shop"]
    assert "holds no transcripts" in replay(tmp_path / "missing").stderr


def test_a_fork_plays_only_its_own_turns(tmp_path):
    parent = write_history(tmp_path) / "s1.jsonl"
    (tmp_path / "fork.jsonl").write_bytes(b"\xef\xbb\xbf" + parent.read_bytes().replace(b"\n", b"\r\n\r\n"))
    Transcript(tmp_path / "fork.jsonl", "fork", "/home/dev/shop").user(
        "Try it again", at="2025-03-09T09:00:00Z"
    )
    fork = histories.read(tmp_path, Path("/checkout"))[-1]
    assert [(step.kind, step.text) for step in steps.of(fork)] == [
        ("start", ""),
        ("prompt", "Try it again"),
        ("end", ""),
    ]
    assert {row["cwd"] for row in fork.rows} == {"/checkout"}


def test_the_checkout_follows_a_detached_head(tmp_path):
    Checkout(tmp_path / "shop").switch("HEAD")
    assert not (tmp_path / "shop" / ".git" / "HEAD").read_text().startswith("ref:")
