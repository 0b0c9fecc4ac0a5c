"""Reminders, through the real hook and with the real model."""

import json
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from stillroom import Client
from tests.palace.recall.corpus import TOPICS
from tests.rig import UNHURRIED_CODE, Rig

POOL = "The checkout freeze came from an exhausted connection pool, so its size went from five to twenty."
ABOUT_POOL = "Why did checkout freeze, and what size is the connection pool?"
MAIL = "Receipts are delivered through Postmark, as the previous provider's messages landed in spam."
ABOUT_MAIL = "Which provider delivers the receipts, and did they land in spam?"
FILE_RULE = "Never edit schema_types.py by hand, because it is generated."
COMMAND_RULE = "Always stop the queue before make reseed, otherwise it hangs."
LEDGER = [
    " ".join(
        f"The ledger export of {bank} batch {n} rounds every amount to whole cents."
        for n in range(start, start + 9)
    )
    for bank, start in (("savings", 10), ("credit", 30), ("loan", 50))
]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    made = Rig(tmp_path_factory.mktemp("interject")).unhurried()
    texts = [POOL, MAIL, FILE_RULE, COMMAND_RULE, *LEDGER, *(topic.distractor for topic in TOPICS)]
    for number, text in enumerate(texts):
        made.transcript(f"past-{number}").user(text)
    made.cli("mine", made.root / "transcripts")
    made.cli("drain")
    # What one test asks must not become a memory for the next.
    made.env["STILLROOM_PAUSED"] = "1"
    yield made
    made.stop()


@pytest.fixture
def session():
    return str(uuid.uuid4())


def ask(rig, session, prompt, project=None, **settings):
    return rig.hook("UserPromptSubmit", session, project, env=variables(settings), prompt=prompt)


def use(rig, session, settings=(), **arguments):
    return rig.hook("PreToolUse", session, env=variables(dict(settings)), tool_input=arguments)


def variables(settings):
    return {f"STILLROOM_INTERJECT_{name.upper()}": str(value) for name, value in settings.items()}


def quoted(reminder):
    return re.findall(r"^- .*?: “(.*)”$", reminder, re.MULTILINE)


def reasons(rig, session):
    return [event["data"].get("reason") for event in rig.events("--session", session, "--hook", "interject")]


def test_a_memory_is_injected_once_until_compaction(shop, session):
    reminders = [ask(shop, session, f"{ABOUT_POOL} Attempt {number}.") for number in range(20)]
    assert [quoted(reminder) for reminder in reminders] == [[POOL]] + [[]] * 19
    assert reasons(shop, session) == [None] + ["already_in_context"] * 19
    shop.hook("PreCompact", session)
    assert [quoted(ask(shop, session, ABOUT_POOL)) for _ in range(2)] == [[POOL], []]


def test_small_talk_other_subjects_and_the_hosts_own_prompts_bring_nothing(shop, session):
    prompts = [
        "ok",
        "banana bread recipe",
        "Give me a banana bread recipe with walnuts",
        "half an emoji \ud83d in a prompt",
    ]
    prompts.append(f"<task-notification>\n<summary>{ABOUT_POOL}</summary>\n</task-notification>")
    assert [ask(shop, session, prompt) for prompt in prompts] == [""] * 5
    found = reasons(shop, session)
    assert (found[:2], found[4]) == (["too_short"] * 2, "not_a_prompt")
    assert set(found[2:4]) <= {"below_threshold", "no_match"}


@pytest.mark.parametrize("settings", [{}, {"max_chars": 100}])
def test_a_reminder_holds_at_most_two_memories_and_800_characters(shop, session, settings):
    memories = quoted(ask(shop, session, "How does the ledger export round each amount?", **settings))
    assert 1 <= len(memories) <= 2
    assert sum(map(len, memories)) <= settings.get("max_chars", 800)
    assert all(any(part in text for text in LEDGER) for memory in memories for part in memory.split(" […] "))


def test_what_a_session_said_or_was_briefed_with_is_not_repeated(shop, session, tmp_path):
    project = shop.within(tmp_path)
    del project.env["STILLROOM_PAUSED"]
    decision = f"We decided this: {MAIL}"
    project.hook("UserPromptSubmit", session, prompt=decision)
    project.cli("drain")
    project.env["STILLROOM_PAUSED"] = "1"
    assert ask(project, session, ABOUT_MAIL) == ""
    assert MAIL in project.hook("SessionStart", f"{session}-briefed", source="startup")
    assert ask(project, f"{session}-briefed", ABOUT_MAIL) == ""
    assert reasons(project, f"{session}-briefed") == ["already_in_context"]
    assert quoted(ask(project, f"{session}-unbriefed", ABOUT_MAIL)) == [decision]
    project.hook("PreCompact", session)
    assert quoted(ask(project, session, ABOUT_MAIL)) == [decision]


