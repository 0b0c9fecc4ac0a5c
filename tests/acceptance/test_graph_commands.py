"""The graph, key-value facts, diaries and known fixes, through the commands and the hook."""

import uuid

from stillroom import Client


def objects(result):
    return [fact["object"] for fact in result["facts"]]


def test_a_fact_is_answered_as_of_a_date_and_kept_when_it_ends(shared):
    shared.cli("kg-add", "Order Store", "runs on", "MongoDB", "--valid-from", "2025-03-01")
    later = (
        "kg-add",
        "order-store",
        "runs_on",
        "PostgreSQL",
        "--valid-from",
        "2025-09-01",
        "--replaces",
        "mongodb",
    )
    fact = shared.cli(*later)["fact"]
    assert shared.cli(*later)["already_stored"]
    shared.cli("kg-alias", "the orders", "ORDER_STORE")
    assert objects(shared.cli("kg-query", "the orders")) == ["PostgreSQL"]
    assert objects(shared.cli("kg-query", "order store", "--as-of", "2025-05")) == ["MongoDB"]
    ended = [shared.cli("kg-invalidate", "the orders", "runs on", "postgresql") for _ in range(2)]
    assert ended[0] == ended[1] and objects(shared.cli("kg-query", "order store")) == []
    first, second = shared.cli("kg-timeline", "order store")["facts"]
    assert first["superseded_by"] == f"fact:{fact['fact_id']}" and second["valid_to"]
    stats = shared.cli("kg-stats")
    assert (stats["entities"], stats["facts"], stats["current_facts"]) == (3, 2, 0)
    assert "no wing" in shared.cli("kg-query", "order store", "--wing", "mistyped")["warnings"][0]
    assert "no such fact" in shared.error("kg-invalidate", "order store", "runs on", "SQLite")


def test_a_key_keeps_its_exact_value_and_its_history(shared):
    for value in ("eu-west", "EU_West", "EU_West"):
        shared.cli("fact-set", "deploy.region", value)
    assert shared.run("stillroom", "fact-get", "deploy.region").stdout == b"EU_West\n"
    assert [old["value"] for old in shared.cli("fact-get", "deploy.region")["history"]] == [
        "EU_West",
        "eu-west",
    ]
    assert "has no value" in shared.error("fact-get", "Deploy.Region")
    assert shared.cli("fact-set", "db", "postgres://app:hunter2secret@db/shop")["warnings"]
    assert [fact["key"] for fact in shared.cli("fact-list", "deploy.")["facts"]] == ["deploy.region"]
    assert shared.files_holding("hunter2secret") == []


def test_a_value_that_its_key_or_predicate_calls_a_secret_is_masked_with_a_warning(shared):
    for words in (("fact-set", "db.password"), ("fact-set", "STRIPE_API_KEY"), ("kg-add", "db", "password")):
        assert "masked" in shared.cli(*words, "Xy7abc9def")["warnings"][0]
    assert shared.files_holding("Xy7abc9def") == []


def test_a_dash_reads_standard_input_on_the_command_line_alone(shared):
    client = Client(shared.home, project=shared.project)
    notes = shared.cli("remember", "-", stdin="héllo\n支付\n".encode()), client.call("remember", text="-")
    texts = [client.call("get", drawer_id=note["drawer_id"])["drawer"]["text"] for note in notes]
    assert texts == ["héllo\n支付", "-"]
    longest = "😀" * 20_000
    assert shared.cli("fact-set", "mood", "-", stdin=f"{longest}\r\n".encode())["value"] == longest
    for piped, cause in (
        (b"\n", "empty"),
        (b"\xff", "UTF-8"),
        (b"a" * 20_001, "20000"),
        (b"a" * 90_000, "20,000"),
    ):
        assert cause in shared.error("diary-write", "-", stdin=piped)


def test_asked_by_hand_an_empty_briefing_or_reminder_gives_its_true_cause(shared):
    def told(*words, **settings):
        env = {f"STILLROOM_{key.upper()}": value for key, value in settings.items()}
        done = shared.run("stillroom", *words, env=env)
        return (done.stdout + done.stderr).decode()

    assert "Nothing is remembered" in told("wake-up", briefing_tokens="50")
    wing = shared.cli("remember", "Invoices are numbered without gaps.")["wing"]
    for cause, settings in (
        ("is 0", {"briefing_tokens": "0"}),
        ("no room", {"briefing_tokens": "50"}),
        ("`exclude`", {"exclude": shared.project.name}),
    ):
        text = told("wake-up", **settings)
        assert cause in text and "Nothing is remembered" not in text and "Invoices" not in text
    assert told("interject", "How are invoices numbered?", **settings) == "No reminder: excluded.\n"
    assert "Invoices" in told("wake-up", "--wing", wing, **settings)


def test_a_diary_is_read_back_and_never_searched(shared):
    for agent, entry in (("Reviewer", "The quokka test is flaky."),) * 2 + (("tester", "All green."),):
        shared.cli("diary-write", entry, "--agent", agent)
    (entry,) = shared.cli("diary-read", "--agent", "reviewer")["entries"]
    assert entry["entry"] == "The quokka test is flaky." and shared.texts("quokka", "--all") == []


def test_an_error_behind_a_pipe_brings_its_fix(shared):
    def bash(session, command, output):
        use = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": uuid.uuid4().hex}
        return shared.hook("PostToolUse", session, **use, tool_response={"stdout": output})

    start, error = "npm start 2>&1 | tail -5", "Error: listen EADDRINUSE: address already in use :::3000"
    bash("piped", start, error)
    bash("piped", "fuser -k 3000/tcp", "4412")
    bash("piped", start, "listening")
    shared.cli("drain")
    assert "fuser -k" in bash("piped again", start, error)


def test_a_recurring_error_brings_its_fix_once_until_compaction(shared):
    def bash(session, command, error=None, **fields):
        event = "PostToolUseFailure" if error else "PostToolUse"
        fields |= {"error": error} if error else {"tool_response": {"stdout": ""}}
        use = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": uuid.uuid4().hex}
        return shared.hook(event, session, **use, **fields)

    error = "Exit code 1\nError: the lock /tmp/{0}/db.lock is held by pid {0}".format
    assert bash("monday", "make migrate", error(411)) == ""
    bash("monday", "./scripts/unlock --stale")
    bash("monday", "make migrate")
    shared.cli("drain")

    assert bash("friday", "make seed", error(7), env={"STILLROOM_INTERJECT_ON_TOOL": "false"}) == ""
    assert bash("friday", "make migrate", "Exit code 1") == ""
    assert "./scripts/unlock --stale" in bash("friday", "make seed", error(90210))
    assert bash("friday", "make seed", error(8)) == ""
    assert "unlock" in bash("friday", "make seed", error(8), agent_id="helper")
    shared.hook("PreCompact", "friday")
    assert "unlock" in bash("friday", "make seed", error(9))
    events = [
        event
        for event in shared.events("--session", "friday")
        if event["data"].get("trigger") == "tool_failure"
    ]
    reasons = [event["data"].get("reason") for event in events]
    assert reasons == ["disabled", "too_short", None, "already_in_context", None, None]
