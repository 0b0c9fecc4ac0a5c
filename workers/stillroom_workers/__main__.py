"""`python -m stillroom_workers`: become the one worker of a home, or leave it to the one there is."""

import gc
import os
import signal
import sys
import time
import traceback
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

from stillroom_events import __version__, launch
from stillroom_events.config import Config
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home
from stillroom_events.locks import ProcessLock
from stillroom_workers import libraries, watchdog

if TYPE_CHECKING:
    from stillroom_workers.daemon import Daemon

_HANDOVER_S = 5.0


def main() -> NoReturn:
    home, detached = Home(), "--detached" in sys.argv
    os.umask(0o077)
    status = 0
    try:
        replaced = _end_hung_worker(home)
        if _take_over(home):
            heartbeat = watchdog.Heartbeat(home)
            heartbeat.start()
            if detached:
                os.close(launch.START_DESCRIPTOR)
            _work(home, heartbeat, replaced, detached=detached)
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


def _take_over(home: Home) -> bool:
    """Take the lock before the slow imports, so that a crowd of starters costs little."""
    lock = ProcessLock(home, "worker")
    # Callers that check on the lock hold it for an instant.
    for _ in range(50):
        if (descriptor := lock.acquire()) is not None:
            lock.sign(descriptor, os.getpid(), __version__)
            return True
        holder = lock.holder()
        if holder and launch.is_outdated(holder[1]):
            lock.end_holder(_HANDOVER_S)
        elif holder and holder[0]:
            return False
        time.sleep(0.01)
    return False


def _kind_for(home: Home) -> type["Daemon"]:
    if Config(home).text("server_url"):
        from stillroom_workers.relay.daemon import Relay

        return Relay
    from stillroom_workers.worker import Worker

    return Worker


def _work(home: Home, heartbeat: watchdog.Heartbeat, replaced: int | None, *, detached: bool) -> None:
    os.chmod(home.path, 0o700)
    os.environ["STILLROOM_HOME"] = home.path
    # Not the user's project: that could then not be unmounted, and libraries would read its `.env`.
    os.chdir(home.path)
    libraries.configure()
    # A read should not wait the default 5 ms each time it needs the GIL back.
    sys.setswitchinterval(0.001)
    # Imports leave little garbage, and what they create need never be examined again.
    gc.disable()
    kind = _kind_for(home)
    gc.freeze()
    gc.enable()
    worker = kind(home)
    heartbeat.database = worker.database
    if replaced:
        worker.replaced = replaced, time.monotonic()
        worker.events.problem("worker_replaced", reason="it had stalled", pid=replaced)
    launch.forget_start_failure(home)
    told_to_stop = False

    def stop(number: int, frame: object) -> None:
        nonlocal told_to_stop
        told_to_stop = True
        worker.request_stop()

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, stop)
    if not detached:
        print(f"Stillroom worker {os.getpid()} is serving {home.path}. Ctrl-C stops it.", file=sys.stderr)
    worker.run()
    if worker.settings.need_restart() and not told_to_stop and os.path.isdir(home.run):
        os.execv(sys.executable, launch.worker_command())


if __name__ == "__main__":
    main()
