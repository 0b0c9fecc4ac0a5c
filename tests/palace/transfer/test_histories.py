import hashlib
import json
import sqlite3
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

from stillroom_events.errors import StillroomError
from stillroom_events.home import Home
from stillroom_hooks.hosts.amplifier.messages import tool_use
from stillroom_palace.palace import Palace
from stillroom_palace.plugin import Content, Kind, Origin, Record, RewrittenSource, Skip, Source
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.transfer import sources
from stillroom_palace.transfer.ingest import Ingest, Tally
from stillroom_palace.transfer.third_party import checked
from stillroom_workers.intake import capturing
from tests.palace import histories
from tests.palace.histories import ANSWER, ASK, AT, HOSTS
from tests.palace.transfer.test_export import forget


@pytest.fixture
def palace(tmp_path):
    with closing(Palace(Home(str(tmp_path / "palace")))) as opened:
        yield opened


@pytest.fixture
def project(tmp_path):
    (tmp_path / "kiln-timer").mkdir()
    return str(tmp_path / "kiln-timer")


def mine(palace, path, source=None, **rules):
    total = Tally()
    for batch in Ingest(palace, **rules).file(path, source or sources.detect(path)):
        total.add(batch.tally)
    return total


def stored(palace, *columns):
    with palace.database.reading() as db:
        rows = db.execute("SELECT * FROM entries e JOIN drawers d ON d.entry = e.id ORDER BY d.id")
        return [tuple(row[column] for column in columns) for row in rows]


def dialogue(palace):
    return [(role, text) for role, text in stored(palace, "role", "text") if role != "tool"]


@pytest.mark.parametrize("one_at_a_time", [False, True])
@pytest.mark.parametrize("host", HOSTS)
def test_a_history_gives_its_dialogue_once_without_boilerplate(
    palace, tmp_path, project, host, one_at_a_time
):
    path = host(tmp_path, project)
    before = path.read_bytes()
    mine(palace, path, cut_short=lambda: one_at_a_time)
    assert dialogue(palace) == [("user", ASK), ("assistant", ANSWER)]
    at = datetime(2026, 3, 1, 10).timestamp() if host is histories.aider else AT
    assert set(stored(palace, "wing", "authored_at")) == {("kiln-timer", at)}
    assert mine(palace, path).records == 0
    assert path.read_bytes() == before


@pytest.mark.parametrize("host", [histories.codex, histories.amplifier])
def test_a_failed_command_reads_the_same_in_each_host(palace, tmp_path, project, host):
    mine(palace, host(tmp_path, project))
    assert ("error", "make clock", "Exit code 2\nno rule") in stored(palace, "kind", "target", "text")


@pytest.mark.parametrize(
    "pair", [(histories.gemini, histories.gemini_lines), (histories.opencode, histories.opencode_export)]
)
def test_two_forms_of_one_session_are_filed_once(palace, tmp_path, project, pair):
    assert [mine(palace, host(tmp_path, project)).stored for host in pair] == [2, 0]


@pytest.mark.parametrize("hooks_first", [True, False])
def test_a_captured_amplifier_session_is_not_doubled(palace, tmp_path, project, hooks_first):
    result = {"success": False, "output": {"stdout": "", "stderr": "no rule", "returncode": 2}}
    used = {
        "tool_name": "bash",
        "tool_call_id": "c1",
        "tool_input": {"command": "make clock"},
        "result": result,
    }
    happenings = [
        {"type": "message", "role": "user", "text": ASK},
        vars(tool_use(used)),
        {"type": "message", "text": ANSWER},
    ]
    job = capturing.Capture(
        host="amplifier", session_id="amp-1", project=project, at=AT + 60, happenings=happenings
    )
    steps = [
        lambda: Ingest(palace, project=project).records(capturing.reported(job)),
        lambda: mine(palace, histories.amplifier(tmp_path, project)),
    ]
    for step in steps if hooks_first else reversed(steps):
        step()
    assert stored(palace, "authored_at") == [(AT + 60 if hooks_first else AT,)] * 4


