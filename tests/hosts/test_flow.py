"""The shared flow, for a host that can do less than Claude Code."""

import pytest

from stillroom_events.home import Home
from stillroom_events.wire import jobs
from stillroom_events.wire.captures import said, used_tool
from stillroom_events.wire.fence import CLOSING, OPENING
from stillroom_hooks import flow, hosts
from stillroom_hooks.session import Session


@pytest.fixture
def fire(tmp_path, monkeypatch):
    recalled = {"wake-up": f"{OPENING}\n" + "Brühe\n" * 50 + CLOSING, "interject": "A reminder."}
    recalled["known-fix"] = "A remedy."
    monkeypatch.setattr(Session, "ask", lambda self, name, *_, **__: {"text": recalled[name]})
    monkeypatch.setattr(Session, "wake_worker", lambda self: True)
    moments = (hosts.START, hosts.PROMPT, hosts.AFTER_TOOL, hosts.COMPACTION)
    host = hosts.Host(
        name="plain",
        events={moment: moment for moment in moments},
        read=lambda name, payload: hosts.Event(session_id="s", project=str(tmp_path), **payload),
        reply=lambda name, context, notice: context,
        briefs_late=(hosts.START, hosts.COMPACTION),
        most_bytes=100,
    )
    return lambda moment, **payload: flow.handle(Home(tmp_path / "home"), host, payload, moment)


def test_a_late_briefing_comes_once_with_the_next_prompt_and_fits(fire):
    for moment in (hosts.START, hosts.COMPACTION):
        assert fire(moment) is None
        assert fire(hosts.PROMPT, happening=said("user", "Go"), agent_id="child") is None
        briefing = fire(hosts.PROMPT, happening=said("user", "Go"))
        assert briefing.endswith(f"Brühe\n{CLOSING}") and len(briefing.encode()) <= 100
        assert fire(hosts.PROMPT, happening=said("user", "Go")) is None


def test_without_an_event_before_the_tool_its_reminder_comes_after_if_it_is_heard(fire):
    use = used_tool("", "read", {"path": "kiln.py"}, "", failed=False)
    assert fire(hosts.AFTER_TOOL, happening=use) == "A reminder."
    assert fire(hosts.AFTER_TOOL, happening=use, heard=False) is None


def test_a_call_that_is_left_to_the_transcript_gets_its_remedy_and_only_the_path_is_queued(fire, monkeypatch):
    queued = []
    monkeypatch.setattr(jobs, "enqueue", lambda *arguments: queued.append(arguments[-1]))
    use = used_tool("", "shell", {"command": "make"}, "Exit code 2\nNo rule", failed=True)
    event = {"happening": use, "is_command": True, "transcripts": ("chat.jsonl",)}
    assert fire(hosts.AFTER_TOOL, **event, left_to_transcript=True) == "A remedy."
    assert [(job["happenings"], job["transcripts"]) for job in queued] == [([], ("chat.jsonl",))]
