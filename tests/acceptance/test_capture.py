"""What a session leaves in the palace, and what the next one is told."""

import json
import subprocess
import uuid

import pytest

from tests.programs import require
from tests.recorded import LONG_OUTPUT, SESSION, Recording
from tests.rig import stored

DECISION = "We decided to use PostgreSQL for the orders table."


@pytest.fixture
def session():
    return str(uuid.uuid4())


def run_bash(rig, session, command, output):
    call = {
        "tool_name": "Bash",
        "tool_use_id": f"toolu_{uuid.uuid4().hex}",
        "tool_input": {"command": command},
    }
    rig.hook("PostToolUse", session, tool_response={"stdout": output}, **call)
    return call["tool_use_id"]


def test_a_recorded_session_is_stored_once_by_hook_transcript_and_fork(shared, tmp_path):
    recording = Recording(tmp_path / "recorded", shared.project)
    for payload in recording.payloads():
        shared.hook(payload.pop("hook_event_name"), **payload)
    shared.cli("drain")
    by_hook = stored(shared.home, session_id=SESSION)
    assert ("user", "message", "Fix add. @@tour") in by_hook
    assert ("tool", "error", "Exit code 3\npartial\nboom") in by_hook
    assert ("tool", "output", "filed") in by_hook

    shared.hook("SessionEnd", SESSION, transcript_path=recording.transcript)
    shared.cli("drain")
    entries = stored(shared.home, wing=shared.project.name)
    assert len(entries) == len(set(entries)) > len(by_hook)
    assert ("tool", "output", LONG_OUTPUT) in entries
    said_by_user = [text for role, _, text in entries if role == "user"]
    assert said_by_user == ["Fix add. @@tour", "Show numbers @@big", "Curate. @@background"]
    for _ in range(2):
        assert shared.cli("mine", tmp_path / "recorded")["drawers_added"] == 0
    assert stored(shared.home, wing=shared.project.name) == entries


@pytest.mark.parametrize("route", ["hook", "transcript"])
def test_output_with_nul_bytes_colours_or_half_an_emoji_is_searchable(shared, session, route):
    outputs = {
        "aardvark": "\0" * 10_000 + " aardvark",
        "bandicoot": "\x1b[1;31mbandicoot\x1b[0m",
        "capybara": "capybara \ud83d",
        "dormouse": "dormouse follows",
    }
    transcript = shared.transcript(session)
    for output in outputs.values():
        if route == "hook":
            run_bash(shared, session, "make", output)
        else:
            transcript.tool("Bash", {"command": "make"}, output)
    shared.hook("Stop", session, transcript_path=transcript.path)
    shared.cli("drain")
    for word in outputs:
        assert word in shared.texts(word)[0]


def test_the_middle_of_a_log_and_the_new_text_of_an_edit_are_found(shared, session):
    lines = [f"line {number}: request served in good time" for number in range(1, 102)]
    lines[50] = "line 51: ERR_POOL_4471 no connection left"
    run_bash(shared, session, "cat server.log", "\n".join(lines))
    edit = {"file_path": "pool.py", "old_string": "size = 4", "new_string": "size = overflow_budget()"}
    shared.hook("PostToolUse", session, tool_name="Edit", tool_use_id="t1", tool_input=edit, tool_response={})
    shared.cli("drain")
    assert lines[50] in shared.texts("ERR_POOL_4471")[0]
    assert "size = overflow_budget()" in shared.texts("overflow_budget")[0]
    assert ("tool", "output", "\n".join(lines)) in stored(shared.home, session_id=session)


def test_mining_accounts_for_every_record_and_every_file(shared, session):
    transcript = shared.transcript(session).user("First words").row("hologram", "from a later host")
    folder = transcript.path.parent
    (folder / "notes.bin").write_bytes(b"\x00\xff")
    (folder / "empty.jsonl").touch()
    last = json.dumps({"type": "user", "uuid": session, "message": {"content": "Last words"}})
    with transcript.path.open("a") as file:
        file.write("not JSON\n" + last[:30])

    mined = shared.cli("mine", folder)
    assert (mined["records"], mined["stored"], mined["pending"]) == (4, 1, 1)
    assert mined["skipped"] == {"unknown_type": 1, "malformed": 1}
    assert mined["skipped_files"] == {"unknown_format": 1, "empty": 1}

    with transcript.path.open("a") as file:
        file.write(last[30:] + "\n")
    mined = shared.cli("mine", folder)
    assert (mined["stored"], mined["pending"], mined["skipped"]) == (1, 0, {"already_read": 3})
    assert "Last words" in shared.texts("last words")


