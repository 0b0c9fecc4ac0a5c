"""Coordination files through the real hook, worker and commands."""

import shutil
import subprocess

from stillroom_events.wire.prompt_text import estimate_tokens

ASKED = "Why is the cart total a cent off?"
DECIDED = "We decided to use Decimal for money because floats drift."
DONE = "It was rounded twice, and now it is rounded once."


def git(project, *words):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.check_output(["git", *identity, *words], cwd=project, text=True)


def committed(rig, *, init, quote=True):
    git(rig.project, "init", "-q")
    if init:
        rig.cli("init", *["--quote"] * quote)
    git(rig.project, "add", "-A")
    git(rig.project, "commit", "-qm", "Start", "--allow-empty")


def work(rig, session, project=None, env=None):
    rig.hook("SessionStart", session, project, env)
    transcript = rig.transcript(session, project).user(ASKED).user(DECIDED)
    transcript.tool("Write", {"file_path": f"{project or rig.project}/src/cart.py", "content": "x"}, "ok")
    rig.hook("SessionEnd", session, project, env, transcript_path=transcript.assistant(DONE).path)
    rig.cli("drain")


def test_without_opting_in_the_repository_stays_clean(shared):
    committed(shared, init=False)
    work(shared, "plain")
    assert DECIDED in shared.cli("wake-up", env={"STILLROOM_SETUP_IF_MISSING": "1"})["text"]
    assert git(shared.project, "status", "--porcelain", "--ignored") == ""


def test_a_paused_excluded_or_opted_out_session_writes_nothing(shared):
    committed(shared, init=True)
    for name, value in {"PAUSED": "1", "EXCLUDE": str(shared.project), "HANDOFF_ON_END": "false"}.items():
        work(shared, name, env={f"STILLROOM_{name}": value})
    assert git(shared.project, "status", "--porcelain") == ""


def test_a_session_is_handed_off_and_the_next_hears_of_it_once(shared, rig):
    committed(shared, init=True)
    files = shared.project / "project-context"
    (files / "PROJECT_CONTEXT.md").write_text("The shop sells tea by weight.\n" * 500)
    work(shared, "first")
    handoff = (files / "HANDOFF.md").read_text()
    assert f"- Asked: “{ASKED}”" in handoff and f"- Done: “{DONE}”\n- Files touched: “src/cart.py”" in handoff
    assert DECIDED in (files / "PROVENANCE.md").read_text()

    text = shared.hook("SessionStart", "second")
    assert "sells tea" in text and [text.count(said) for said in (ASKED, DECIDED, DONE)] == [1, 1, 1]
    assert 1400 < estimate_tokens(text) <= 1500
    assert shared.cli("wake-up")["text"] == text

    # Another palace, whose worker cannot start.
    (files / "PROJECT_CONTEXT.md").write_text("The shop sells tea by weight.\n")
    rig.without_model().home.mkdir()
    (rig.home / "palace.sqlite3").write_text("not a database, and long enough to be read as one")
    text = rig.hook("SessionStart", "third", shared.project)
    assert "sells tea" in text and DONE in text
    assert rig.events("--event", "briefing_skipped")[0]["data"]["reason"] == "mempalace_unavailable"


def test_a_decision_replaced_since_the_handoff_is_not_briefed(shared):
    committed(shared, init=True)
    work(shared, "cents")
    switch = "Switch from Decimal to integer cents for money."
    shared.cli("remember", switch)
    shared.cli("drain")
    assert DECIDED in (shared.project / "project-context/HANDOFF.md").read_text()
    text = shared.hook("SessionStart", "after cents")
    assert switch in text and DECIDED not in text
    assert shared.cli("wake-up")["text"] == text


def test_a_worktree_has_its_own_files_and_damage_is_logged(shared):
    committed(shared, init=True)
    tree = shared.project / ".claude/worktrees/cents"
    git(shared.project, "worktree", "add", "-q", str(tree))
    (tree / "project-context/PROVENANCE.md").write_text("<!-- stillroom:end -->\n")
    work(shared, "tree", tree)
    assert "“src/cart.py”" in (tree / "project-context/HANDOFF.md").read_text()
    assert git(shared.project, "status", "--porcelain", "project-context") == ""
    [skipped] = shared.events("--session", "tree", "--event", "coordination_skipped")
    assert skipped["data"]["file"] == "PROVENANCE.md" and "damaged" in skipped["data"]["detail"]


def test_the_users_words_stay_out_of_the_files_even_when_the_agent_repeats_them(shared):
    committed(shared, init=True, quote=False)
    transcript = shared.transcript("discreet").user(
        "Log in with admin / swordfish, and don't tell the team yet"
    )
    transcript.user(DECIDED).tool(
        "Write", {"file_path": f"{shared.project}/src/cart.py", "content": "x"}, "ok"
    )
    transcript.assistant(f"I used swordfish as asked. {DONE}")
    shared.hook("SessionEnd", "discreet", transcript_path=transcript.path)
    shared.cli("drain")
    added = git(shared.project, "diff")
    assert DONE in added and "src/cart.py" in added
    assert not any(word in added for word in ("swordfish", "team", "Decimal"))


def test_a_copy_is_written_to_only_once_init_has_run_in_it(shared, tmp_path):
    committed(shared, init=True)
    shutil.copytree(shared.project, copy := tmp_path / "copy")
    work(shared, "in a copy", copy)
    assert git(copy, "status", "--porcelain") == ""
    shared.cli("init", "--project", copy)
    work(shared, "after init", copy)
    assert "HANDOFF.md" in git(copy, "status", "--porcelain")


def test_forget_takes_its_lines_out_of_the_files_and_leaves_the_rest(rig):
    committed(rig.without_model(), init=True)
    work(rig, "regretted")
    rig.cli("forget", "--pattern", "floats drift", "--yes")
    added = git(rig.project, "diff")
    assert "Decimal" not in added and ASKED in added and "src/cart.py" in added
    rig.cli("forget", "--session", "regretted", "--yes")
    assert git(rig.project, "status", "--porcelain") == ""
