"""What an erasure leaves in the store, and what it keeps out afterwards."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from stillroom.local.care import palace_file
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home
from stillroom_events.operations.erasure import FORGET
from stillroom_palace.erasure import selection, steps
from stillroom_palace.erasure.order import Order
from stillroom_palace.knowledge import notes
from stillroom_palace.knowledge.graph import diary, entities, facts, stated
from stillroom_palace.model import entries
from stillroom_palace.model.entries import Content, Kind, Origin
from stillroom_palace.palace import Palace
from stillroom_palace.store import keywords
from stillroom_palace.transfer.ingest import Ingest
from stillroom_palace.transfer.reading import tools
from stillroom_palace.transfer.reading.base import Record
from stillroom_palace.transfer.sources import SOURCES
from stillroom_palace.upkeep import standing
from stillroom_workers.runtime.watchdog import Heartbeat
from tests.palace import histories
from tests.palace.sessions import MORNING, Sessions, edit, fail, said
from tests.rig import Transcript, stored

FILLER = "".join(f"Line {number} of the plain notes about the shop.\n" for number in range(60))


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def palace(home):
    opened = Palace(Home(home))
    yield opened
    opened.close()


def erase(palace, order=None, **selectors):
    order = order or Order.to_forget(FORGET.parse(selectors))
    with palace.database.reading() as db:
        chosen = selection.select(db, order)
    steps.begin(palace, order, chosen)
    steps.remove_text(palace, order, lambda: None)
    steps.merge_keywords(palace, lambda: None)
    steps.drop_order(palace)
    steps.rewrite_file(palace)
    with palace.database.reading() as db:
        path = Path(db.execute("PRAGMA database_list").fetchone()["file"])
    assert palace_file.damage(path) is None, "doctor and backup would refuse this palace"
    return chosen.wings.total()


def holds(home, word):
    return any(word.encode() in path.read_bytes().lower() for path in Path(home).glob("palace*"))


def drawers(palace):
    with palace.database.reading() as db:
        return dict(map(tuple, db.execute("SELECT drawer_id, text FROM drawers ORDER BY entry, part")))


def remember(palace, text, room="notes", now=MORNING):
    return notes.remember(palace, text, wing="shop", room=room, project="/", now=now)


def arrive(palace, contents, record_id=None, session="s1", at=MORNING):
    return Ingest(palace, wing="shop").records([Record(Origin(at, record_id, session), contents)]).tally


def test_text_across_two_drawers_takes_both_and_leaves_the_others(palace, home):
    remember(palace, FILLER.replace("Line 17 ", "Zorblat 17 ").replace("Line 18 ", "Quuxify 18 "))
    before = drawers(palace)
    first, second, *rest = before
    straddling = before[first][-20:] + before[second][:20]
    standing.pin(palace, rest[0], pinned=True)
    assert erase(palace, pattern=straddling.upper()) == 2
    assert drawers(palace) == {drawer: before[drawer] for drawer in rest}
    assert not holds(home, "zorblat") and not holds(home, "quuxif")
    with palace.database.reading() as db:
        assert len(keywords.holders(db, "shop")) == len(rest)
        assert db.execute("SELECT count(*) FROM standing WHERE pinned").fetchone()[0] == 1


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("Ask Jose\u0301 first", "josé"),
        ("Ask José first", "Jose\u0301"),
        ("the old\r\n  quarry", "old quarry"),
    ],
)
def test_a_pattern_matches_however_lines_are_wrapped_and_accents_encoded(palace, text, pattern):
    remember(palace, text)
    remember(palace, kept := "Jose has an old stone quarry")
    assert erase(palace, pattern=pattern) == 1 and list(drawers(palace).values()) == [kept]


def test_a_year_given_as_a_number_is_that_year_and_other_numbers_are_refused():
    assert FORGET.parse({"since": 2026}).since == FORGET.parse({"since": "2026-01-01"}).since
    with pytest.raises(StillroomError, match="give the year first"):
        FORGET.parse({"since": 20260301})


def test_no_term_survives_among_many_segments(palace, home):
    for number in range(200):
        remember(palace, f"{'zq' if number % 3 else 'ok'}{number * 7919:x}marker {FILLER[: number * 3]}")
    assert erase(palace, pattern=r"\bzq\w+", regex=True) == 133
    assert not re.search(rb"zq[0-9a-f]+mark", Path(home, "palace.sqlite3").read_bytes())
    with palace.database.reading() as db:
        assert len(keywords.holders(db, "ok0mark")) == 1


def test_what_was_derived_from_a_call_goes_but_its_result_stays(palace, home):
    Sessions(palace).file(
        said("user", "We decided to use Zorblat for the invoices database."),
        edit("/shop/zorblat.py"),
        fail("zorblat migrate", "ValueError: the ledger is locked"),
    )
    erase(palace, pattern="zorblat")
    Sessions(palace).settle()
    assert not holds(home, "zorblat")
    assert [kind for _, kind, _ in stored(home)] == ["receipt", "error"]


@pytest.mark.parametrize("first", [None, "r1"])
def test_no_other_version_of_a_tool_result_brings_it_back(palace, home, first):
    call, _ = tools.describe_call("toolu_1", "Bash", {"command": "env"})

    def result(text):
        return [tools.describe_result("toolu_1", call, text, failed=False)]

    arrive(palace, result("zorblat"), first)
    erase(palace, pattern="zorblat")
    for record_id, session in ((None, "s1"), ("r1", "s1"), ("r1", "fork")):
        tally = arrive(palace, result(f"zorblat, and more from {session}"), record_id, session)
        assert tally.skipped == {"forgotten": 1}
    assert not holds(home, "zorblat")


def test_a_hooks_message_stays_out_of_transcripts_and_forks_until_it_is_said_again(palace):
    arrive(palace, said("user", "zorblat"))
    erase(palace, pattern="zorblat")
    assert not arrive(palace, said("user", "zorblat"), "r1", "fork", MORNING + 1).stored
    assert not arrive(palace, said("user", "zorblat"), "r1", at=time.time() + 1).stored
    assert not arrive(palace, said("user", "zorblat"), at=time.time() + 1).stored
    assert arrive(palace, said("user", "zorblat"), "r2", at=time.time() + 60).stored


def test_a_forgotten_session_files_nothing_more_and_others_may_say_the_same(palace):
    arrive(palace, said("user", "yes"), "r1")
    erase(palace, session="s1")
    assert arrive(palace, said("user", "later"), "r2", at=time.time() + 60).skipped == {"forgotten": 1}
    assert arrive(palace, said("user", "yes"), "r3", "s2").stored


def test_a_call_that_waits_for_its_result_leaves_the_cursor(palace, home, tmp_path):
    call = {"type": "tool_use", "id": "c1", "name": "Bash", "input": {"command": "login zorblat"}}
    transcript = Transcript(tmp_path / "s1.jsonl", "s1", tmp_path).row("assistant", [call])
    list(Ingest(palace).file(transcript.path, SOURCES["claude-code"]))
    erase(palace, drawer_ids=list(drawers(palace)))
    assert not holds(home, "zorblat")
    (copy := tmp_path / "copy.jsonl").write_bytes(transcript.path.read_bytes())
    list(Ingest(palace).file(copy, SOURCES["claude-code"]))
    transcript.row("user", [{"type": "tool_result", "tool_use_id": "c1", "content": "welcome"}])
    list(Ingest(palace).file(transcript.path, SOURCES["claude-code"]))
    assert not holds(home, "zorblat") and list(drawers(palace).values()) == ["welcome"]


@pytest.mark.parametrize("text", ["Zorblat is the code.", FILLER])
def test_a_note_can_be_remembered_again_on_purpose(palace, text):
    note = remember(palace, text)
    for _ in range(2):
        erase(palace, drawer_ids=[note.drawer_id])
    assert note.drawer_id not in drawers(palace)
    assert not remember(palace, text).already_stored
    assert "".join(drawers(palace).values()) == text


def test_a_pattern_reaches_diaries_facts_aliases_and_rooms(palace, home):
    remember(palace, "Harmless.", room="Zorblat Prime")
    with palace.database.writing() as db:
        for words in ("Met Zorblat Prime.", "Met nobody."):
            diary.write(db, "curator", words, topic="day", wing="shop", now=MORNING)
        stated.set_value(db, "host", "zorblat prime", "shop", MORNING)
        entities.add_alias(db, "Zorblat Prime", "the server")
    erase(palace, pattern="Zorblat Prime")
    assert not holds(home, "zorblat") and list(drawers(palace).values()) == ["Harmless."]
    assert "zorblat" not in str(palace.catalog.rooms).lower()
    remember(palace, "Later.", room="new")
    assert sorted(palace.catalog.rooms.values()) == [0, 1, 2]
    erase(palace, wing="shop", since="2030")
    assert holds(home, "met nobody")
    erase(palace, wing="shop")
    assert not holds(home, "met nobody")


def test_prune_spares_what_is_recent_used_pinned_or_useful(palace):
    ids = {name: remember(palace, name).drawer_id for name in ("stale", "used", "pinned", "useful")}
    remember(palace, "recent", now=MORNING + 100)
    standing.record_uses(palace, {ids["used"]: MORNING + 100})
    standing.pin(palace, ids["pinned"], pinned=True)
    standing.rate(palace, ids["useful"], "useful", MORNING)
    erase(palace, Order("prune", before=MORNING + 50))
    assert list(drawers(palace).values()) == ["used", "pinned", "useful", "recent"]


def test_redact_masks_a_secret_across_drawers_keeps_ids_and_files_no_double(palace, home, monkeypatch):
    text = f"{FILLER[:700]}<private>{'zorblat is the word. ' * 12}</private>\n{FILLER}"
    with monkeypatch.context() as before_the_pattern_existed:
        before_the_pattern_existed.setattr(entries, "mask", lambda text, *_: text)
        arrive(palace, said("user", text), "r1")
    before = drawers(palace)
    assert erase(palace, Order("redact")) >= 1
    assert not holds(home, "zorblat") and list(drawers(palace)) == list(before)
    for session in ("s1", "fork"):
        arrive(palace, said("user", text), "r1", session)
    assert "".join(drawers(palace).values()) == entries.storable(text)
    assert erase(palace, Order("redact")) == 0


@pytest.mark.parametrize(
    ("selectors", "complaint"),
    [
        ({}, "say what to forget"),
        ({"pattern": " "}, "blank"),
        ({"pattern": "(", "regex": True}, "bad regular expression"),
        ({"pattern": "x*", "regex": True}, "empty text"),
        ({"pattern": "(a|aa)+$", "regex": True}, "too long"),
        ({"drawer_ids": ["nothing"]}, "no drawer"),
    ],
)
def test_a_bad_selection_is_refused_and_erases_nothing(palace, selectors, complaint):
    remember(palace, "a" * 200 + "!")
    with pytest.raises(StillroomError, match=complaint):
        erase(palace, **selectors)
    assert len(drawers(palace)) == 1


def test_redact_reaches_diaries_and_facts(palace, home, monkeypatch):
    secret = "the word is <private>zorblat</private>"
    with monkeypatch.context() as before_the_pattern_existed, palace.database.writing() as db:
        before_the_pattern_existed.setattr(entries, "mask", lambda text, *_: text)
        before_the_pattern_existed.setattr(facts, "mask_named", lambda name, value: value)
        diary.write(db, "curator", secret, topic=secret, wing="shop", now=MORNING)
        facts.add(db, secret, "opens", secret, origin="stated", wing="shop", context=secret)
        stated.set_value(db, "door", secret, "shop", MORNING)
        stated.set_value(db, "db.password", "zorblat", "shop", MORNING)
        facts.add(db, "db", "password", "zorblat", origin="stated", wing="shop")
    assert holds(home, "zorblat")
    erase(palace, Order("redact"))
    assert not holds(home, "zorblat")
    with palace.database.reading() as db:
        assert [entry.entry for entry in diary.read(db)] == [entries.storable(secret)]
        assert stated.get_value(db, "door", "shop", MORNING)[0].value == entries.storable(secret)


@pytest.mark.parametrize("text", ["KISS", "\u212aiss", "k\u0130ss", "k\u0131ss", "ki\u017fs"])
def test_a_pattern_finds_every_case_of_its_letters(palace, text):
    remember(palace, text)
    assert erase(palace, pattern="kiSs") == 1


def test_the_watchdog_sees_a_vacuum_move_before_it_writes_to_the_palace(palace, tmp_path):
    with palace.database.writing() as db:
        db.executemany("INSERT INTO copies VALUES (?)", [(b"%d" % number,) for number in range(5000)])
    # This home has no files whose times could tell.
    heartbeat = Heartbeat(Home(tmp_path / "elsewhere"))
    heartbeat.database = palace.database
    with ThreadPoolExecutor(1) as other, palace.database.write_lock:
        moves = [other.submit(heartbeat._writer_moves).result() for _ in range(2)]
        palace.database.vacuum()
        assert not moves[-1] and other.submit(heartbeat._writer_moves).result()


def test_a_codex_call_that_never_got_its_result_leaves_the_cursor(palace, home, tmp_path):
    call = histories.codex_item(
        type="function_call", name="shell", call_id="c1", arguments='{"cmd": "ssh quokka"}'
    )
    list(
        Ingest(palace, wing="shop").file(
            histories.lines(tmp_path / "rollout-1.jsonl", call), SOURCES["codex"]
        )
    )
    assert erase(palace, pattern="quokka") == 1
    assert not holds(home, "quokka")


@pytest.mark.parametrize(
    ("role", "kind", "dated"),
    [("file", Kind.FILE, True), ("note", Kind.NOTE, True), ("user", Kind.MESSAGE, False)],
)
def test_a_later_file_time_brings_nothing_back_after_a_restore(palace, home, tmp_path, role, kind, dated):
    def read(into, modified_at):
        record = Record(Origin(modified_at, "r1", dated=dated), [Content(role, kind, "zorblat")])
        return Ingest(into, wing="shop").records([record]).tally

    read(palace, MORNING)
    erase(palace, pattern="zorblat")
    with closing(Palace(older := Home(tmp_path / "older"))) as restored:
        palace_file.keep_tombstones(Path(Home(home).palace), Path(older.palace))
        assert read(restored, time.time() + 3600).skipped == {"forgotten": 1}


def test_coloured_and_escaped_text_goes_with_only_its_own_drawer(palace, home):
    coloured = FILLER.replace("plain", "\x1b[1mpl\\u00e4in\x1b[m")
    remember(palace, coloured.replace("Line 40 ", "\x1b[31mZorblat\x1b[m\x1b[K N\\u00fa\\u00f1ez "))
    others = {drawer: text for drawer, text in drawers(palace).items() if "Zorblat" not in text}
    assert erase(palace, pattern="zorblat núñez") == 1
    assert drawers(palace) == others and not holds(home, "zorblat")


@pytest.mark.parametrize("call_id", ["toolu_1", "mcp__Zorblat__lookup-17"])
@pytest.mark.parametrize("arguments", [{"id": 7}, {"query": "stock", "notes": FILLER}])
def test_a_pattern_leaves_the_name_of_a_tool(palace, home, call_id, arguments):
    for name, tool in ((call_id, "mcp__Zorblat__lookup"), ("toolu_2", "Bash")):
        call, asked = tools.describe_call(name, tool, arguments)
        arrive(palace, [asked, tools.describe_result(name, call, "Seven left.", failed=False)], tool)
    Sessions(palace).settle()
    assert erase(palace, pattern="zorblat") == 1
    assert not holds(home, "zorblat") and list(drawers(palace).values()).count("Seven left.") == 2
    assert {"tool", "bash"} <= set(palace.catalog.rooms) and "zorblat" not in str(palace.catalog.rooms)


@pytest.mark.parametrize("by_hook", [False, True])
def test_a_late_result_does_not_bring_back_the_name_of_its_tool(palace, home, tmp_path, by_hook):
    use = {"type": "tool_use", "id": "c1", "name": "mcp__zorblat__lookup", "input": {}}
    transcript = Transcript(tmp_path / "s1.jsonl", "s1", tmp_path).row("assistant", [use])
    list(Ingest(palace).file(transcript.path, SOURCES["claude-code"]))
    erase(palace, pattern="zorblat")
    assert not holds(home, "zorblat")
    if by_hook:
        call, asked = tools.describe_call("c1", use["name"], {})
        arrive(palace, [asked, tools.describe_result("c1", call, "welcome", failed=False)])
    transcript.row("user", [{"type": "tool_result", "tool_use_id": "c1", "content": "welcome"}])
    list(Ingest(palace).file(transcript.path, SOURCES["claude-code"]))
    assert not holds(home, "zorblat") and list(drawers(palace).values()) == ["welcome"]
