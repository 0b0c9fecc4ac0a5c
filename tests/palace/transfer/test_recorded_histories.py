"""Histories that the real tools wrote, against a scripted model.

The samples are named by version. They are excerpts, with paths replaced and the tools' own prompts cut. The
words in brackets told the scripted model what to answer.
"""

import json
import shutil
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

from stillroom_events.home import Home
from stillroom_palace.palace import Palace
from tests.palace import histories
from tests.palace.transfer.test_histories import mine, stored

SAMPLES = Path(__file__).parents[2] / "samples"
ASK = "Why does the kiln timer drift? [one]\n\n  It loses a minute a day: café, 窯, 🔥.\n> quoted line\nLast line."
THOUGHT = "Crystals slow in the cold."
ANSWER = "The crystal is cold (−5 °C).\n\n#### Fix\n\n```c\nint divider = 32768;\n```\n\n> Mind the heat."
NO_FILE = "ls: cannot access '{}': No such file or directory"
WATCHED = 'Find the "AI" comments below (marked with █) NOISE'
QUESTION = "Add file to the chat? (Y)es/(N)o/(A)ll/(S)kip all [Yes]:"
AIDER_PROMPTS = [
    ASK,
    "Is it safe? [three]",
    "Plan the next step [four]",
    "Compare a.txt and b.txt [five]",
    "// why three AI?",
]
GEMINI_DIALOGUE = [
    ("user", "See @notes.txt please [four]"),
    ("assistant", "Read the notes."),
    ("user", "/tidy the clock [six]"),
    ("assistant", "Command done."),
    ("user", "Go on [seven]"),
    ("assistant", "After compaction."),
]


@pytest.fixture
def palace(tmp_path):
    with closing(Palace(Home(str(tmp_path / "palace")))) as opened:
        yield opened


def sample(name, tmp_path):
    copy = tmp_path / "kiln" / (".aider.chat.history.md" if name.startswith("aider") else Path(name).name)
    copy.parent.mkdir(exist_ok=True)
    return Path(shutil.copy(SAMPLES / name, copy))


def said(palace):
    return [(role, text) for role, kind, text in stored(palace, "role", "kind", "text") if kind == "message"]


def texts(palace, kind):
    return [text for its_kind, text in stored(palace, "kind", "text") if its_kind == kind]


@pytest.mark.parametrize("one_at_a_time", [False, True])
def test_what_aider_sends_in_the_users_name_is_not_the_users(palace, tmp_path, one_at_a_time):
    mine(palace, sample("aider/0.86.2.txt", tmp_path), cut_short=lambda: one_at_a_time)
    assert [text for role, text in said(palace) if role == "user"] == AIDER_PROMPTS
    assert set(stored(palace, "wing", "authored_at")) == {
        ("kiln", datetime(2026, 12, 25, 21, 52, second).timestamp()) for second in (7, 26)
    }


def test_aiders_replies_are_whole_and_apart_from_their_reasoning(palace, tmp_path):
    mine(palace, sample("aider/0.86.2.txt", tmp_path))
    replies = [text for role, text in said(palace) if role == "assistant"]
    assert replies[:3] == [
        ANSWER,
        "> Cold crystals  \n> run slow.\n\nA hard break  \n#### Heading with break  \nend.\n\n"
        "> Mind  \n> the heat.\n\nThat is all.",
        "Plan: set the divider to 3.\n\nThen rebuild. [edit]",
    ]
    assert texts(palace, "thinking") == [THOUGHT, "Small steps."]
    assert texts(palace, "edit") == ["edit clock.c"]


def test_an_aider_chat_can_open_with_the_reply_to_a_comment(palace, tmp_path):
    mine(palace, sample("aider/0.86.2.txt", tmp_path))
    rows = stored(palace, "session_id", "role")
    assert [role for session, role in rows if session == rows[-1][0]] == ["assistant", "user", "assistant"]


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        (histories.ANSWER, histories.ANSWER),
        ("A hard break  \nstays", "A hard break  \nstays"),
        ("# Question: How do I undo?\n\n# Relevant docs:\n\nNOISE", "How do I undo?"),
        (f"{WATCHED}\n\nkiln.xyz:\n  Line 3: # why three AI?", "# why three AI?"),
        (f"Why do I keep getting {QUESTION} y", f"Why do I keep getting {QUESTION} y"),
    ],
)
def test_an_aider_prompt_keeps_what_was_typed(palace, tmp_path, typed, kept):
    path = histories.aider(tmp_path, "kiln")
    mine(palace, histories.write(path, path.read_text() + histories.typed(typed)))
    assert said(palace)[-1] == ("user", kept)