def test_an_amplifier_child_belongs_to_its_parent_and_does_not_speak_for_the_user(palace, tmp_path, project):
    sessions = histories.amplifier(tmp_path, project).parent.parent
    for child in ("0-1_explorer", "0-2_palace-curator"):
        histories.write(sessions / child / "metadata.json", json.dumps({"parent_id": "amp-1"}))
        mine(
            palace,
            histories.lines(sessions / child / "transcript.jsonl", {"role": "user", "content": "Look"}),
        )
    assert stored(palace, "session_id", "agent_id", "kind", "wing") == [
        ("amp-1", "0-1_explorer", "delegation", "kiln-timer")
    ]


def test_a_rewrite_that_drops_earlier_rows_doubles_nothing(palace, tmp_path, project):
    path = histories.amplifier(tmp_path, project)
    mine(palace, path)
    path.write_text(path.read_text().partition("\n")[2] + '{"role": "user", "content": "Thanks"}\n')
    assert mine(palace, path).stored == 1


def test_a_row_in_the_databases_log_is_noticed(palace, tmp_path, project):
    path = histories.opencode(tmp_path, project)
    mine(palace, path)
    with closing(sqlite3.connect(path, isolation_level=None)) as host:
        host.execute(
            "INSERT INTO part VALUES (9, 'm2', ?)", (json.dumps({"type": "text", "text": "Also oiled."}),)
        )
        assert mine(palace, path).stored == 1


def test_a_streaming_reply_waits_until_it_is_whole(palace, tmp_path, project):
    messages, now = histories.opencode_messages(), time.time() * 1000
    messages[1]["parts"] = [{"type": "text", "text": "The crys", "time": {"start": now}}]
    assert mine(palace, histories.opencode_export(tmp_path, project, messages)).pending == 1
    messages[1]["parts"] = [{"type": "text", "text": ANSWER, "time": {"start": now, "end": now}}]
    mine(palace, histories.opencode_export(tmp_path, project, messages))
    assert dialogue(palace) == [("user", ASK), ("assistant", ANSWER)]


def test_a_cut_document_keeps_its_sound_part_and_names_the_cause(palace, tmp_path, project):
    path = histories.gemini(tmp_path, project)
    path.write_text(path.read_text()[:-40])
    with pytest.raises(StillroomError, match="not valid JSON"):
        mine(palace, path)
    assert dialogue(palace) == [("user", ASK)]


def test_geminis_hash_names_the_project_above_a_touched_file(palace, tmp_path):
    read = {"id": "c", "name": "read_file", "args": {"absolute_path": "/gone/kiln/src/clock.c"}}
    header = {"sessionId": "s", "projectHash": hashlib.sha256(b"/gone/kiln").hexdigest()}
    mine(
        palace,
        histories.lines(tmp_path / "s.jsonl", header, {"id": "1", "type": "gemini", "toolCalls": [read]}),
    )
    assert stored(palace, "wing", "room") == [("kiln", "clock.c")]


def test_headings_and_quotes_in_aiders_reply_stay_the_models(palace, tmp_path, project):
    path = histories.aider(tmp_path, project)
    mine(palace, path)
    reply = "Two steps.\n\n#### First\n\n> Mind the heat."
    with path.open("a") as file:
        file.write(f"\n#### Go on  \n\n{reply}\n\n> Applied edit to clock.c  \n")
    mine(palace, path)
    assert dialogue(palace)[2:] == [("user", "Go on"), ("assistant", reply)]
    assert ("edit", "clock.c") in stored(palace, "kind", "target")


def test_a_renamed_project_keeps_its_aider_history_and_what_was_forgotten(palace, tmp_path, project):
    path = histories.aider(tmp_path, project)
    mine(palace, path)
    forget(palace, pattern="crystal")
    moved = path.parent.rename(tmp_path / "oven-timer") / path.name
    with moved.open("a") as file:
        file.write(histories.typed("Go on"))
    mine(palace, moved)
    assert dialogue(palace) == [("user", ASK), ("user", "Go on")]
    assert len(set(stored(palace, "session_id"))) == 1


