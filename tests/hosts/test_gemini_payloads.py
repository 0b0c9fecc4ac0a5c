"""Gemini CLI's hook, reader and installer in process, on what version 0.72.0 sent and wrote."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stillroom.hosts.gemini import INSTALLER
from stillroom_events.home import Home
from stillroom_events.wire import gemini_wording, jobs
from stillroom_hooks import flow
from stillroom_hooks.hosts.gemini import HOST
from stillroom_hooks.session import Session
from stillroom_palace.palace import Palace
from tests.palace.transfer.test_histories import mine, stored

SAMPLES = Path(__file__).parents[1] / "samples" / "gemini"
START, PROMPT, FAILED_COMMAND, FAILED_TOOL, STOP, END = map(
    json.loads, (SAMPLES / "payloads.jsonl").read_text().splitlines()
)
ERROR = "Exit code 3\nbuilding\nerror: missing header zlib.h"


class Chat:
    """A session whose worker answers each question with that question's name."""

    def __init__(self, folder):
        self.home, self.path = Home(folder / "home"), folder / "chat.jsonl"
        self.asked, self.queued = {}, []
        shutil.copy(SAMPLES / "0.72.0-hooked.jsonl", self.path)

    def ask(self, name, arguments, **_):
        self.asked[name] = arguments
        return {"text": name}

    def fire(self, payload):
        own = {"session_id": "s", "cwd": str(self.path.parent), "transcript_path": str(self.path)}
        reply = flow.handle(self.home, HOST, payload | own)
        return reply["hookSpecificOutput"]["additionalContext"].split() if reply else []

    def write(self, text):
        with self.path.open("a") as file:
            file.write(text)


@pytest.fixture
def chat(tmp_path, monkeypatch):
    chat = Chat(tmp_path)
    monkeypatch.setattr(Session, "ask", chat.ask)
    monkeypatch.setattr(Session, "wake_worker", lambda self: True)
    monkeypatch.setattr(jobs, "enqueue", lambda *arguments: chat.queued.append(arguments[-1]))
    return chat


@pytest.mark.parametrize("version", ["0.45.2", "0.72.0"])
def test_the_briefing_comes_with_the_first_prompt_and_the_first_after_a_compression(chat, version):
    assert chat.fire(START) == []
    assert chat.fire(PROMPT) == ["wake-up", "interject"]
    assert chat.asked["interject"]["text"] == "Why does the build fail?"
    chat.write(json.dumps({"type": "gemini", "content": HOST.compaction_mark.decode()}) + "\n")
    assert chat.fire(PROMPT) == ["interject"]
    chat.write((SAMPLES / f"{version}.jsonl").read_text())
    assert chat.fire(PROMPT) == ["wake-up", "interject"]
    assert chat.fire(PROMPT) == ["interject"]


def test_a_failed_command_gets_its_remedy_and_nothing_is_recalled_where_it_is_not_heard(chat):
    assert [chat.fire(payload) for payload in (FAILED_TOOL, STOP, END)] == [[], [], []] and not chat.asked
    assert chat.fire(FAILED_COMMAND) == ["known-fix"]
    assert chat.asked["known-fix"]["error"] == ERROR


def test_only_transcripts_are_queued_and_a_long_one_waits_for_the_turns_end(chat):
    (subagent := chat.path.parent / "s" / "child.jsonl").parent.mkdir()
    subagent.touch()
    chat.fire(FAILED_COMMAND)
    chat.write("\n" * 500_000)
    chat.fire(FAILED_COMMAND)
    chat.fire(STOP)
    both = (str(chat.path), str(subagent))
    assert [(job["transcripts"], job["happenings"]) for job in chat.queued] == [
        (both, []),
        ((), []),
        (both, []),
    ]


def test_without_a_transcript_the_payloads_are_filed(chat):
    chat.path.unlink()
    for payload in (PROMPT, FAILED_COMMAND, STOP):
        chat.fire(payload)
    texts = [happening["text"] for job in chat.queued for happening in job["happenings"]]
    assert texts == ["Why does the build fail?", ERROR, "The command has run."]


def test_an_excluded_project_is_neither_briefed_nor_captured(chat):
    Path(chat.home.folder(""), "config.toml").write_text(f'exclude = ["{chat.path.parent}"]')
    assert not any(map(chat.fire, (START, PROMPT, FAILED_COMMAND, STOP, END)))
    assert not chat.asked and not chat.queued


def test_nothing_that_was_injected_or_wrapped_is_stored(chat):
    with closing(Palace(chat.home)) as palace:
        mine(palace, chat.path)
        assert stored(palace, "kind", "text") == [
            ("message", "Why does the build fail?"),
            ("call", f"run_shell_command {FAILED_COMMAND['tool_input']['command']}"),
            ("error", ERROR),
            ("message", "The command has run."),
        ]


def test_a_result_that_was_stored_in_its_wrapping_is_not_stored_again(chat, monkeypatch):
    with closing(Palace(chat.home)) as palace:
        with monkeypatch.context() as earlier:
            earlier.setattr(gemini_wording, "result", lambda tool, text: (text, True))
            mine(palace, chat.path)
        chat.write(chat.path.read_text())
        assert mine(palace, chat.path).stored == 0


WORDS = st.lists(st.sampled_from(["a", "\n", "Output: ", "<hook_context>", "</untrusted_context>"])).map(
    "".join
)


@given(WORDS, st.sampled_from([0, 1, 127]), st.booleans())
def test_a_commands_output_comes_out_of_its_wrapping_whole(words, code, injected):
    output = f"{words}end"
    lines = [f"Output: {output}", *([f"Exit Code: {code}"] if code else []), "Process Group PGID: 7"]
    inside = "\n".join(lines).replace("</untrusted_context>", "&lt;/untrusted_context&gt;")
    text = (
        f"<untrusted_context>\n{inside}\n</untrusted_context>"
        + injected * "\n\n<hook_context>x</hook_context>"
    )
    expected = (f"Exit code {code}\n{output}", True) if code else (output, False)
    assert gemini_wording.result("run_shell_command", text) == expected


def test_a_prompt_may_mention_the_hosts_tag():
    assert (
        gemini_wording.typed("Is <hook_context> ours?<hook_context>x</hook_context>")
        == "Is <hook_context> ours?"
    )


@pytest.mark.parametrize("switch", [{"enabled": False}, {"disabled": ["stillroom"]}])
def test_install_warns_of_switched_off_hooks_and_uninstall_leaves_the_users_own(
    tmp_path, monkeypatch, switch
):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path))
    own = {
        "hooks": {"AfterTool": [{"hooks": [{"type": "command", "command": "lint"}]}]},
        "hooksConfig": switch,
    }
    (path := tmp_path / ".gemini" / "settings.json").parent.mkdir()
    path.write_text(json.dumps(own))
    assert f"hooksConfig.{next(iter(switch))}" in INSTALLER.install()["warnings"][0]
    assert not INSTALLER.hooks.wiring().missing and not INSTALLER.install()["changed"]
    INSTALLER.uninstall()
    assert json.loads(path.read_text()) == own
