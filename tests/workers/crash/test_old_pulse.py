"""A worker's last pulse stays on the lock file, where it must not pass for that of the next."""

import os

from stillroom_events.home import Home, launch, pulse
from stillroom_events.home.locks import ProcessLock
from tests.rig import eventually


def left_by_an_earlier_worker(home):
    lock = ProcessLock(home, "worker")
    os.close(lock.acquire())
    os.utime(lock.path, (0, 0))
    return lock


def test_a_worker_that_starts_during_a_look_at_the_pulse_is_not_stalled(tmp_path, monkeypatch):
    home, silence, held = Home(tmp_path), pulse.silence, []
    lock = left_by_an_earlier_worker(home)

    def look(home):
        seen = silence(home)
        held.append(lock.acquire())
        return seen

    monkeypatch.setattr(pulse, "silence", look)
    assert not launch.stall(home)
    os.close(held[0])


def test_a_worker_that_has_only_just_taken_the_lock_is_not_stalled(rig):
    home, waiting = Home(rig.home), rig.root / "waiting"
    lock = left_by_an_earlier_worker(home)
    rig.in_the_worker(
        f"import os, signal; os.ftruncate = lambda *_: (open({str(waiting)!r}, 'w'), signal.pause())"
    )
    with rig.start("stillroom", "worker") as worker:
        try:
            eventually(waiting.exists)
            assert lock.holder() and os.stat(lock.path).st_mtime > 0
        finally:
            worker.kill()
