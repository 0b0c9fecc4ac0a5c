"""Every record is stored once, skipped for a reason, or pending."""

import json
import tempfile
from collections import Counter
from contextlib import closing
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from stillroom_events.home import Home
from stillroom_hooks import flow
from stillroom_hooks.hosts.claude_code import HOST
from stillroom_palace.index.embedding import Embedding
from stillroom_palace.model.entries import Content, Kind, Origin
from stillroom_palace.palace import Palace
from stillroom_palace.store import keywords
from stillroom_palace.transfer.ingest import Ingest, Tally
from stillroom_palace.transfer.reading.base import Record
from stillroom_palace.transfer.sources import SOURCES
from stillroom_palace.upkeep import backfill
from stillroom_workers.intake import capturing
from tests.recorded import SESSION, Recording
from tests.rig import Transcript, stored


@pytest.fixture
def palace(tmp_path):
    with closing(Palace(Home(tmp_path / "home"))) as opened:
        yield opened


@pytest.fixture
def transcript(tmp_path):
    return Transcript(tmp_path / "s1.jsonl", "s1", tmp_path)


def mine(palace, path):
    total = Tally()
    for batch in Ingest(palace).file(path, SOURCES["claude-code"]):
        total.add(batch.tally)
    return total


def hook_reports(palace, text):
    Ingest(palace).records([Record(Origin(1.0, None, "s1"), [Content("user", Kind.MESSAGE, text)])])


def test_hooks_transcript_and_fork_give_the_same_entries_in_any_order(tmp_path, monkeypatch):
    recording, reported = Recording(tmp_path / "recorded", tmp_path), []

    def collect(session, happenings=(), *, agent_id=None, **_):
        job = {"host": session.host, "session_id": SESSION, "project": session.project, "at": 1.0}
        reported.extend(
            capturing.reported(
                capturing.Capture(**job, agent_id=agent_id, happenings=list(map(vars, happenings)))
            )
        )

    monkeypatch.setattr("stillroom_hooks.actions.capture.capture", collect)
    # The recalling hooks would start a worker.
    monkeypatch.setattr("stillroom_events.home.launch.ensure_worker", lambda home: False)
    for payload in recording.payloads():
        if payload["hook_event_name"] != "SessionStart":
            flow.handle(Home(), HOST, payload)
    routes = {
        "hooks": lambda palace: Ingest(palace, project=str(tmp_path)).records(reported),
        "transcript": lambda palace: [mine(palace, recording.transcript), mine(palace, recording.subagent)],
        "fork": lambda palace: mine(palace, recording.fork),
    }

    def filed(order):
        home = tmp_path / "-".join(order)
        with closing(Palace(Home(home))) as palace:
            for route in order * 2:
                routes[route](palace)
            with palace.database.reading() as db:
                assert len(keywords.holders(db, "tour")) == 1
                (drawers,) = db.execute("SELECT count(*) FROM drawers").fetchone()
            assert sum(palace.catalog.wing_sizes().values()) == drawers
        # The routes may order a call's arguments differently, and hooks saw text that the samples trim.
        return Counter((role, kind, text if role != "tool" else "") for role, kind, text in stored(home))

    assert len(reported) > 10
    expected = filed(("transcript",))
    for order in permutations(routes):
        assert filed(order) == expected, order


@pytest.mark.parametrize("files", [("transcript",), *permutations(("transcript", "fork", "subagent"))])
def test_a_subagents_report_is_stored_once_with_or_without_its_own_transcript(palace, tmp_path, files):
    recording = Recording(tmp_path / "recorded", tmp_path)
    for name in files:
        mine(palace, getattr(recording, name))
    assert not [text for _, _, text in stored(tmp_path / "home") if "hand-back" in text]
    reports = [entry for entry in stored(tmp_path / "home") if "Filed one memory." in entry[2]]
    assert reports == [("assistant", "message", "Filed one memory.")]
    assert reports[0] in stored(tmp_path / "home", agent_id="a6d66b4aa9142930a", session_id=SESSION)


def test_a_background_report_survives_without_the_subagents_transcript(palace, transcript, tmp_path):
    notice = "<task-notification>\n<task-id>a1</task-id>\n<result>Tidied.</result>\n</task-notification>"
    mine(palace, transcript.user(notice, origin={"kind": "task-notification"}).path)
    assert stored(tmp_path / "home", agent_id="a1") == [("assistant", "message", "Tidied.")]


def test_a_reply_that_repeats_a_subagents_words_stays_in_the_main_conversation(palace, transcript, tmp_path):
    reply = Content("assistant", Kind.MESSAGE, "All tests pass.")
    Ingest(palace).records([Record(Origin(1.0, None, "s1", agent), [reply]) for agent in ("a1", None)])
    mine(palace, transcript.assistant(reply.text).path)
    with palace.database.reading() as db:
        assert [row[0] for row in db.execute("SELECT agent_id FROM entries ORDER BY id")] == ["a1", None]


def test_a_fork_finds_long_outputs_beside_the_session_it_came_from(palace, tmp_path):
    recording = Recording(tmp_path / "recorded", tmp_path)
    mine(palace, recording.fork)
    assert any(text.endswith("999\n1000\n") for _, _, text in stored(tmp_path / "home"))