@pytest.mark.parametrize(
    ("following", "later"),
    [
        (">  \n>  \n> Model m has hit a token limit!  \n", []),
        ("> litellm.APIError: cut  \n> Retrying in 0.2 seconds...  \n\nWhole.\n\n", ["Whole."]),
    ],
)
def test_aiders_notices_about_a_broken_reply_are_not_the_models(palace, tmp_path, following, later):
    path = sample("aider/0.86.2.txt", tmp_path)
    chat = f"{histories.typed('Go on')}\n> Half  \n> of it\n\n{following}{histories.typed('Again')}"
    mine(palace, histories.write(path, path.read_text() + chat))
    replies = [("assistant", text) for text in ("> Half  \n> of it", *later)]
    assert said(palace)[-2 - len(replies) :] == [("user", "Go on"), *replies, ("user", "Again")]


def test_talk_of_architecture_is_not_aiders_architect_mode(palace, tmp_path):
    path = histories.aider(tmp_path, "kiln")
    chat = f"{histories.typed('Name the architecture')}\nHexagonal\n\n{histories.typed('Hexagonal')}"
    mine(palace, histories.write(path, path.read_text() + chat))
    assert said(palace)[-2:] == [("assistant", "Hexagonal"), ("user", "Hexagonal")]


@pytest.mark.parametrize(
    ("version", "later"),
    [("0.45.2", []), ("0.72.0", [("user", "Go on [seven]"), ("assistant", "Extra seven 2.")])],
)
def test_compressing_or_reloading_a_gemini_chat_doubles_nothing(palace, tmp_path, version, later):
    mine(palace, sample(f"gemini/{version}.jsonl", tmp_path))
    assert said(palace) == GEMINI_DIALOGUE + later


def gemini_row(message_id, speaker, text):
    return {"id": message_id, "type": speaker, "content": [{"text": text}]}


YES_AGAIN = gemini_row("again", "user", "yes")


@pytest.mark.parametrize(
    "following",
    [
        [{"$patch": {"removeIds": ["again"]}}],
        [{"$patch": {"removeIds": ["notice"]}}],
        [{"$set": {"messages": [YES_AGAIN]}}],
        [
            gemini_row("copy-1", "user", "yes"),
            gemini_row("copy-2", "gemini", "Done."),
            gemini_row("copy-3", "user", "yes"),
            {"$patch": {"removeIds": ["first", "reply", "again"]}},
        ],
    ],
)
def test_a_repeated_gemini_prompt_that_got_no_reply_is_no_copy(palace, tmp_path, following):
    rows = [gemini_row("first", "user", "yes"), {"id": "reply", "type": "gemini", "content": "Done."}]
    mine(palace, histories.lines(tmp_path / "chat.jsonl", *rows, YES_AGAIN, *following))
    assert said(palace) == [("user", "yes"), ("assistant", "Done."), ("user", "yes")]


def test_a_gemini_chat_that_is_loaded_keeps_its_own_repeats(palace, tmp_path):
    rows = [gemini_row(f"m{n}", *turn) for n, turn in enumerate([("user", "yes"), ("gemini", "Done.")] * 2)]
    header = {"sessionId": "s", "projectHash": "h"}
    mine(palace, histories.lines(tmp_path / "chat.jsonl", header, *rows, {"$set": {"messages": rows}}))
    assert said(palace) == [("user", "yes"), ("assistant", "Done.")] * 2


def test_a_gemini_entry_cites_its_own_line(palace, tmp_path):
    mine(palace, path := sample("gemini/0.72.0.jsonl", tmp_path))
    lines = path.read_text().splitlines()
    cited = [row for row in stored(palace, "text", "source_line", "kind") if row[2] == "message"]
    assert cited
    assert all(text in lines[line - 1] for text, line, _ in cited)


