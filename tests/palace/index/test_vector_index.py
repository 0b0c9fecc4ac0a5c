"""Chroma answers, and is rebuilt from SQLite whenever it is in doubt."""

import shutil
from contextlib import closing

import numpy as np
import pytest

from stillroom_events.home import Home
from stillroom_events.home.locks import ProcessLock
from stillroom_palace.index import idleness, nearest
from stillroom_palace.index.embedding import unit
from stillroom_palace.index.nearest import IndexDamaged
from stillroom_palace.palace import Palace
from stillroom_palace.recall.search import signals

pytestmark = pytest.mark.usefixtures("unhurried_index")

# Chroma writes its own index files after every 1,000 vectors.
VECTORS = unit(np.random.default_rng(1).normal(size=(1100, 8)).astype(np.float32))


def catch_up(palace):
    while palace.index.catch_up():
        pass


def finds_its_vectors(palace):
    numbers = range(1, len(VECTORS), 20)
    return all(palace.index.nearest(VECTORS[number - 1], 1) == [number] for number in numbers)


def halve_header(folder):
    [header] = folder.glob("*/header.bin")
    header.write_bytes(header.read_bytes()[: header.stat().st_size // 2])


def remove_segment(folder):
    [header] = folder.glob("*/header.bin")
    shutil.rmtree(header.parent)


def test_the_index_answers_and_is_rebuilt_after_loud_and_silent_damage(tmp_path):
    home = Home(tmp_path)
    with closing(Palace(home)) as palace:
        with palace.database.writing() as db:
            rows = [(str(number).encode(), vector.tobytes()) for number, vector in enumerate(VECTORS)]
            db.executemany("INSERT INTO vectors VALUES (NULL, ?, ?, x'', x'')", rows)
        assert palace.index.nearest(VECTORS[0], 1) is None
        catch_up(palace)
        assert finds_its_vectors(palace)

    with closing(Palace(home)) as palace:
        assert not palace.index.catch_up(), "an undamaged index is kept"

    for damage in (halve_header, remove_segment):
        damage(tmp_path / "index")
        with closing(Palace(home)) as palace:
            with pytest.raises(IndexDamaged):
                palace.index.catch_up()
            assert palace.index.nearest(VECTORS[0], 1) is None
            catch_up(palace)
            assert finds_its_vectors(palace)


def test_twenty_damages_under_a_running_index_are_noticed_and_take_no_more_disk(tmp_path):
    def disk_use():
        return sum(path.stat().st_size for path in tmp_path.rglob("*") if "palace" not in path.name)

    with closing(Palace(Home(tmp_path))) as palace:
        with palace.database.writing() as db:
            rows = [(str(number).encode(), vector.tobytes()) for number, vector in enumerate(VECTORS[:30])]
            db.executemany("INSERT INTO vectors VALUES (NULL, ?, ?, x'', x'')", rows)
        catch_up(palace)
        at_first = disk_use()
        for damage in [halve_header, remove_segment] * 10:
            assert not palace.index.in_doubt() and not palace.index.warnings()
            damage(tmp_path / "index")
            assert palace.index.in_doubt()
            with pytest.raises(IndexDamaged):
                palace.index.catch_up()
            assert "being rebuilt" in palace.index.warnings()[0]
            catch_up(palace)
            assert palace.index.nearest(VECTORS[4], 1) == [5]
        assert disk_use() < 1.5 * at_first


def add(palace, start, end):
    """Store vectors, do what the worker then does, and return how far the index has got."""
    with palace.database.writing() as db:
        rows = [(str(number).encode(), VECTORS[number].tobytes()) for number in range(start, end)]
        db.executemany("INSERT INTO vectors VALUES (NULL, ?, ?, x'', x'')", rows)
    while palace.index.catch_up(may_rest=True):
        pass
    return palace.index.last_id


def chroma_runs(tmp_path):
    return ProcessLock(Home(tmp_path), "index").holder() is not None


def test_the_index_is_built_before_search_needs_it():
    assert nearest.NEEDED_FROM < signals.EXACT_SCAN


def test_chroma_runs_only_for_a_large_palaces_backlog_and_while_searches_ask(tmp_path, monkeypatch):
    monkeypatch.setattr(nearest, "NEEDED_FROM", 40)
    monkeypatch.setattr(nearest.VectorIndex, "_BACKLOG", 20)
    (tmp_path / "index").mkdir()
    with closing(Palace(Home(tmp_path))) as palace:
        assert add(palace, 0, 30) == 0 and not (tmp_path / "index").exists()
        assert [add(palace, 30, 50), add(palace, 50, 60), add(palace, 60, 80)] == [50, 50, 80]
        assert not chroma_runs(tmp_path) and not palace.index.in_doubt()

        assert palace.index.nearest(VECTORS[0], 1) is None and palace.index.in_doubt()
        assert add(palace, 80, 81) == 81 and chroma_runs(tmp_path) and not palace.index.in_doubt()
        assert palace.index.nearest(VECTORS[80], 1) == [81]

        monkeypatch.setattr(idleness, "IDLE_S", 0)
        add(palace, 0, 0)
        assert not chroma_runs(tmp_path) and not palace.index.in_doubt()


def test_an_index_that_misses_neighbours_is_passed_over_with_a_warning_until_the_palace_has_grown(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(nearest, "NEEDED_FROM", 40)
    with closing(Palace(Home(tmp_path))) as palace:
        ask = palace.index._ask

        def blind_to_a_fifth(action, *rest):
            found = ask(action, *rest)
            return [[number for number in found[0] if number % 5]] if action == "query" else found

        monkeypatch.setattr(palace.index, "_ask", blind_to_a_fifth)
        palace.index.nearest(VECTORS[0], 1)
        add(palace, 0, 200)
        assert palace.index.nearest(VECTORS[0], 1) is None
        assert "scans them all" in palace.index.warnings()[0]
        add(palace, 0, 0)
        assert not chroma_runs(tmp_path) and not palace.index.in_doubt()

        monkeypatch.setattr(palace.index, "_ask", ask)
        add(palace, 200, 230)
        assert palace.index.nearest(VECTORS[0], 1) == [1] and not palace.index.warnings()