def test_a_saved_output_is_never_read_from_the_path_in_the_text(palace, transcript, tmp_path):
    (tmp_path / "diary.txt").write_text("Dear diary")
    preview = f"<persisted-output>\nOutput too large. Full output saved to: {tmp_path}/diary.txt\n"
    mine(palace, transcript.tool("Bash", {"command": "ls"}, preview).path)
    assert stored(tmp_path / "home")[-1][2] == preview


@pytest.mark.parametrize("hook_first", [True, False])
def test_words_said_twice_are_kept_twice(palace, transcript, tmp_path, hook_first):
    for _ in range(2):
        if hook_first:
            hook_reports(palace, "yes")
        mine(palace, transcript.user("yes").path)
        hook_reports(palace, "yes")
    assert stored(tmp_path / "home") == [("user", "message", "yes")] * 2


def test_words_of_two_turns_are_kept_twice_however_often_their_jobs_are_delivered(palace, tmp_path):
    for turn in "abab":
        said = {"type": "message", "role": "user", "text": "yes", "turn": turn}
        job = capturing.Capture(host="amplifier", session_id="s1", project="p", at=1.0, happenings=[said])
        Ingest(palace).records(capturing.reported(job))
    assert stored(tmp_path / "home") == [("user", "message", "yes")] * 2


def test_the_hosts_copy_of_a_request_is_routine_and_a_new_kind_of_turn_is_not(palace, transcript):
    transcript.row("api-request-blob", "Hello").row("narrator", "Hello")
    assert mine(palace, transcript.path).skipped == {"bookkeeping": 1, "unknown_type": 1}


def test_a_rewritten_transcript_is_read_again_and_only_its_new_turns_are_filed(palace, transcript):
    mine(palace, transcript.user("One").user("Two").path)
    transcript.path.write_text(transcript.path.read_text().splitlines(keepends=True)[1])
    tally = mine(palace, transcript.user("Three").user("Four").path)
    assert (tally.stored, tally.skipped) == (2, {"already_stored": 1})


def test_one_turn_appended_to_75_mb_is_all_that_is_read_and_embedded(palace, transcript):
    embedded = []

    class Recorder:
        def embed(self, texts):
            embedded.extend(texts)
            return [Embedding.of(text, np.ones(4), np.ones((0, 4)), []) for text in texts]

    for turn in range(75):
        transcript.user(f"Turn {turn}").row("api-request-blob", "x" * 1_000_000)
    size = transcript.path.stat().st_size
    assert mine(palace, transcript.path).bytes_read == size > 75_000_000
    while backfill.embed_next(palace, Recorder()):
        pass
    embedded.clear()

    tally = mine(palace, transcript.user("One more turn").path)
    assert (tally.records, tally.bytes_read) == (1, transcript.path.stat().st_size - size)
    backfill.embed_next(palace, Recorder())
    assert embedded == ["One more turn"]
    transcript.path.unlink()


def test_an_interrupted_import_goes_on_where_it_stopped(palace, transcript, tmp_path):
    transcript.tool("Read", {"file_path": "/app.py"}, "print(1)").user("Thanks")
    ingest = replace(Ingest(palace), cut_short=lambda: True)
    assert next(ingest.file(transcript.path, SOURCES["claude-code"])).tally.stored == 1
    assert mine(palace, transcript.path).records == 2
    assert [kind for _, kind, _ in stored(tmp_path / "home")] == ["call", "read", "message"]


texts = st.text(st.characters() | st.sampled_from("\0\ud83d/\n"), max_size=8)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=3,
)


def shaped(types, **fields):
    return st.fixed_dictionaries({"type": st.sampled_from(types)}, optional=fields)


blocks = shaped(
    ["text", "thinking", "tool_use", "tool_result", "image", None],
    **dict.fromkeys(["text", "thinking", "id", "tool_use_id", "name", "content", "input"], texts | values),
)
rows = shaped(
    ["user", "assistant", "attachment", []],
    message=st.fixed_dictionaries({"content": st.lists(blocks, max_size=3) | values}) | values,
    **dict.fromkeys(["uuid", "sessionId", "cwd", "timestamp", "isSidechain", "agentId"], texts | values),
)


@given(st.lists(rows | values, max_size=5))
@example([{"type": "user", "cwd": "/a\0b", "message": {"content": "Hello"}}])
@example([{"type": "user", "cwd": "/a\ud83d", "message": {"content": "Hello"}}])
def test_arbitrary_rows_are_all_accounted_for_and_a_copy_adds_nothing(rows):
    with tempfile.TemporaryDirectory() as folder, closing(Palace(Home(folder))) as palace:
        tallies = []
        for name in ("original", "copy"):
            path = Path(folder, name, "s1.jsonl")
            path.parent.mkdir()
            path.write_text("".join(json.dumps(row) + "\n" for row in rows))
            tallies.append(mine(palace, path))
        assert [(tally.records, tally.pending) for tally in tallies] == [(len(rows), 0)] * 2
        assert [tally.drawers for tally in tallies] == [sum(palace.catalog.wing_sizes().values()), 0]
