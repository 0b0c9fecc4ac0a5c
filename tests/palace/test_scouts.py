"""With scouts, and whatever becomes of them, the palace comes out as it does without."""

import itertools
import json
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest

from stillroom_events import masking
from stillroom_events.home import Home
from stillroom_palace import scouts
from stillroom_palace.erasure import steps
from stillroom_palace.knowledge import derived
from stillroom_palace.knowledge.curation import findings, statements
from stillroom_palace.model import passages, terms
from stillroom_palace.palace import Palace
from stillroom_palace.scouts import errands
from stillroom_palace.transfer import ingest, scouting
from stillroom_palace.transfer.ingest import Ingest, Tally
from stillroom_palace.transfer.screening import Screen
from stillroom_palace.transfer.sources import SOURCES
from tests.palace import histories

SECRET = "Qz81mvLk27pa"
SAID = (
    "We decided to keep the ledger in PostgreSQL.",
    "Never commit the lockfile.",
    "TODO: renew the kiln's certificate.",
    "I renewed the kiln's certificate.",
    "The build is failing. " * 60,
    "I recommend we switch the ledger to SQLite. Shall I go ahead?",
    "Yes",
    f"DB_PASSWORD={SECRET}",
    f"It would not take {SECRET} just now.",
)
TABLES = (
    "entries drawers copies statements claims loose_ends preferences unremarkable appraisals tags".split()
)


def write(path, rounds=30):
    chance, rows = random.Random(path.stem), []

    def row(role, block):
        place = {"uuid": f"{path.stem}{len(rows)}", "sessionId": path.stem, "cwd": str(path.parent)}
        at = f"2026-03-01T10:{len(rows) // 60:02}:{len(rows) % 60:02}Z"
        rows.append({"type": role, "timestamp": at, **place, "message": {"content": [block]}})

    row("user", {"type": "text", "text": SAID[-2]})
    for n in range(rounds):
        file = chance.choice(["acme/merger.md", "glaze.md"])
        call = {
            "type": "tool_use",
            "id": f"c{n}",
            "name": "Read",
            "input": {"file_path": str(path.parent / file)},
        }
        row("user", {"type": "text", "text": chance.choice(SAID)})
        row("assistant", call)
        row("user", {"type": "tool_result", "tool_use_id": f"c{n}", "content": f"The text of {file}"})
        row("assistant", {"type": "text", "text": chance.choice(SAID)})
    return histories.lines(path, *rows)


@pytest.fixture
def paths(tmp_path):
    written = [write(tmp_path / f"{name}.jsonl") for name in ("kiln", "glaze", "wheel", "slip", "bisque")]
    with written[1].open("a") as file:
        file.write('not JSON\n{"type": "user", "mess')
    return written


@pytest.fixture
def losses():
    return []


@pytest.fixture
def scouted(tmp_path, losses, monkeypatch):
    monkeypatch.setattr(scouts, "_SILENCE_S", 60)
    with closing(Palace(Home(tmp_path / "scouted"), scouts=scouts.Scouts(3, losses.append))) as palace:
        deadline = time.monotonic() + 60
        while not lent(palace):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        yield palace


def lent(palace):
    with palace.scouts.borrowed() as ready:
        return [scout._process.pid for scout in ready]


def mine(palace, paths, between=lambda: None, source="claude-code", **rules):
    total, filer = Tally(), Ingest(palace, wing="studio", scouts=palace.scouts, **rules)
    for committed in filer.growing_files(paths, SOURCES[source]):
        for batch in committed.values():
            total.add(batch.tally)
        between()
    return total


def held(palace):
    with palace.database.reading() as db:
        found = {
            table: sorted(map(tuple, db.execute(f"SELECT * FROM {table}")), key=repr) for table in TABLES
        }
        found["cursors"] = [(*row[:-1], json.loads(row[-1])) for row in db.execute("SELECT * FROM cursors")]
        return found | {
            "keywords": [tuple(row) for row in db.execute("SELECT rowid FROM keywords('ledger')")]
        }