def test_a_command_that_the_user_ran_in_gemini_is_a_call_and_not_their_words(palace, tmp_path):
    mine(palace, sample("gemini/0.72.0.jsonl", tmp_path))
    assert [row[1:] for row in stored(palace, "role", "kind", "text") if row[0] == "tool"] == [
        ("call", "run_shell_command ls gone"),
        ("error", f"Command exited with code 2.\n{NO_FILE.format('gone')}"),
    ]


def test_a_gemini_subagents_prompt_is_filed_without_the_projects_rules(palace, tmp_path):
    mine(palace, sample("gemini/0.72.0-subagent.jsonl", tmp_path))
    assert texts(palace, "delegation") == ["Find the divider [sub]"]


def test_geminis_interjections_are_left_out_and_the_users_steering_is_kept(palace, tmp_path):
    written = [
        ("user", "User has manually exited Plan Mode. Switching to NOISE."),
        ("gemini", "[The previous response was interrupted before it completed.]"),
        ("user", "User steering update:\n<user_input>\nUse tabs\n</user_input>\nInternal instruction: NOISE"),
    ]
    rows = [{"id": text, "type": speaker, "content": [{"text": text}]} for speaker, text in written]
    mine(palace, histories.lines(tmp_path / "chat.jsonl", *rows))
    assert said(palace) == [("user", "Use tabs")]


def test_an_opencode_fork_adds_only_its_own_turns(palace, tmp_path):
    mine(palace, SAMPLES / "opencode/1.19.5.json")
    assert mine(palace, SAMPLES / "opencode/1.19.5-fork.json").stored == 2
    assert said(palace) == [
        ("user", ASK),
        ("assistant", ANSWER),
        ("user", "Try another way [five]"),
        ("assistant", "Forked."),
    ]
    assert texts(palace, "error") == [f"Exit code 2\n{NO_FILE.format('missing')}"]
    assert set(stored(palace, "wing")) == {("kiln",)}


@pytest.mark.parametrize(("arguments", "kept"), [("", []), ("be brief", [("user", "/init be brief")])])
def test_of_opencodes_own_commands_only_the_users_arguments_are_kept(palace, tmp_path, arguments, kept):
    init = (
        "Create or update `AGENTS.md` for this repository.\n\nNOISE (honor these):\n"
        f"{arguments}\n\n## How to investigate\n\nNOISE"
    )
    parts = [{"type": "text", "text": init}, {"type": "subtask", "command": "review", "prompt": "NOISE"}]
    message = {"info": {"id": "m", "role": "user"}, "parts": parts}
    mine(palace, histories.opencode_export(tmp_path, "/projects/kiln", [message]))
    assert stored(palace, "role", "text") == kept


def test_codexs_summary_is_not_filed_as_a_reply(palace, tmp_path):
    tally = mine(palace, sample("codex/0.177.3.jsonl", tmp_path))
    assert said(palace) == [("user", ASK), ("assistant", ANSWER), ("user", "Go on [three]")]
    assert tally.skipped["compaction_summary"] == 1
    assert texts(palace, "error") == [f"Exit code 2\n{NO_FILE.format('missing')}"]


@pytest.mark.parametrize("name", ["aider/0.86.2.txt", "gemini/0.45.2.jsonl", "gemini/0.72.0.jsonl"])
def test_mining_after_every_turn_gives_what_mining_once_does(palace, tmp_path, name):
    path = sample(name, tmp_path)
    lines = path.read_bytes().splitlines(keepends=True)
    for number, line in enumerate(lines, 1):
        ends_turn = line.startswith(b"> Tokens") if path.suffix == ".md" else "model" in json.loads(line)
        if ends_turn or number == len(lines):
            path.write_bytes(b"".join(lines[:number]))
            mine(palace, path)
    with closing(Palace(Home(str(tmp_path / "other")))) as other:
        mine(other, path)
        columns = ("session_id", "role", "kind", "authored_at", "text")
        assert stored(palace, *columns) == stored(other, *columns)
