"""Leaving with everything, and coming back, through the commands."""

import pytest

from tests.rig import stored


@pytest.fixture(scope="module")
def full(module_rig):
    code = module_rig.project / "retry.py"
    for limit in (3, 5):
        code.write_text(f"retry_limit = {limit}\n")
        module_rig.cli("mine", ".")
    module_rig.cli("mine", module_rig.transcript().user("Why retry?").assistant("It times out. " * 90).path)
    module_rig.cli("remember", "Deploys are on Mondays")
    module_rig.cli("kg-add", "shop", "runs on", "PostgreSQL")
    module_rig.cli("diary-write", "Raised the limit.")
    return module_rig


def passages(rig):
    hits = rig.cli("search", "retry_limit", "--role", "file", "--wing", "shop")["results"]
    return [(hit["drawer_id"], hit["source_file"], hit["source_line"], hit["outdated"]) for hit in hits]


@pytest.mark.parametrize("format", ["markdown", "jsonl"])
def test_an_export_fills_an_empty_palace(full, rig, tmp_path, format):
    full.cli("export", out := tmp_path / "out", "--format", format)
    assert rig.without_model().cli("mine", out)["drawers_added"]
    assert sorted(stored(rig.home)) == sorted(stored(full.home))
    assert passages(rig) == passages(full) and [hit[-1] for hit in passages(rig)] == [False, True]
    assert rig.cli("mine", out)["stored"] == rig.cli("mine", full.project)["stored"] == 0
    if format == "jsonl":
        for question in (["kg-query", "shop"], ["diary-read"]):
            assert rig.cli(*question, "--wing", "shop") == full.cli(*question, "--wing", "shop")


def test_an_export_straight_after_an_import_has_each_entry_in_its_hall(shared, tmp_path):
    transcript, at = shared.transcript("long"), "2025-03-01T10:00:00Z"
    for number in range(600):
        transcript.assistant(f"Looking at part {number}.", at=at)
    transcript.user("We decided to use MongoDB for orders.", at=at)
    shared.cli("mine", transcript.path, "--wing", "long")
    shared.cli("export", tmp_path / "out", "--wing", "long")
    assert "MongoDB" in (tmp_path / "out/wings/long/conversation/facts.md").read_text()
