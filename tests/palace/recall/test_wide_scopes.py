"""The shortcuts that a large palace takes give what the plain way does."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np
import pytest

from stillroom_palace.index import catalog
from stillroom_palace.index.embedding import unit
from stillroom_palace.recall.search.signals import best
from tests.palace.recall.corpus import TOPICS
from tests.palace.recall.library import assistant, output


def test_a_long_scan_gives_each_vectors_cosine(library):
    vectors = unit(np.random.default_rng(0).normal(size=(12_000, 384)))
    vectors[:, ::7] = 0
    ids, matrix = np.arange(1, len(vectors) + 1, dtype=np.int32) * 2, library.palace.matrix
    with library.palace.database.writing() as db:
        rows = [(int(n), n.tobytes(), vector.tobytes()) for n, vector in zip(ids, vectors, strict=True)]
        db.executemany("INSERT INTO vectors VALUES (?, ?, ?, x'', x'')", rows)
        matrix.catch_up(db)
    exact = vectors @ vectors[5]
    assert np.abs(matrix.cosines(ids[::-1], vectors[5]) - exact[::-1]).max() < 0.003
    assert np.abs(matrix.cosines(ids[:600], vectors[5]) - exact[:600]).max() < 0.002


@pytest.mark.parametrize("count", [0, 1, 32, 300, 30_000])
def test_the_best_of_many_scores_are_those_that_sorting_finds(count):
    scores = np.random.default_rng(count).normal(size=20_000)
    for case in (scores, np.sort(scores), scores.round(), np.where(scores > 3, scores, -np.inf)):
        assert case[best(case, count)].tolist() == np.sort(case)[::-1][:count].tolist()


def test_a_catalog_loaded_in_blocks_equals_the_one_that_followed_each_change(library, monkeypatch):
    library.session("Is it slow?", assistant("A long answer. " * 400), output("ok"), wing="one")
    library.sessions(["gone", "also gone", "gone too", "Kept."], wing="two").embed()
    with library.palace.filing() as filing:
        for (entry,) in filing.db.execute("SELECT entry FROM drawers WHERE text LIKE '%gone%'").fetchall():
            filing.remove_drawers(entry)
    monkeypatch.setattr(catalog, "_LOAD_ROWS", 2)
    with library.palace.database.reading() as db:
        loaded, followed = catalog.Catalog(db), library.palace.catalog
        stored = db.execute(
            "SELECT d.id, d.part, d.chars, authored_at FROM drawers d JOIN entries e ON e.id = entry ORDER BY 1"
        ).fetchall()
    for columns in (loaded.columns, followed.columns):
        numbers = np.flatnonzero(columns.chars)
        found = zip(
            numbers, columns.part[numbers], columns.chars[numbers], columns.authored_at[numbers], strict=True
        )
        assert list(found) == [tuple(row) for row in stored]
    assert loaded.wing_sizes() == followed.wing_sizes() == {"one": len(stored) - 1, "two": 1}


def test_sixteen_callers_at_once_get_what_each_would_alone(shop):
    def ask(topic):
        return shop.search(topic.question, asked_at=datetime(2025, 6, 1, tzinfo=UTC)).results

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(ask, TOPICS)) == [ask(topic) for topic in TOPICS]


def test_a_name_that_occurs_is_found_without_running_the_model(library):
    class Counting:
        def embed(self, texts, *, query=False):
            asked.extend(texts)
            return model.embed(texts, query=query)

    library.session("Raise retry_count to five.").embed()
    asked, model, library.model = [], library.model, Counting()
    assert library.texts("retry_count") == ["Raise retry_count to five."]
    library.search("retry_limit")
    assert asked == ["retry_limit"]