@pytest.mark.parametrize("excluded", [[], ["acme"]])
def test_scouts_do_all_the_reading_and_change_nothing(palace, scouted, paths, excluded, monkeypatch):
    alone, before = mine(palace, paths, screen=Screen(excluded)), lent(scouted)
    monkeypatch.setattr(type(SOURCES["claude-code"]), "read", None)
    assert mine(scouted, paths, screen=Screen(excluded)) == alone
    assert (alone.pending, held(scouted), lent(scouted)) == (1, held(palace), before)
    assert SECRET not in str(held(scouted))
    assert ("merger" in str(held(scouted))) == (not excluded)


def test_scouts_read_codex(palace, scouted, tmp_path, monkeypatch):
    paths = [histories.codex(tmp_path, "/studio")]
    alone = mine(palace, paths, source="codex")
    monkeypatch.setattr(type(SOURCES["codex"]), "read", None)
    assert (mine(scouted, paths, source="codex"), held(scouted)) == (alone, held(palace))


def in_single_items(*arguments):
    """An errand, which runs in the scout."""
    scouting._STRETCH_ITEMS = 1
    return scouting._read(*arguments)


@pytest.fixture
def importable(monkeypatch, request):
    """Scouts can run this file's errands."""
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath))


@pytest.fixture
def short_steps(importable, monkeypatch):
    """Every item is a stretch, and every stretch a transaction."""
    monkeypatch.setattr(ingest, "_SLICE_S", -1)
    monkeypatch.setattr(scouting, "_read", in_single_items)


@pytest.mark.parametrize("mishap", ["none", "killed", "dismissed", "captured"])
def test_the_writer_goes_on_where_a_scout_left_off(short_steps, palace, scouted, paths, mishap):
    victim, turns = lent(scouted)[0], iter(range(10_000))

    def between():
        if next(turns) != 3 or mishap == "none":
            return
        if mishap == "captured":
            list(
                Ingest(scouted, wing="studio", screen=Screen(["acme"])).file(paths[0], SOURCES["claude-code"])
            )
        elif mishap == "killed":
            os.kill(victim, signal.SIGKILL)
        else:
            scouted.scouts.dismiss()
            assert not psutil.pid_exists(victim)

    mine(scouted, paths, between, screen=Screen(["acme"]))
    mine(palace, paths, screen=Screen(["acme"]))
    assert held(scouted) == held(palace)
    assert next(turns) > 100


def test_a_scout_that_freezes_within_a_report_is_given_up(scouted, losses):
    with scouted.scouts.borrowed() as (scout, *_):
        reports = scout.send(itertools.repeat, "more than the line holds" * 100_000)
        assert next(reports)
        os.kill(scout._process.pid, signal.SIGSTOP)
        os.waitpid(scout._process.pid, os.WUNTRACED)
        assert scout._line.gettimeout() == scouts._SILENCE_S
        scout._line.settimeout(0.2)
        assert list(reports) == []
    assert losses == ["it fell silent"]


def test_an_erasure_ends_the_scouts_that_may_have_read_the_text(scouted):
    pids = lent(scouted)
    steps.rewrite_file(scouted)
    assert pids and not any(map(psutil.pid_exists, pids))


def far_ahead(*arguments):
    """An errand, which runs in the scout."""
    errands._AHEAD = 0
    return scouting._read(*arguments)


