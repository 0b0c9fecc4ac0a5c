"""Every table is declared, and forgetting, export and rebuild go by the declarations."""

import re
from pathlib import Path

import pytest

from stillroom_palace.knowledge.derived import start_again
from stillroom_palace.store.tables.declaration import Export, Moment, Nature, Plain, derived, stated
from stillroom_palace.store.tables.features import TABLES
from stillroom_palace.transfer.exporting import export
from stillroom_palace.transfer.ingest import Ingest
from stillroom_palace.transfer.sources import SOURCES
from tests.palace.erasure.test_erasure import erase

OWN_TABLES = """
    SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'keywords_*'
"""
# Text columns that hold one of our own labels, or an id.
LABELS = {
    *("wing", "to_wing", "origin", "superseded_by", "earlier", "later", "kept", "category", "voice"),
    *("kind", "part", "moment", "nature", "mend", "steps", "task"),
}


def rows(palace, query, *values):
    with palace.database.reading() as db:
        return [tuple(row) for row in db.execute(query, values)]


def test_every_table_is_declared_once(palace):
    assert sorted(table.name for table in TABLES) == sorted(name for (name,) in rows(palace, OWN_TABLES))


def test_every_column_of_words_outside_the_record_is_declared(palace):
    for table in (table for table in TABLES if table.nature != Nature.RECORD):
        columns = dict(rows(palace, "SELECT name, type FROM pragma_table_info(?)", table.name))
        words = {name for name, type in columns.items() if type == "TEXT" and not name.endswith("_id")}
        words -= {"predicate"} if table.name == "likenesses" else set()
        assert words - LABELS <= set(table.texts) <= set(columns), table.name
        assert not table.export or set(table.texts) <= set(table.export.fields), table.name


def test_derived_text_goes_with_its_drawer(palace):
    # The keyword index can have no foreign key. Filing takes a drawer's terms out of it.
    for table in TABLES:
        if table.nature == Nature.DERIVED and table.texts and table.name != "keywords":
            links = rows(palace, 'SELECT "table", on_delete FROM pragma_foreign_key_list(?)', table.name)
            assert ("drawers", "CASCADE") in links, table.name


@pytest.fixture
def with_memos(new_palace):
    def make():
        palace = new_palace()
        with palace.database.writing() as db:
            db.execute("CREATE TABLE memos (memo_id TEXT PRIMARY KEY, wing TEXT, noted_at REAL, body TEXT)")
            db.execute("CREATE TABLE memo_sizes (size INTEGER)")
        return palace

    fields = {"memo_id": Plain, "wing": Plain, "noted_at": Moment, "body": Plain}
    TABLES.append(stated("memos", "body", export=Export("memo", fields), time="noted_at", key="memo_id"))
    TABLES.append(derived("memo_sizes"))
    yield make
    del TABLES[-2:]


def test_a_newly_declared_table_is_exported_rebuilt_and_forgotten(with_memos, out):
    palace, other = with_memos(), with_memos()
    memos = [("a", "shop", 1.0, "the zebrafish plan"), ("b", "shop", 2.0, "order more tea")]
    with palace.database.writing() as db:
        db.executemany("INSERT INTO memos VALUES (?, ?, ?, ?)", memos)
        db.execute("INSERT INTO memo_sizes VALUES (18)")

    start_again(palace)
    assert rows(palace, "SELECT * FROM memo_sizes") == []

    export(palace, out, "jsonl")
    list(Ingest(other).file(out, SOURCES["jsonl-export"]))
    assert rows(other, "SELECT * FROM memos") == memos

    erase(palace, pattern="zebrafish")
    assert rows(palace, "SELECT * FROM memos") == memos[1:]
    list(Ingest(palace).file(out, SOURCES["jsonl-export"]))
    assert rows(palace, "SELECT * FROM memos") == memos[1:]


def test_few_modules_outside_the_store_name_the_records_tables():
    names = "entries|drawers|copies|own_copies|cursors|projects"
    in_sql = re.compile(rf"\b(?:FROM|JOIN|INTO|UPDATE)\s+(?:{names})\b")
    root = Path(__file__).parents[3]
    naming = [
        str(path.relative_to(root))
        for package in ("client", "events", "hooks", "palace", "workers")
        for path in (root / package).rglob("*.py")
        if "store" not in path.relative_to(root).parts and in_sql.search(path.read_text("utf-8"))
    ]
    assert len(naming) <= 10, f"use or add a named query in the store: {naming}"