def test_a_cursor_record_is_dated_only_from_the_first_prompt_with_a_time(tmp_path):
    stamp = "<timestamp>Monday, Mar 2, 2026, 9:30 AM (UTC)</timestamp>"
    prompts = ["First", f"{stamp}<user_query>Second</user_query>", "Third"]
    rows = [{"role": "user", "message": {"content": [{"type": "text", "text": text}]}} for text in prompts]
    records = sources.SOURCES["cursor"].read(histories.lines(tmp_path / "chat.jsonl", *rows), Cursor())
    assert [record.origin.dated for record in records] == [False, True, True]


def test_an_aider_chat_has_one_id_however_it_grew(palace, tmp_path, project):
    whole = histories.aider(tmp_path, project)
    whole.write_text(whole.read_text().replace("> NOISE  \n", "> Aider v1  \n> Git repo: 3 files  \n"))
    for end in (3, 4, 5, 7, None):
        part = "".join(whole.read_text().splitlines(keepends=True)[:end])
        mine(palace, histories.write(tmp_path / "growing" / whole.name, part))
    assert mine(palace, whole).stored == 0
    assert dialogue(palace) == [("user", ASK), ("assistant", ANSWER)]


@pytest.mark.parametrize("differing", ["> NOISE", "/add NOISE.c", "10:00:00"])
def test_two_projects_aider_chats_stay_apart(palace, tmp_path, differing):
    one, other = (histories.aider(tmp_path, f"{parent}/app") for parent in "ab")
    other.write_text(other.read_text().replace(differing, f"{differing[:-2]}10", 1))
    assert [mine(palace, path).stored for path in (one, other)] == [2, 2]
    assert len(set(stored(palace, "session_id"))) == 2


@pytest.mark.parametrize("host", HOSTS)
def test_a_history_is_the_same_under_another_projects_name(palace, tmp_path, host):
    found = [
        mine(palace, host(tmp_path / name, str(tmp_path / name / name))).stored for name in ("kiln", "oven")
    ]
    assert found[0] > 0 == found[1]


def test_an_aider_history_with_bare_carriage_returns_is_refused(palace, tmp_path, project):
    path = histories.aider(tmp_path, project)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r"))
    with pytest.raises(StillroomError, match="CR alone"):
        mine(palace, path)


class Folder(RewrittenSource):
    name = "folder"
    passes = 0

    def recognises(self, path):
        return path.is_dir()

    def read(self, path, cursor):
        self.passes += 1
        for note in sorted(path.iterdir()):
            yield Record(
                Origin(1.0, note.name, wing="recorded"), [Content("note", Kind.NOTE, note.read_text())]
            )


@pytest.fixture
def notes(tmp_path):
    for name in "abc":
        histories.write(tmp_path / "notes" / name, f"Note {name}")
    return tmp_path / "notes"


def test_a_rewritten_source_is_read_in_one_pass_and_only_when_it_has_changed(palace, notes):
    source = Folder()
    assert mine(palace, notes, source, cut_short=lambda: True).stored == 3
    mine(palace, notes, source)
    assert source.passes == 1
    histories.write(notes / "d", "Note d")
    assert mine(palace, notes, source, wing="named").stored == 1
    assert stored(palace, "wing") == [("recorded",)] * 3 + [("named",)]


def test_an_interrupted_pass_goes_on_after_what_was_committed(palace, notes):
    with closing(Ingest(palace, cut_short=lambda: True).file(notes, Folder())) as batches:
        next(batches)
    rest = mine(palace, notes, Folder())
    assert (rest.stored, rest.records) == (2, 2)


def test_an_item_that_files_itself_is_counted_like_a_record(palace):
    class Own:
        def file(self, filing, wing_override):
            filed = filing.file(Content("note", Kind.NOTE, "Mine"), Origin(1.0, "own"), wing_override)
            return filed if isinstance(filed, Skip) else None

    tally = Ingest(palace, wing="named").records([Own(), Own()]).tally
    assert (tally.stored, tally.drawers, tally.skipped) == (1, 1, {"already_stored": 1})


GLAZE = Content("user", Kind.MESSAGE, "Glaze on Tuesdays")


