"""One job reads many transcripts, and each of them still fails alone."""

import json
from pathlib import Path

import pytest

from stillroom_events.home import Home
from stillroom_events.wire import jobs, spool
from stillroom_palace.transfer import ingest
from stillroom_palace.transfer.agents.claude_code import ClaudeCode
from stillroom_workers.intake import mining
from stillroom_workers.runtime.imports import Import, MineFile
from stillroom_workers.writer.worker import Worker


@pytest.fixture
def worker(rig):
    """It is not run, so jobs move only when the test moves them."""
    rig.configure('queue = "spool"')
    made = Worker(Home(rig.home))
    yield made
    made.palace.close()


@pytest.fixture
def watcher(worker):
    running = Import()
    worker._intake.imports[running.id] = running
    return running


@pytest.fixture
def job(tmp_path, watcher):
    paths = [tmp_path / f"{name}.jsonl" for name in ("kiln", "glaze", "wheel")]
    for path in paths:
        rows = (
            {"type": "user", "uuid": f"{path.stem}{n}", "message": {"content": f"Check {path.stem} {n}."}}
            for n in range(2)
        )
        path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        watcher.expect(str(path), path.stat().st_size)
    first, *others = map(str, paths)
    return MineFile(path=first, others=others, source=ClaudeCode.name, import_id=watcher.id)


def run(worker, job):
    mining.read_queued(worker._intake, job, mining.importing(worker._intake, job, worker.palace))


def queued(worker):
    messages = (json.loads(Path(path).read_bytes()) for path in spool.waiting(worker._intake.home, jobs.BULK))
    return {Path(m["args"][0]["path"]).stem: MineFile.model_validate(m["args"][0]) for m in messages}


@pytest.mark.parametrize("slice_s", [-1, 60])
def test_every_record_is_counted_once_wherever_transactions_end(worker, watcher, job, monkeypatch, slice_s):
    monkeypatch.setattr(ingest, "_SLICE_S", slice_s)
    run(worker, job)
    assert watcher.wait(0)
    assert (watcher.summary().records, watcher.summary().stored, queued(worker)) == (6, 6, {})


@pytest.mark.parametrize("slice_s", [-1, 60])
def test_a_file_that_cannot_be_read_keeps_no_other_out(worker, watcher, job, monkeypatch, slice_s):
    monkeypatch.setattr(ingest, "_SLICE_S", slice_s)
    Path(job.others[0]).unlink()
    run(worker, job)
    left = queued(worker)
    with pytest.raises(FileNotFoundError):
        run(worker, left.pop("glaze"))
    for each in left.values():
        run(worker, each)
    summary = watcher.summary()
    assert watcher.wait(0)
    assert (summary.records, summary.stored) == (4, 4)
    assert [failed.path for failed in summary.failed_files] == job.others[:1]


def test_after_a_crash_each_file_has_a_job_of_its_own(worker, job):
    worker._intake.imports.clear()
    run(worker, job)
    assert {name: each.others for name, each in queued(worker).items()} == {
        "kiln": [],
        "glaze": [],
        "wheel": [],
    }
