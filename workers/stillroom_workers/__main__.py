"""`python -m stillroom_workers`: become the one worker of a home, or leave it to the one there is."""

import gc
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from stillroom_events import __version__
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, launch, pulse
from stillroom_events.home.locks import ProcessLock
from stillroom_workers.models import native_crashes
from stillroom_workers.runtime import libraries, memory, watchdog

_HANDOVER_S = 5.0
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
# It is followed by the descriptor of the lock, which a worker keeps while it restarts.
_RESTARTED = "--restarted"
_IDLE = "--idle"


def main() -> NoReturn:
    home, detached = Home(), "--detached" in sys.argv
    os.umask(0o077)
    status = 0
    try:
        lock, restarted = ProcessLock(home, "worker"), _RESTARTED in sys.argv
        replaced = None if restarted else _end_hung_worker(home)
        if (held := int(sys.argv[-1]) if restarted else _take_over(home, lock)) is not None:
            os.set_inheritable(held, False)
            os.ftruncate(held, 0)  # A restart may have brought another version.
            lock.sign(held, os.getpid(), __version__)
            heartbeat = watchdog.Heartbeat(home)
            heartbeat.start()
            if detached:
                os.close(launch.START_DESCRIPTOR)
            if flags := _work(home, heartbeat, replaced, lambda: lock.is_held_by(held), detached=detached):
                os.set_inheritable(held, True)
                os.execv(sys.executable, [*launch.worker_command(), *flags, str(held)])
        elif not detached:
            print(
                f"stillroom: a worker is already running for {home.path}; `stillroom stop` ends it",
                file=sys.stderr,
            )
            status = 1
    except Exception as error:  # noqa: BLE001 - recorded for the caller that is waiting for this worker
        status = 1
        expected = isinstance(error, StillroomError | OSError)
        reason = (
            str(error) if expected else f"the worker failed with {error!r}; see {home.join('worker.log')}"
        )
        if not expected:
            traceback.print_exc()
        with suppress(OSError):
            launch.record_start_failure(home, reason)
        print(f"stillroom: {reason}", file=sys.stderr)
    finally:
        with suppress(OSError):
            sys.stderr.flush()
        # Threads that wait on the write lock would keep a normal exit from finishing.
        os._exit(status)


def _end_hung_worker(home: Home) -> int | None:
    holder = ProcessLock(home, "worker").holder()
    return holder[0] if holder and watchdog.end_if_hung(home, holder[0]) else None


def _take_over(home: Home, lock: ProcessLock) -> int | None:
    """Take the lock before the slow imports, so that a crowd of starters costs little."""
    for _ in range(50):
        if not lock.holder():
            pulse.beat(home)  # Or an earlier worker's last pulse would pass for ours.
        if (descriptor := lock.acquire()) is not None:
            return descriptor
        holder = lock.holder()
        if holder and launch.is_outdated(holder[1]):
            lock.end_holder(_HANDOVER_S)
        elif holder and holder[0]:
            return None
        time.sleep(0.01)
    return None


def _work(
    home: Home,
    heartbeat: watchdog.Heartbeat,
    replaced: int | None,
    in_charge: Callable[[], bool],
    *,
    detached: bool,
) -> list[str]:
    """Run the worker, and return the flags to restart it with, or none if it is to end."""
    os.chmod(home.path, 0o700)
    os.environ["STILLROOM_HOME"] = home.path
    # Not the user's project: that could then not be unmounted, and libraries would read its `.env`.
    os.chdir(home.path)
    libraries.configure()
    memory.share_heaps()
    native_crashes.record(home)
    # A read should not wait the default 5 ms each time it needs the GIL back.
    sys.setswitchinterval(0.001)
    # Imports leave little garbage, and what they create need never be examined again.
    gc.disable()
    from stillroom_workers.writer.worker import Worker

    gc.freeze()
    # Bulk work makes objects by the thousand that are freed without the collector.
    gc.set_threshold(20_000)
    gc.enable()
    worker = Worker(home)
    worker.starts_idle = _IDLE in sys.argv
    heartbeat.database = worker.database
    if replaced:
        worker.note_replaced(replaced)
    launch.forget_start_failure(home)
    told_to_stop = False

    def stop(number: int, frame: object) -> None:
        nonlocal told_to_stop
        told_to_stop = True
        # Not on this thread, which the signal may have interrupted while it held the lock that this takes.
        threading.Thread(target=worker.request_stop, daemon=True).start()

    for number in _STOP_SIGNALS:
        signal.signal(number, stop)
    if not detached:
        print(f"Stillroom worker {os.getpid()} is serving {home.path}. Ctrl-C stops it.", file=sys.stderr)
    worker.run(in_charge)
    outdated = worker.settings.need_restart()
    if told_to_stop or not ((outdated or worker.ended_idle) and in_charge()):
        return []
    # From here on, a request that was only noted would be lost in the restart.
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    if told_to_stop:
        return []
    return [_RESTARTED] if outdated else [_IDLE, _RESTARTED]


if __name__ == "__main__":
    main()