@pytest.mark.parametrize("base", [Source, RewrittenSource])
@pytest.mark.parametrize(
    ("item", "cause"),
    [
        (Record(Origin("2025-03-05", "j"), [GLAZE]), "`Origin.authored_at`: Input should be a valid number"),
        (Record(Origin(1_741_165_200_000, "j"), [GLAZE]), "Unix seconds"),
        (Record(Origin(float("nan"), "j"), [GLAZE]), "Unix seconds"),
        (Record(Origin(1, "j", project=Path("/kiln")), [GLAZE]), "`Origin.project`"),
        (Record(Origin(1, "j"), [Content("human", Kind.MESSAGE, "Hi")]), "`Content.role`"),
        (Record(Origin(1, "j"), [Content("user", "message", "Hi")]), "`Content.kind`"),
        (Record(Origin(1, "j"), [Content("user", Kind.MESSAGE, None)]), "`Content.text`"),
        (Record(Origin(1, "j"), GLAZE), "in place of a list"),
        (Record(Origin(1, "j"), ["Hi"]), "a str in place of a Content"),
        ({"text": "Hi"}, "a dict in place of a Record"),
        (None, "a NoneType in place of a Record"),
        (KeyError("time"), "failed: KeyError: 'time'"),
    ],
)
def test_a_plugins_mistake_fails_its_path_with_the_cause_until_it_is_mended(palace, notes, base, item, cause):
    class Jotter(base):
        name = "jotter"

        def recognises(self, path):
            return True

        def read(self, path, cursor):
            if isinstance(item, Exception):
                raise item
            yield item

    with pytest.raises(StillroomError, match=f"^the source jotter .*{cause}"):
        mine(palace, notes / "a", checked(Jotter)())
    item = Record(Origin(1, "j"), [GLAZE, Skip("not_text")])
    assert mine(palace, notes / "a", checked(Jotter)()).stored == 1


SPLIT = ("hello <private>one", "two <private>three</private> four", "five</private> bye")


def split_reply(home, project, host):
    blocks = [{"type": "text", "text": text} for text in SPLIT]
    if host == "opencode":
        reply = {"info": {"id": "m", "role": "assistant"}, "parts": blocks}
        return histories.opencode_export(home, project, [reply])
    row = {"type": "assistant", "sessionId": "s"}
    rows = {
        "claude-code": [{**row, "message": {"content": blocks}}],
        "claude-code rows": [{**row, "message": {"id": "m", "content": [block]}} for block in blocks],
        "codex": [histories.codex_message("assistant", *SPLIT)],
        "cursor": [{"role": "assistant", "message": {"content": blocks}}],
        "gemini": [{"id": "g", "type": "gemini", "content": blocks}],
        "amplifier": [{"role": "assistant", "content": blocks}],
    }
    return histories.lines(home / "transcript.jsonl", *rows[host])


@pytest.mark.parametrize(
    "host", ["claude-code", "claude-code rows", "codex", "cursor", "gemini", "amplifier", "opencode"]
)
def test_a_private_passage_runs_across_a_messages_blocks(palace, tmp_path, project, host):
    mine(palace, split_reply(tmp_path, project, host), cut_short=lambda: True)
    assert "".join(text for _, text in dialogue(palace)).replace("[masked:private]", "") == "hello  bye"


@pytest.mark.parametrize("hook_first", [True, False])
def test_a_hooks_account_of_a_split_private_passage_is_the_transcripts(palace, tmp_path, project, hook_first):
    happenings = [{"type": "message", "text": "\n".join(SPLIT)}]
    job = capturing.Capture(host="claude-code", session_id="s", project=project, at=AT, happenings=happenings)
    steps = [
        lambda: Ingest(palace).records(capturing.reported(job)),
        lambda: mine(palace, split_reply(tmp_path, project, "claude-code")),
    ]
    for step in steps if hook_first else reversed(steps):
        step()
    assert sorted(stored(palace, "text", "from_hook")) == [("hello [masked:private] bye", 0)]


def test_a_private_passage_ends_with_its_message_and_a_mention_opens_none(palace, tmp_path):
    said = [("a", "x <private>y"), ("b", "Use `<private>`"), ("b", "and look for </private> at the end")]
    rows = [{"type": "assistant", "message": {"id": name, "content": text}} for name, text in said]
    mine(palace, histories.lines(tmp_path / "s.jsonl", *rows))
    assert [text for _, text in dialogue(palace)] == ["x [masked:private]", said[1][1], said[2][1]]