@pytest.mark.parametrize("is_ahead", [False, True])
def test_a_scout_sends_masks_and_passages_and_when_ahead_terms_too(
    importable, scouted, tmp_path, monkeypatch, is_ahead
):
    row = {"type": "user", "uuid": "u", "sessionId": "plain", "message": {"content": SAID[4]}}
    sifted, is_plain = [], masking.is_plain
    monkeypatch.setattr(masking, "is_plain", lambda text, sift: sifted.append(text) or is_plain(text, sift))
    monkeypatch.setattr(passages, "split", None)
    if is_ahead:
        monkeypatch.setattr(scouting, "_read", far_ahead)
    terms.clear_caches()
    assert mine(scouted, [histories.lines(tmp_path / "plain.jsonl", row)]).drawers == 2
    assert SAID[4] not in sifted
    assert (b"failing." in terms._runs) != is_ahead


def test_a_file_that_is_rewritten_after_a_scout_read_it_is_read_again(short_steps, scouted, tmp_path):
    paths = [write(tmp_path / f"{name}.jsonl", rounds=1) for name in ("kiln", "glaze")]

    def rewrite():
        time.sleep(0.2)
        paths[1].write_text(
            paths[1].read_text().replace('"glaze0"', '"GLAZE0"').replace(SAID[-2], "A new start.")
        )

    mine(scouted, paths, rewrite)
    assert "A new start." in str(held(scouted))


def test_a_fault_that_stops_a_scout_is_raised_by_the_writer(scouted, paths):
    paths[2].unlink()
    paths[2].mkdir()
    with pytest.raises(IsADirectoryError):
        mine(scouted, paths)


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(statements, "_BACKLOG", 0)
    monkeypatch.setattr(statements, "_SCOUTED_DRAWERS", 50)


def curate(palace, between=lambda: None):
    while derived.catch_up(palace):
        between()


def test_scouts_find_the_same_statements_after_the_first_batch(
    small_batches, palace, scouted, paths, monkeypatch
):
    for each in (palace, scouted):
        mine(each, paths)
    curate(palace)
    monkeypatch.setattr(statements, "_SLICE_S", 60)
    statements.catch_up(scouted)
    # Only scouts can read from here on.
    monkeypatch.setattr(findings, "telling", None)
    curate(scouted)
    assert held(scouted) == held(palace)
    assert all(held(palace).values())


@pytest.mark.parametrize("mishap", ["slow", "killed", "dismissed", "borrowed"])
def test_curation_comes_out_the_same_whatever_befalls_a_batch(
    small_batches, palace, scouted, paths, losses, monkeypatch, mishap
):
    pids, appraised_early = lent(scouted), []

    def between():
        if not scouted.scouts.are_foreseeing:
            return
        appraised_early.append(len(held(scouted)["appraisals"]))
        if mishap == "killed" and len(appraised_early) == 2:
            os.kill(pids[0], signal.SIGKILL)
        elif mishap == "dismissed":
            scouted.scouts.dismiss()
        elif mishap == "borrowed":
            assert mine(scouted, paths).stored == 0

    for each in (palace, scouted):
        mine(each, paths)
    if mishap == "slow":
        monkeypatch.setattr(scouts.Scout, "has_news", lambda scout: False)
    curate(palace)
    curate(scouted, between)
    assert held(scouted) == held(palace)
    assert appraised_early
    if mishap in ("slow", "borrowed"):
        assert lent(scouted) == pids
    assert len(losses) == (mishap == "killed")
    assert mishap != "slow" or appraised_early[-1]


def test_scouts_end_once_they_are_idle(scouted, losses, monkeypatch):
    pids = lent(scouted)
    monkeypatch.setattr(scouts, "_IDLE_S", -1)
    with scouted.scouts.borrowed():
        scouted.scouts.dismiss_if_idle()
    assert lent(scouted) == pids
    scouted.scouts.dismiss_if_idle()
    assert (len(pids), losses) == (3, [])
    assert not any(map(psutil.pid_exists, pids))


def test_a_scout_ends_with_a_worker_that_is_killed():
    program = "from stillroom_palace.scouts import Scout; import os; Scout(); os.kill(os.getpid(), 9)"
    # The scout inherits the pipe, so this returns only once it has ended.
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (-9, b"")