def test_a_fork_is_not_reminded_of_what_it_copied_until_it_is_compacted(shop, session, tmp_path):
    project, fork = shop.within(tmp_path), f"{session}-fork"
    del project.env["STILLROOM_PAUSED"]
    parent = project.transcript(session).user(COMMAND_RULE).assistant("Understood.")
    copied = parent.path.read_text().replace(session, fork)
    parent.user(later := "Never touch ledger.py on a Friday.")
    project.cli("mine", parent.path, project.transcript(f"{session}-other").user(FILE_RULE).path)
    client = Client(project.home, project=project.project)

    def reminder(subject, to=fork):
        found = client.call("interject", text=subject, trigger="tool_pre", session=to)
        return found["reason"] or quoted(found["text"])

    assert reminder("/shop/schema_types.py", session) == [FILE_RULE]
    # A briefing would show it all.
    project.hook("SessionStart", fork, env={"STILLROOM_BRIEFING_TOKENS": "0"}, source="fork")
    assert reminder("make reseed") == "fork_unread"
    transcript = project.transcript(fork)
    transcript.path.write_text(copied)
    project.hook("Stop", fork, transcript_path=transcript.user("Try another way.").path)
    project.cli("drain")
    assert reminder("make reseed") == "no_match"
    assert reminder("/shop/schema_types.py") == "already_in_context"
    assert reminder("/shop/ledger.py") == [later]
    project.hook("PreCompact", fork)
    assert reminder("make reseed") == [COMMAND_RULE]


def test_another_project_is_never_reminded(shop, session, tmp_path):
    other = shop.within(tmp_path)
    assert ask(other, session, ABOUT_POOL) == ""
    other.cli("remember", "This project has a wing of its own.")
    assert ask(other, session, ABOUT_POOL, threshold=0).count("checkout") == 0
    assert use(other, session, command="make reseed") == ""


def test_a_file_or_a_command_brings_its_rule_once(shop, session):
    path = str(shop.project / "src" / "schema_types.py")
    assert shop.hook("PreToolUse", session, agent_id="a1", tool_input={"file_path": path}) == ""
    assert [quoted(use(shop, session, file_path=path)) for _ in range(2)] == [[FILE_RULE], []]
    assert quoted(use(shop, session, command="cd api && DEBUG=1 make reseed -j2")) == [COMMAND_RULE]


@pytest.mark.parametrize(
    "arguments",
    [
        {"file_path": "/src/types.py"},
        {"command": "make test"},
        {"command": "ls -la"},
        {"path": "/src/queue"},
        {"command": "git commit -m 'Notes\nmake reseed is faster'"},
    ],
)
def test_a_tool_that_nothing_was_said_about_brings_nothing(shop, session, arguments):
    assert use(shop, session, **arguments) == ""


def test_each_trigger_has_its_setting(shop, session):
    assert ask(shop, session, ABOUT_POOL, on_prompt="false") == ""
    assert use(shop, session, {"on_tool": "false"}, command="make reseed") == ""
    assert shop.hook("Stop", session, last_assistant_message=ABOUT_POOL) == ""
    assert reasons(shop, session) == ["disabled"] * 3


def test_a_reminder_on_completion_does_not_loop(shop, session):
    def stop(reply, forced):
        fields = {"last_assistant_message": reply, "stop_hook_active": forced}
        return shop.hook("Stop", session, env=variables({"on_completion": "true"}), **fields)

    assert quoted(stop(ABOUT_POOL, forced=False)) == [POOL]
    assert stop(ABOUT_MAIL, forced=True) == ""
    assert reasons(shop, session) == [None, "guard_flag"]


def test_a_cooldown_lasts_so_many_prompts(shop, session):
    for prompt in (ABOUT_POOL, ABOUT_MAIL, ABOUT_MAIL, ABOUT_MAIL):
        ask(shop, session, prompt, cooldown_turns=2)
    assert reasons(shop, session) == [None, "cooldown", "cooldown", None]


def test_a_cooldown_ends_when_prompts_are_not_a_trigger(shop, session):
    for command in ("make reseed", "python schema_types.py", "python schema_types.py"):
        use(shop, session, {"cooldown_turns": 1, "on_prompt": "false"}, command=command)
    assert reasons(shop, session) == [None, "cooldown", None]


