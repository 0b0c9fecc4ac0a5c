import errno
import threading

from stillroom_events.home import Home
from stillroom_events.settings import Settings
from stillroom_workers.events import EventLog
from stillroom_workers.runtime.chores import Chore, Foreground


class Pauses(threading.Event):
    """Records each wait in place of sitting it out."""

    def __init__(self):
        super().__init__()
        self.seconds = []

    def wait(self, timeout=None):
        self.seconds.append(timeout)


def pauses_after(tmp_path, errors):
    remaining, recovered = list(errors), threading.Event()

    def step():
        if remaining:
            raise remaining.pop(0)
        recovered.set()
        return False

    chore = Chore("indexing", step, Foreground(), EventLog(Home(tmp_path), Settings))
    chore._retry = pauses = Pauses()
    chore.start()
    assert recovered.wait(60)
    chore.stop(60)
    assert chore.problem is None
    return pauses.seconds


def test_a_spell_of_full_disk_does_not_lengthen_the_pause_after_the_next_failure(tmp_path):
    full = OSError(errno.ENOSPC, "No space left on device")
    assert max(pauses_after(tmp_path, [ValueError(), ValueError(), *[full] * 20, ValueError()])) <= 4


def test_a_chore_never_pauses_for_much_longer_than_it_has_been_failing(tmp_path):
    pauses = pauses_after(tmp_path, [ValueError()] * 15)
    assert all(pause <= sum(pauses[:number]) + 1 for number, pause in enumerate(pauses))
    assert pauses[-1] == 300
