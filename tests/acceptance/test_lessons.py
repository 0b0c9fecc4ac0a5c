"""Lessons as a user and an agent meet them: in the hooks and on the command line."""

ERROR = "Exit code 127\nbash: python: command not found"


def make_the_mistake_twice(rig):
    sessions = [f"{rig.project.name}-{n}" for n in (1, 2)]
    for session, request in zip(sessions, ("Add the refunds table", "Index the orders by day"), strict=True):
        transcript = rig.transcript(session).user(request)
        transcript.tool("Bash", {"command": "python manage.py migrate"}, ERROR, failed=True)
        transcript.tool("Bash", {"command": "python3 manage.py migrate"}, "Applied.").assistant("Migrated.")
        rig.cli("mine", transcript.path)
    rig.cli("drain")
    return sessions


def test_the_third_session_is_warned_and_gets_the_remedy_once_if_the_error_comes_anyway(shared):
    make_the_mistake_twice(shared)
    briefing = shared.hook("SessionStart", "third", source="startup")
    assert "Pitfall in 2 sessions" in briefing and "“bash: python: command not found”" in briefing

    def fail(call_id):
        call = {"tool_name": "Bash", "tool_input": {"command": "python seed.py"}, "tool_use_id": call_id}
        return shared.hook("PostToolUseFailure", "third", error=ERROR, **call)

    assert "“python3 manage.py migrate”" in fail("a")
    assert fail("b") == ""
    assert "python3 manage.py" in shared.cli("known-fix", "python: command not found")["text"]


def test_a_lesson_is_listed_dismissed_restored_and_written_down(shared):
    sessions = make_the_mistake_twice(shared)
    [lesson] = shared.cli("lessons")["lessons"]
    assert [each["session_id"] for each in lesson["evidence"]] == sessions[::-1]
    for quoted in lesson["quotations"]:
        assert quoted["text"] in shared.cli("get", quoted["drawer_id"])["drawer"]["text"]
    assert b"pitfall " + lesson["lesson_id"].encode() in shared.run("stillroom", "lessons").stdout

    shared.cli("lessons", "--dismiss", lesson["lesson_id"][:8])
    assert shared.cli("lessons")["lessons"] == [] and "Pitfall" not in shared.cli("wake-up")["text"]
    assert "no lesson" in shared.error("lessons", "--dismiss", "nothing")
    shared.cli("lessons", "--restore", lesson["lesson_id"])
    assert "Pitfall" in shared.cli("wake-up")["text"]

    (shared.project / "AGENTS.md").write_bytes(shared.run("stillroom", "lessons", "--markdown").stdout)
    assert "Pitfall" not in shared.cli("wake-up")["text"]
    assert [each["state"] for each in shared.cli("lessons")["lessons"]] == ["written"]


def test_forgetting_its_source_removes_a_lesson(shared):
    sessions = make_the_mistake_twice(shared)
    assert shared.cli("lessons")["lessons"]
    shared.cli("forget", "--session", sessions[0], "--yes")
    assert shared.cli("lessons", "--all")["lessons"] == []