def test_events_give_the_scores_behind_each_decision(shop, session):
    ask(shop, session, ABOUT_POOL, threshold=1)
    reminder = ask(shop, session, ABOUT_POOL)
    skipped, surfaced = shop.events("--session", session, "--hook", "interject")
    assert (skipped["event"], skipped["ok"], skipped["data"]["reason"]) == (
        "interject_skipped",
        False,
        "below_threshold",
    )
    assert (surfaced["event"], surfaced["hook"], surfaced["ok"]) == (
        "memory_surfaced",
        "mempalace-interject",
        True,
    )
    data = surfaced["data"]
    assert data["top_score"] == skipped["data"]["top_score"] >= data["threshold"]
    assert (data["trigger"], data["judge_used"]) == ("prompt_submit", False)
    assert data["memory_ids"] == re.findall(r"\[(\w{16})\]", reminder) == skipped["data"]["candidate_ids"][:1]


def test_a_paused_prompt_is_answered_and_reaches_no_file(shop, session):
    assert POOL in ask(shop, session, f"Wombat: {ABOUT_POOL}")
    assert shop.files_holding("Wombat") == []


def test_the_commands_explain_themselves(shop):
    for words, expected in [
        (["interject", ABOUT_POOL], POOL),
        (["interject", "src/schema_types.py", "--trigger", "tool_pre"], FILE_RULE),
        (
            ["interject", "Is the pool at the hotel heated in winter?"],
            "No reminder: below threshold (confidence",
        ),
        (["search", ABOUT_POOL, "--explain"], "matched via both: meaning +"),
    ]:
        assert expected in shop.run("stillroom", *words).stdout.decode()


class ChatEndpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.headers["Authorization"], body))
        if self.server.answer is None:
            self.server.finished.wait()
            return
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": self.server.answer}}]}).encode())


@pytest.fixture
def endpoint():
    """A chat endpoint on loopback that says its `answer`, or stalls if that is None."""
    with ThreadingHTTPServer(("127.0.0.1", 0), ChatEndpoint) as server:
        server.requests, server.finished = [], threading.Event()
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.finished.set()
        server.shutdown()


def test_an_endpoint_judges_only_the_uncertain_band_and_is_not_waited_for(rig, endpoint):
    rig.in_the_worker("from stillroom_events import deadlines; deadlines.JUDGE_S = 4", UNHURRIED_CODE)
    rig.without_model().configure(
        f'interject_judge = "http://127.0.0.1:{endpoint.server_port}/v1/chat/completions"\n'
        'interject_judge_model = "small"\ninterject_judge_key = "dummy"'
    )
    rig.cli("remember", COMMAND_RULE)

    def outcome(answer, **settings):
        endpoint.answer, session = answer, str(uuid.uuid4())
        reminder = use(
            rig, session, {"threshold": 1, **settings}, command="make reseed DB_PASSWORD=tr0ub4dorXq9"
        )
        [event] = rig.events("--session", session)
        return quoted(reminder), event["data"].get("reason"), event["data"]["judge_used"]

    rig.cli("search", "queue")
    assert outcome("0.9", threshold=0.5) == ([COMMAND_RULE], None, False)
    assert outcome("0.9", uncertain_band=0) == ([], "below_threshold", False)
    assert endpoint.requests == []
    assert outcome("0.9") == ([COMMAND_RULE], None, True)
    assert outcome("0.2") == ([], "judge_declined", True)
    assert outcome("Certainly!") == outcome(None) == ([], "judge_unavailable", True)
    key, body = endpoint.requests[0]
    assert (key, body["model"]) == ("Bearer dummy", "small")
    assert json.loads(body["messages"][1]["content"])["memory"] == COMMAND_RULE
    assert "tr0ub4dorXq9" not in str(endpoint.requests)


def test_earlier_askings_of_a_prompt_neither_hide_its_answer_nor_pass_for_one(rig):
    unanswered = "Write a troff manual page for the exporter."
    rig.unhurried().transcript("past").user(POOL)
    for number in range(10):
        rig.transcript(f"asked-{number}").user(ABOUT_POOL.rstrip("?")).user(unanswered)
    rig.cli("mine", rig.root / "transcripts")
    rig.cli("drain")
    assert POOL in ask(rig, "new", ABOUT_POOL)
    assert ask(rig, "newer", unanswered) == ""


def test_a_blocker_that_was_resolved_is_quoted_as_such(rig):
    blocked = "We are blocked on the invoice export, because the signing certificate has expired."
    rig.unhurried().transcript("first").user(blocked, at="2026-03-01T10:00:00Z")
    fixed = "I fixed the invoice export by renewing the signing certificate."
    rig.transcript("second").user(fixed, at="2026-03-05T10:00:00Z")
    rig.cli("mine", rig.root / "transcripts")
    rig.cli("drain")
    reminder = ask(rig, "new", "Why was the invoice export blocked, and had a certificate expired?")
    [line] = [line for line in reminder.splitlines() if blocked in line]
    assert "later resolved in" in line
