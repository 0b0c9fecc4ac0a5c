"""Chroma answers, and is rebuilt from SQLite whenever it is in doubt."""

import shutil
from contextlib import closing

import numpy as np
import pytest

from stillroom_events.home import Home
from stillroom_palace.index import nearest
from stillroom_palace.index.embedding import unit
from stillroom_palace.index.nearest import IndexDamaged
from stillroom_palace.palace import Palace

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


def test_a_large_index_runs_only_to_take_in_a_backlog(tmp_path, monkeypatch):
    monkeypatch.setattr(nearest, "_RESTING", range(10, 1000))
    monkeypatch.setattr(nearest, "_BACKLOG", 20)
    with closing(Palace(Home(tmp_path))) as palace:

        def add(start, end):
            with palace.database.writing() as db:
                rows = [(str(number).encode(), VECTORS[number].tobytes()) for number in range(start, end)]
                db.executemany("INSERT INTO vectors VALUES (NULL, ?, ?, x'', x'')", rows)
            while palace.index.catch_up(may_rest=True):
                pass
            return palace.index.last_id

        assert [add(0, 50), add(50, 60), add(60, 80)] == [50, 50, 80]
        assert palace.index.nearest(VECTORS[0], 1) is None
        assert not palace.index.in_doubt()
        catch_up(palace)
        assert palace.index.nearest(VECTORS[79], 1) == [80]
