"""What Stillroom's own agents and commands say is never filed, and a subagent's prompt is filed once."""

import json
from contextlib import closing

import pytest

from stillroom.render import render
from stillroom_events.home import Home
from stillroom_events.operations.coordination import Recapped
from stillroom_hooks import flow
from stillroom_hooks.hosts.amplifier.messages import tool_use
from stillroom_hooks.hosts.claude_code import HOST
from stillroom_palace.model.entries import stored_text
from stillroom_palace.palace import Palace
from stillroom_palace.transfer.ingest import Ingest
from stillroom_palace.transfer.reading import tools
from stillroom_palace.transfer.sources import SOURCES
from tests.recorded import Recording
from tests.rig import Transcript, stored


def mined(home, *paths):
    with closing(Palace(Home(home))) as palace:
        for path in paths:
            list(Ingest(palace).file(path, SOURCES["claude-code"]))
    return "\n".join(text for *_, text in stored(home))


@pytest.mark.parametrize("agent", ["stillroom:curator", "stillroom-archivist", "reviewer"])
def test_only_our_own_agents_are_left_out_of_transcripts(tmp_path, agent):
    recording = Recording(tmp_path / "recorded", tmp_path)
    files = (recording.subagent, recording.transcript, recording.fork)
    for path in files:
        path.write_text(path.read_text("utf-8").replace("probe:curator", agent), "utf-8")
    recording.subagent.with_suffix(".meta.json").write_text(json.dumps({"agentType": agent}))
    text = mined(tmp_path / "home", *files)
    words = ("File the fix.", "echo filed", "Filed one memory.", "Tidied.")
    assert [word in text for word in words] == [agent == "reviewer"] * 4
    assert "Started the curator." in text


@pytest.mark.parametrize(("agent", "captures"), [("stillroom:docent", 0), ("reviewer", 2)])
def test_only_our_own_agents_are_left_out_by_hooks(tmp_path, monkeypatch, agent, captures):
    captured = []
    monkeypatch.setattr(
        "stillroom_hooks.actions.capture.capture",
        lambda session, *happenings, **_: captured.append(happenings),
    )
    for payload in Recording(tmp_path / "recorded", tmp_path).payloads():
        if payload.get("agent_type"):
            flow.handle(Home(), HOST, {**payload, "agent_type": agent})
    assert len(captured) == captures


@pytest.mark.parametrize("with_parent", [True, False])
def test_a_subagents_prompt_is_stored_once(tmp_path, with_parent):
    recording = Recording(tmp_path / "recorded", tmp_path)
    recording.subagent.with_suffix(".meta.json").write_text('{"toolUseId": "toolu_8bf4dd31197c4fe6be1f"}')
    if not with_parent:
        recording.transcript.unlink()
    files = [path for path in (recording.subagent, recording.transcript) if path.exists()]
    assert mined(tmp_path / "home", *files).count("File the fix.") == 1


@pytest.mark.parametrize(
    ("command", "own"),
    [
        ("stillroom kg-query orders", True),
        ("cd api && ~/.local/bin/stillroom diary-read | head", True),
        ("stillroom status; stillroom curator-fetch s1", True),
        ("for id in a b; do stillroom get $id; done", True),
        ("timeout 5 stillroom check", True),
        ("uvx stillroom fact-list", True),
        ("stillroom stop && pytest", False),
        ("grep -r stillroom search", False),
        ("git commit -F - <<E\nstillroom keeps our notes\nE", False),
    ],
)
def test_a_command_that_can_print_memory_is_left_out(command, own):
    assert tools.describe_call("c1", "Bash", {"command": command})[0].own is own


def test_the_output_of_a_users_own_search_is_left_out_even_if_it_is_read_later(tmp_path):
    transcript = Transcript(tmp_path / "s1.jsonl", "s1", tmp_path)
    transcript.user("<bash-input>stillroom search kiln</bash-input>")
    assert mined(tmp_path / "home", transcript.path) == ""
    transcript.user("<bash-stdout>The kiln is fired on Thursdays.</bash-stdout><bash-stderr></bash-stderr>")
    transcript.user("<bash-input>make check</bash-input>")
    transcript.user("<bash-stdout>All is well.</bash-stdout><bash-stderr></bash-stderr>")
    text = mined(tmp_path / "home", transcript.path)
    assert "kiln" not in text and "make check" in text and "All is well." in text


IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "iVBORw0KGgo"}}


@pytest.mark.parametrize(
    ("output", "text"),
    [
        ({"file_path": "/a.py", "content": "     1\tpass", "total_lines": 1, "offset": 1}, "     1\tpass"),
        ({**IMAGE, "file_path": "/a.png", "size_bytes": 8}, ""),
        ([{"type": "text", "text": "The login page"}, IMAGE], "The login page"),
    ],
)
def test_amplifiers_file_reads_are_filed_as_text_without_images(output, text):
    event = {"tool_name": "read_file", "result": {"success": True, "output": output}}
    assert tool_use(event).text == text


FAILURE = "FAILED test_glaze.py::test_cone - KeyError: 'cone'\n"


def kept(command, output, failed=False):
    call, _ = tools.describe_call("c1", "Bash", {"command": command})
    result = tools.describe_result("c1", call, output, failed=failed)
    return None if result is tools.RECALLED else stored_text(result).strip()


@pytest.mark.parametrize(
    ("command", "output", "failed"),
    [
        ("pytest; stillroom recap", f"{FAILURE}Asked: Fire the kiln.\nOpen (user): Buy clay.", False),
        ("pytest; stillroom drawers", f"{FAILURE}2026-01-05  user  a/b  [{'0' * 16}]\n    Fire it.", False),
        ("stillroom recap 2>&1 | head -1; pytest", f"Asked: Fire the kiln.\n{FAILURE}", True),
        ("pytest $(ls) | tail; stillroom recap", f"{FAILURE}Asked: Fire the kiln.", False),
    ],
)
def test_a_failure_beside_printed_memory_is_kept(command, output, failed):
    assert kept(command, output, failed) == FAILURE.strip()


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pytest; stillroom lessons", "Fire the kiln."),
        ("stillroom lessons && pytest", "Fire the kiln."),
        ("pytest; stillroom recap | cut -c8-", "Fire the kiln."),
        ("{ stillroom search kiln; pytest; } | tail -5", "    Fire the kiln."),
        ("make; for q in a b; do stillroom search $q; done 2>&1 | tail -5", "    Fire the kiln."),
        ("pytest; stillroom search kiln > found; tail -3 found", "    Fire the kiln."),
        ("make && stillroom events --follow", "Fire the kiln."),
        ("make && stillroom forget --pattern kiln", "stillroom: nothing holds 'kiln'"),
    ],
)
def test_output_in_which_memory_cannot_be_found_is_left_out_whole(command, output):
    assert kept(command, FAILURE + output, failed=True) is None


def test_the_shape_of_a_recap_is_the_one_that_is_printed():
    remarks = [{"speaker": "user", "text": "Buy clay\nfor the kiln.", "at": "2026-01-05T09:00:00Z"}]
    told = Recapped(
        asked=["Fire the kiln.", "Empty\nthe kiln."],
        done="The kiln is hot.\n\nThe kiln is full.",
        edited=["kiln.py"],
        left_open=remarks,
        decisions=remarks,
        trivial=False,
    )
    printed = render("recap", told.model_dump(mode="json"))
    assert "kiln" in printed and kept("pytest; stillroom recap", FAILURE + printed) == FAILURE.strip()
