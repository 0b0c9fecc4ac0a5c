"""What became of things since: work that was closed, a file that went, and an import that was cut off."""

from tests.rig import stored

WAITING = "We're blocked on the API credentials from Acme."


def test_work_that_was_closed_stays_closed_in_an_export(shared, rig, tmp_path):
    shared.cli("mine", shared.transcript("waits").user(WAITING).path)
    [item] = shared.cli("open-work")["items"]
    listing = shared.run("stillroom", "open-work").stdout.decode()
    assert f"you said  [{item['drawer_id']}]  session waits\n    {item['item_id']}  {WAITING}" in listing
    shared.cli("open-work", "--close", item["item_id"][:5])
    assert shared.cli("open-work")["items"] == [] and "Acme" not in shared.cli("wake-up")["text"]

    shared.cli("export", tmp_path / "out", "--format", "jsonl")
    rig.without_model().cli("mine", tmp_path / "out")
    wing = shared.cli("open-work")["wing"]
    assert rig.cli("open-work", "--wing", wing, "--all")["items"] == [{**item, "closed": True}]


def test_a_reminder_and_an_opened_drawer_say_that_a_file_is_gone(shared):
    (shared.project / "README.md").touch()
    path = str(shared.project / "kiln_timer.py")
    said = shared.transcript("edits").user(
        "Never lower the delay in kiln_timer.py, because the glaze cracks."
    )
    shared.cli("mine", said.tool("Edit", {"file_path": path}, "ok").path)
    reminder = shared.cli("interject", path, "--trigger", "tool_pre")
    assert "(kiln_timer.py is gone)" in reminder["text"]
    assert b"(kiln_timer.py is gone)" in shared.run("stillroom", "get", reminder["memory_ids"][0]).stdout


def test_an_import_counts_what_it_stored_before_the_worker_was_killed(rig):
    rig.without_model().in_the_worker(f"""
import os
from stillroom_workers.runtime.imports import Import
finish = Import.finish
def dying(self, path):
    if not os.path.exists({str(rig.root / "died")!r}):
        open({str(rig.root / "died")!r}, "w").close()
        os.kill(os.getpid(), 9)
    finish(self, path)
Import.finish = dying
""")
    paths = [
        rig.transcript(f"s{n}").user(f"Fire kiln {n}.").assistant(f"Kiln {n} is lit.").path for n in range(3)
    ]
    mined = rig.cli("mine", *paths)
    assert (rig.root / "died").exists() and len(stored(rig.home)) == 6
    assert (mined["records"], mined["stored"], mined["drawers_added"], mined["skipped"]) == (6, 6, 6, {})
    assert rig.cli("mine", *paths)["skipped"] == {"already_read": 6}
