"""Our own parsers, fed seeded nonsense built from the pieces that mean something to them."""

import json
import os
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evals.linear import FRAGMENTS, READERS
from stillroom import Client
from stillroom_events import periods, quickjson
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home
from stillroom_events.home.locks import ProcessLock
from stillroom_events.masking import mask
from stillroom_hooks import flow
from stillroom_hooks.hosts import claude_code
from stillroom_palace.knowledge.language.sentences import sentences
from stillroom_palace.model import passages
from stillroom_palace.palace import Palace
from stillroom_palace.transfer.ingest import Ingest
from stillroom_palace.transfer.sources import SOURCES

DATES = ["31 february ", "2026-13-45 ", "999 years ago ", "since ", "before ", "in 1900 ", "may 0 ", "\0"]
TEXT = st.lists(st.sampled_from(FRAGMENTS + DATES) | st.text(max_size=4), max_size=25).map("".join)
KEYS = st.sampled_from("type text content id name input command file_path stdout edits todos plan".split())
WORDS = st.sampled_from(
    "text tool_use tool_result thinking Bash Edit MultiEdit TodoWrite Agent \ud83d".split()
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=6,
)
BLOCKS = st.fixed_dictionaries(
    {"type": WORDS}, optional={"name": WORDS, "id": WORDS, "text": VALUES, "input": VALUES, "content": VALUES}
)
ROWS = st.fixed_dictionaries(
    {
        "type": st.sampled_from(["user", "assistant"]) | VALUES,
        "message": st.fixed_dictionaries({"content": st.lists(BLOCKS, max_size=2) | VALUES}),
    },
    optional=dict.fromkeys(["uuid", "sessionId", "timestamp", "attachment", "toolUseResult"], VALUES),
)
FIELDS = "prompt tool_name tool_input tool_response error agent_id last_assistant_message source".split()
EVENTS = "UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure Stop SubagentStop SessionEnd".split()


@given(TEXT)
def test_every_text_reader_takes_any_text(text):
    for read in READERS.values():
        read(text)
    assert mask(mask(text)) == mask(text)
    assert "".join(passages.split(text, 40)) == text
    assert all(0 <= found.start < found.end <= len(text) for found in sentences(text, 0, len(text)))
    if period := periods.find(text, datetime(2026, 3, 1, tzinfo=UTC)):
        assert period.start <= period.end and text[period.phrase]


@given(VALUES, st.integers(0, 60))
def test_a_payload_reads_as_json_does_and_a_cut_one_is_refused_cleanly(value, cut):
    raw = json.dumps(value).encode()
    assert quickjson.loads(raw) == json.loads(raw)
    with suppress(ValueError):
        assert quickjson.loads(raw[:cut]) == json.loads(raw[:cut])


def test_a_hook_takes_any_value_in_any_field(tmp_path):
    home = Home(tmp_path / "home")
    held = ProcessLock(home, "worker").acquire()

    @given(st.sampled_from(EVENTS), st.fixed_dictionaries({}, optional=dict.fromkeys(FIELDS, VALUES)))
    def check(event, fields):
        payload = {"hook_event_name": event, "session_id": "s", "cwd": str(tmp_path), **fields}
        assert flow.handle(home, claude_code.HOST, payload) is None

    check()
    os.close(held)


def test_every_line_of_any_transcript_is_accounted_for(tmp_path):
    palace, path = Palace(Home(tmp_path / "home")), tmp_path / "any.jsonl"

    @settings(max_examples=50)
    @given(st.lists(ROWS.map(json.dumps) | TEXT.map(lambda text: "{" + text.replace("\n", "")), max_size=3))
    def check(lines):
        path.write_bytes("".join(f"{line}\n" for line in lines).encode())
        with palace.database.writing() as db:
            db.execute("DELETE FROM cursors")
        batches = list(Ingest(palace).file(path, SOURCES["claude-code"]))
        assert sum(batch.tally.records for batch in batches) == len(lines)

    check()
    palace.close()


@pytest.mark.parametrize("depth", [quickjson.DEEPEST, 100_000])
def test_a_payload_that_nests_too_deeply_is_refused_with_the_limit(rig, depth):
    raw = (
        b'{"hook_event_name": "PostToolUse", "session_id": "s", "tool_input": ' + b"[" * depth + b"]" * depth
    )
    done = rig.run("stillroom-hook", "claude-code", stdin=raw + b"}")
    assert done.returncode == 0 and b"limit of 200 levels" in done.stderr


def test_a_payload_request_query_or_file_beyond_its_limit_is_refused_with_the_reason(shared):
    assert b"limit of 32 MB" in shared.run("stillroom-hook", "claude-code", stdin=bytes(32_000_001)).stderr
    assert "20000 characters" in shared.error("search", "a" * 20_001)
    with pytest.raises(StillroomError, match="limit of 200 levels"):
        Client(shared.home).call("search", query=json.loads("[" * 300 + "]" * 300))
    (huge := shared.root / "huge.jsonl").touch()
    os.truncate(huge, 4_000_000_001)
    [failed] = Client(shared.home).call("mine", paths=[str(huge)])["failed_files"]
    huge.unlink()
    assert "limit of 4 GB" in failed["reason"]
