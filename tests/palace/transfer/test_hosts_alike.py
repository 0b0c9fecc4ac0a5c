"""The same work is filed alike, whichever host it was done in."""

import json
from contextlib import closing

import pytest

from stillroom_events.home import Home
from stillroom_events.operations.recall import Interject
from stillroom_events.settings import Settings
from stillroom_hooks import hosts
from stillroom_palace.knowledge.calls import changes
from stillroom_palace.knowledge.lessons import pitfalls
from stillroom_palace.palace import Palace
from stillroom_palace.recall.reminders.context import Context
from stillroom_palace.recall.reminders.session import Reminders
from stillroom_palace.transfer.ingest import Ingest
from stillroom_palace.transfer.reading.tools import describe_call
from stillroom_workers.intake import capturing
from tests.palace import histories, sessions
from tests.palace.transfer.test_histories import mine, stored

ERROR = "bash: python: command not found"
STEPS = (("a", "python manage.py migrate", ERROR, 127), ("b", "python3 manage.py migrate", "ok", 0))
AT = "2025-03-05T09:00:00Z"


@pytest.fixture
def palace(tmp_path):
    with closing(Palace(Home(str(tmp_path / "palace")))) as opened:
        yield opened


def lines(folder, rows):
    return histories.write(folder / "chat.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows))


def codex(folder):
    rows = [{"timestamp": AT, "type": "session_meta", "payload": {"id": "s", "cwd": "/shop"}}]
    for call, command, output, code in STEPS:
        report = f"Chunk ID: 1\nWall time: 0.1 seconds\nProcess exited with code {code}\nOutput:\n{output}\n"
        for item in (
            {"type": "function_call", "name": "exec_command", "arguments": json.dumps({"cmd": command})},
            {"type": "function_call_output", "output": report},
        ):
            rows.append({"timestamp": AT, "type": "response_item", "payload": {**item, "call_id": call}})
    return lines(folder, rows)


def gemini(folder):
    rows = [{"sessionId": "s", "projectHash": "h", "startTime": AT, "kind": "main"}]
    for call, command, output, code in STEPS:
        ending = f"\nExit Code: {code}" if code else ""
        text = f"<untrusted_context>\nOutput: {output}{ending}\nProcess Group PGID: 7\n</untrusted_context>"
        use = {"id": call, "name": "run_shell_command", "args": {"command": command}, "status": "success"}
        use["result"] = [{"functionResponse": {"id": call, "response": {"output": text}}}]
        rows.append({"id": call, "timestamp": AT, "type": "gemini", "content": "", "toolCalls": [use]})
    return lines(folder, rows)


def copilot_session(folder, *events):
    start = ("session.start", {"sessionId": "s", "copilotVersion": "1"})
    return lines(folder, [{"type": kind, "data": data, "timestamp": AT} for kind, data in (start, *events)])


def copilot(folder):
    events = []
    for call, command, output, code in STEPS:
        result = {"content": f"{output}\n<shellId: 0 completed with exit code {code}>"}
        events += [
            (
                "tool.execution_start",
                {"toolCallId": call, "toolName": "bash", "arguments": {"command": command}},
            ),
            ("tool.execution_complete", {"toolCallId": call, "success": True, "result": result}),
        ]
    return copilot_session(folder, *events)


def opencode_reply(*uses):
    parts = [{"type": "tool", "callID": call, "tool": tool, "state": state} for call, tool, state in uses]
    return [{"info": {"id": "m", "role": "assistant", "time": {"created": 1.7e12}}, "parts": parts}]


def opencode(folder):
    uses = [
        (call, "bash", {"input": {"command": command}, "output": f"{output}\n", "metadata": {"exit": code}})
        for call, command, output, code in STEPS
    ]
    return histories.opencode(folder, "/shop", {"s": opencode_reply(*uses)})


def lessons_with_claude_code(palace):
    (_, wrong, _, _), (_, right, _, _) = STEPS
    sessions.Sessions(palace).file(sessions.fail(wrong, ERROR), sessions.run(right), session="claude")
    with palace.database.reading() as db:
        return [[quoted.text for quoted in found.quotations] for found in pitfalls.find(db, "shop")]


@pytest.mark.parametrize("host", [codex, gemini, copilot, opencode])
def test_a_mistake_made_once_in_each_of_two_hosts_is_a_pitfall(palace, tmp_path, host):
    mine(palace, host(tmp_path), wing="shop")
    (lesson,) = lessons_with_claude_code(palace)
    assert ERROR in lesson and "python3 manage.py migrate" in lesson


def test_a_mistake_that_cursors_hooks_report_counts_too(palace):
    for at, (call, command, output, code) in enumerate(STEPS, sessions.MORNING):
        payload = {
            "conversation_id": "s",
            "workspace_roots": ["/shop"],
            "tool_name": "Shell",
            "tool_use_id": call,
        }
        payload |= {
            "tool_input": {"command": command},
            "tool_output": json.dumps({"exitCode": code, "stdout": output}),
        }
        use = vars(hosts.named("cursor").read("postToolUse", payload).happening)
        job = capturing.Capture(host="cursor", session_id="s", project="/shop", at=at, happenings=[use])
        Ingest(palace, wing="shop").records(capturing.reported(job))
    (lesson,) = lessons_with_claude_code(palace)
    assert ERROR in lesson


@pytest.mark.parametrize("names", [("old_string", "new_string"), ("oldString", "newString")])
def test_what_an_edit_adds_is_read_under_either_name(names):
    _, edit = describe_call("c", "edit", {"path": "a.py", names[0]: "run()", names[1]: "skip()"})
    assert list(changes.replacements("a.py", edit.text, several=False)) == [("a.py", "run()", "skip()")]


def test_an_opencode_subagents_report_is_taken_from_its_parent_only_in_an_export(palace, tmp_path):
    reply = opencode_reply(("c", "task", {"input": {"prompt": "Look"}, "output": "Found it"}))
    mine(palace, histories.opencode(tmp_path, "/shop", {"oc-1": reply}))
    assert ("Found it",) not in stored(palace, "text")
    mine(palace, histories.opencode_export(tmp_path, "/shop", reply))
    assert ("Found it",) in stored(palace, "text")


def test_a_copilot_run_is_headless_until_a_person_resumes_it(palace, tmp_path):
    path = copilot_session(
        tmp_path,
        ("user.message", {"content": "Sort it"}),
        ("system.message", {"content": "You are a CLI. You are running in non-interactive mode."}),
        ("session.resume", {}),
        ("user.message", {"content": "Thanks"}),
        ("system.message", {"content": "You are a CLI."}),
    )
    mine(palace, path)
    assert stored(palace, "text", "headless") == [("Sort it", 1), ("Thanks", 0)]


def test_a_prompt_in_the_hosts_own_name_brings_no_reminder(palace):
    request = Interject(
        text="<task-notification>The build is slow</task-notification>", trigger="prompt_submit"
    )
    reminders = Reminders(palace, Settings(), Context())
    assert reminders.answer(request, "/shop", None).reason == "not_a_prompt"


@pytest.mark.parametrize("later", ["Glaze mixed\nKiln fired", "Cracked"])
def test_a_result_that_has_grown_or_differs_is_not_taken_for_the_stored_one(palace, tmp_path, later):
    for output in ("Glaze mixed", later):
        reply = opencode_reply(("c", "bash", {"input": {"command": "fire"}, "output": output}))
        mine(palace, histories.opencode_export(tmp_path, "/shop", reply))
    assert (later,) in stored(palace, "text")