def test_secrets_and_private_passages_reach_no_file(shared, session):
    token, password, private = "ghp_" + "Zq81LmNo" * 4 + "Xy7k", "tr0ub4dorXq9", "quokkadiagnosis"
    dotenv = f"GITHUB_TOKEN={token}\nDB_PASSWORD={password}\nREGION=narnia-west\n"
    command = f"psql postgres://app:{password}@db.example/shop; cat .env"
    prompt = f"Deploy it. <private>{private}</private> Thanks."
    shared.hook("UserPromptSubmit", session, prompt=prompt)
    call_id = run_bash(shared, session, command, dotenv)
    transcript = shared.transcript(session).user(prompt)
    transcript.tool("Bash", {"command": command}, dotenv, call_id=call_id)
    # A call without its result yet is kept in the reader's saved state.
    transcript.row(
        "assistant", [{"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": command}}]
    )
    shared.hook("Stop", session, transcript_path=transcript.path, last_assistant_message=f"I used {token}")
    shared.cli("remember", f"The token is {token}")
    shared.cli("drain")

    assert shared.files_holding("narnia-west")
    for secret in (token, password, private):
        assert shared.files_holding(secret) == shared.files_holding(secret.lower()) == []


def test_recalled_text_is_never_filed_again(shared, session):
    shared.hook("UserPromptSubmit", session, prompt=DECISION)
    before = shared.cli("drain")["wings"][shared.project.name]
    found = shared.run("stillroom", "search", "orders").stdout.decode()
    assert DECISION in found
    for number in range(10):
        later = f"{session}-{number}"
        briefing = shared.hook("SessionStart", later, source="startup")
        assert DECISION in briefing
        transcript = shared.transcript(later).user(briefing)
        transcript.row(
            "attachment", None, attachment={"type": "hook_additional_context", "content": briefing}
        )
        transcript.tool("mcp__plugin_stillroom_palace__search", {"query": "orders"}, found)
        call_id = run_bash(shared, later, "stillroom search orders", found)
        transcript.tool("Bash", {"command": "stillroom search orders"}, found, call_id=call_id)
        shared.hook("SessionEnd", later, transcript_path=transcript.path)
    assert shared.cli("drain")["wings"][shared.project.name] == before


def test_imported_turns_keep_their_own_times(shared, session):
    transcript = shared.transcript(session).user("Invoices in spring", at="2025-03-14T09:30:00.000Z")
    shared.cli("mine", transcript.user("Invoices in autumn", at="2025-09-14T09:30:00.000Z").path)
    [hit] = shared.cli("search", "invoices", "--since", "2025-03-01", "--before", "2025-04-01")["results"]
    assert (hit["text"], hit["authored_at"]) == ("Invoices in spring", "2025-03-14T09:30:00+00:00")
    assert (hit["session_id"], hit["source_line"]) == (session, 1)
    assert shared.cli("get", hit["drawer_id"])["after"][0]["text"] == "Invoices in autumn"


def test_what_the_host_writes_in_the_users_name_is_not_the_users_words(shared, session):
    notification = "<task-notification>\n<status>completed</status>\n</task-notification>"
    shared.hook("UserPromptSubmit", session, prompt=notification)
    shared.hook("SubagentStop", session, agent_type="", last_assistant_message="Summary: all of it")
    transcript = shared.transcript(session).user("Summary: all of it", isCompactSummary=True)
    transcript.user("Follow this skill", isMeta=True).user("Done", origin={"kind": "task-notification"})
    transcript.user("<system-reminder>Be brief</system-reminder>\nMy own words").user(notification)
    shared.hook("PreCompact", session, transcript_path=transcript.path)
    shared.cli("drain")
    assert stored(shared.home, session_id=session) == [("user", "message", "My own words")]


def test_a_decision_outlasts_200_subagent_steps_and_arrives_at_every_kind_of_start(shared, session):
    transcript = shared.transcript(session).user(DECISION)
    subagent = shared.transcript(f"{session}/subagents/agent-a1")
    own = {"isSidechain": True, "agentId": "a1", "sessionId": session}
    for step in range(200):
        subagent.assistant(f"I decided to look at module {step} next.", **own)
        subagent.tool("Bash", {"command": f"cat module{step}.py"}, f"value = {step}", **own)
    shared.hook("SessionEnd", session, transcript_path=transcript.path)
    shared.cli("drain")
    assert len(stored(shared.home, session_id=session)) == 601
    for source in ("startup", "resume", "clear", "compact", "fork"):
        starting = session if source in ("resume", "compact") else f"{session}-{source}"
        assert DECISION in shared.hook("SessionStart", starting, source=source), source


def test_a_repository_is_one_wing_and_a_namesake_is_another(shared, tmp_path):
    first, second, worktree = tmp_path / "clientA/api", tmp_path / "clientB/api", tmp_path / "hotfix"
    git = [require("git"), "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for repository in (first, second):
        (repository / "src").mkdir(parents=True)
        subprocess.run([*git, "init", "-q"], cwd=repository, check=True)
    subprocess.run([*git, "commit", "-qm", "Start", "--allow-empty", "--no-gpg-sign"], cwd=first, check=True)
    subprocess.run([*git, "worktree", "add", "-q", worktree], cwd=first, check=True)
    places = (first, first / "src", worktree, second)
    wings = [shared.cli("remember", "A note", cwd=place)["wing"] for place in places]
    assert wings == ["api", "api", "api", "clientB-api"]

    shared.hook("UserPromptSubmit", "in-worktree", project=worktree, prompt=DECISION)
    shared.cli("drain")
    assert DECISION in shared.hook("SessionStart", "next", project=first)
    assert "PostgreSQL" not in shared.hook("SessionStart", "next", project=second)
    assert shared.hook("SessionStart", "next", project=shared.project) == ""


@pytest.mark.parametrize("env", [{"PYTHONIOENCODING": "cp1252"}, {"LANG": "C", "LC_ALL": "C"}])
def test_text_comes_back_unchanged_in_any_locale(shared, session, env):
    text = "We decided to use Độ ★ 支付 as the label."
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": session, "prompt": text}
    shared.run(
        "stillroom-hook", "claude-code", stdin=json.dumps(payload, ensure_ascii=False).encode(), env=env
    )
    shared.cli("remember", "Note: Độ ★ 支付", env=env)
    shared.cli("drain")
    printed = shared.run("stillroom", "search", "支付", env=env).stdout.decode()
    assert text in printed and "Note: Độ ★ 支付" in printed
    assert text in shared.hook("SessionStart", "next", env=env)


def test_what_is_said_during_a_pause_stays_out_when_the_transcript_is_read_later(shared, session):
    transcript = shared.transcript(session).user("Before the pause")
    shared.cli("pause")
    try:
        transcript.user("The wombat plan")
        shared.hook("UserPromptSubmit", session, prompt="The wombat plan", transcript_path=transcript.path)
        assert shared.cli("status")["paused"]
    finally:
        shared.cli("resume")
    shared.hook("Stop", session, transcript_path=transcript.user("After the pause").path)
    shared.cli("drain")
    shared.cli("mine", transcript.path)
    kept = [text for _, _, text in stored(shared.home, session_id=session)]
    assert kept == ["Before the pause", "After the pause"]
    assert shared.files_holding("wombat") == []


@pytest.mark.parametrize("env", [{"STILLROOM_PAUSED": "1"}, {"STILLROOM_EXCLUDE": "project-*"}])
def test_a_session_kept_out_by_a_variable_stays_out_when_it_is_resumed_or_forked(shared, session, env):
    shared.hook("SessionStart", session, env=env)
    transcript = shared.transcript(session).user("The numbat plan")
    shared.hook("SessionEnd", session, transcript_path=transcript.path, env=env)
    shared.hook("SessionStart", session, source="resume")
    shared.hook("Stop", session, transcript_path=transcript.user("In the open").path)
    shared.cli("drain")
    assert stored(shared.home, session_id=session) == [("user", "message", "In the open")]

    fork = shared.transcript(f"fork-{session}")
    fork.path.write_text(transcript.path.read_text().replace(session, fork.session))
    shared.hook("SessionStart", fork.session, source="fork")
    shared.hook("Stop", fork.session, transcript_path=fork.user("In the fork").path)
    shared.cli("drain")
    assert stored(shared.home, session_id=fork.session) == [("user", "message", "In the fork")]


def test_the_fork_of_an_excluded_session_hides_what_it_copied_when_it_is_resumed(shared, session):
    env, fork = {"STILLROOM_EXCLUDE": "project-*"}, shared.transcript(f"fork-{session}")
    # Found mid-session, the exclusion covers all that came before.
    shared.hook("Stop", session, env=env)
    fork.user("The numbat plan", at="2025-01-01T00:00:00Z")
    shared.hook("SessionStart", fork.session, source="fork", env=env)
    shared.hook("SessionStart", fork.session, source="resume")
    shared.hook("Stop", fork.session, transcript_path=fork.user("In the open").path)
    shared.cli("drain")
    assert stored(shared.home, session_id=fork.session) == [("user", "message", "In the open")]


def test_an_excluded_project_is_not_mined(shared, session):
    shared.configure(f'exclude = ["{shared.project}"]')
    mined = shared.cli("mine", shared.transcript(session).user("Confidential").path)
    assert (mined["stored"], mined["skipped"]) == (0, {"excluded": 1})


def test_events_have_the_documented_shape_and_every_skip_a_reason(shared, session):
    shared.hook("SessionStart", session)
    shared.hook("UserPromptSubmit", session, prompt=f"{DECISION}\nAnd more.")
    shared.hook("UserPromptSubmit", session, prompt="/compact")
    shared.cli("drain")
    shared.hook("SessionStart", session, source="compact")
    events = [json.loads(line) for line in (shared.home / f"events/{session}.jsonl").read_text().splitlines()]
    assert {tuple(event) for event in events} == {
        ("v", "ts", "sid", "hook", "event", "ok", "preview", "data")
    }
    reminders = [event for event in events if event["hook"] == "mempalace-interject"]
    events = [event for event in events if event not in reminders]
    assert [(e["hook"], e["event"], e["ok"], e["data"].get("reason")) for e in events] == [
        ("mempalace-briefing", "briefing_skipped", False, "no_content"),
        ("mempalace-capture", "drawer_filed", True, None),
        ("mempalace-capture", "capture_skipped", False, "slash_command"),
        ("mempalace-briefing", "briefing_assembled", True, None),
    ]
    assert [(e["event"], e["ok"], e["data"]["reason"]) for e in reminders] == [
        ("interject_skipped", False, "no_match"),
        ("interject_skipped", False, "too_short"),
    ]
    assert events[1]["preview"] == f"{DECISION}..."
    assert events[1]["data"].keys() >= {"wing", "room", "category", "content_bytes", "source"}
    assert events[3]["data"].keys() >= {"project", "section_count", "token_estimate", "results_fetched"}
    assert shared.events("--session", session, "--hook", "capture") == events[1:3]
    assert shared.events("--session", session, "--event", "drawer_filed") == [events[1]]


@pytest.mark.parametrize(
    ("variable", "heard"),
    [
        ("STILLROOM_CAPTURE_EMIT_EVENTS", ["interject_skipped", "briefing_assembled"]),
        ("STILLROOM_BRIEFING_EMIT_EVENTS", ["interject_skipped", "drawer_filed"]),
        ("STILLROOM_INTERJECT_EMIT_EVENTS", ["drawer_filed", "briefing_assembled"]),
        ("STILLROOM_EMIT_EVENTS", []),
    ],
)
def test_each_hooks_events_can_be_silenced(shared, session, variable, heard):
    shared.hook("UserPromptSubmit", session, prompt=DECISION, env={variable: "false"})
    shared.cli("drain")
    assert DECISION in shared.hook("SessionStart", session, source="compact", env={variable: "false"})
    assert [event["event"] for event in shared.events("--session", session)] == heard


def test_following_events_prints_old_ones_and_then_new_ones(shared, session):
    shared.hook("UserPromptSubmit", session, prompt="Earlier")
    flags = ("--follow", "--json", "--session", session, "--hook", "capture")
    with shared.start("stillroom", "events", *flags) as follower:
        try:
            assert json.loads(follower.stdout.readline())["preview"] == "Earlier"
            shared.hook("UserPromptSubmit", session, prompt="Later")
            assert json.loads(follower.stdout.readline())["preview"] == "Later"
        finally:
            follower.kill()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["frobnicate"], "no command 'frobnicate'"),
        (["search"], "QUERY"),
        (["search", "x", "--limit", "0"], "`limit`"),
        (["search", "x", "--since", "01/02/2026"], "year first"),
        (["search", "x", "--wing", "a", "--all"], "not both"),
        (["get", "abcdef012345"], "no drawer 'abcdef012345'"),
        (["mine", "nowhere"], "no file or folder"),
        (["remember", " "], "nothing to remember"),
        (["retry", "abc"], "no failed job 'abc'"),
        (["worker"], "already running"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(shared, words, cause):
    assert cause in shared.error(*words)


def test_results_are_readable_without_json(shared, session):
    note = shared.cli("remember", "Ship \x1b[2Jon Fridays")["drawer_id"]
    for words, expected in [
        (["get", note], "Ship on Fridays"),
        (["remember", "Ship \x1b[2Jon Fridays"], f"Already stored in {shared.project.name}/notes as {note}"),
        (["mine", shared.transcript(session).user(DECISION).path], "1 stored, in 1 new drawer"),
        (["wake-up"], DECISION),
        (["status"], shared.project.name),
        (["dead-letters"], "No job has failed."),
        (["events"], "file_mined"),
    ]:
        assert expected in shared.run("stillroom", *words).stdout.decode()


def test_a_reply_whose_private_passage_began_in_an_earlier_block_reaches_no_file(shared):
    last, transcript = "is zorblatitis</private> Done.", shared.transcript("blocks")
    for text in ("Noted. <private>The diagnosis", last):
        message = {"id": "m1", "role": "assistant", "content": [{"type": "text", "text": text}]}
        transcript.row("assistant", None, message=message)
    shared.hook("Stop", "blocks", last_assistant_message=last, transcript_path=transcript.path)
    shared.cli("drain")
    texts = [text for _, _, text in stored(shared.home, session_id="blocks")]
    assert texts == ["Noted. [masked:private]", "[masked:private] Done."]
    assert shared.files_holding("zorblatitis") == []
