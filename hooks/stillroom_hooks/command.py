"""`stillroom-hook HOST [EVENT]`: read a payload from stdin, and exit 0 in time whatever is broken."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import gc
import os
import sys

from stillroom_events import deadlines, quickjson
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, launch
from stillroom_events.hosts import HOSTS
from stillroom_hooks import flow, hosts
from stillroom_hooks.session import log_failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

LARGEST_PAYLOAD = 32_000_000
_STDIN_S = 2.0


class _DeadlinePassed(BaseException):
    """Not an Exception, so that no fallback on the way up mistakes it for its own failure."""


def main() -> NoReturn:
    gc.disable()  # The process ends before collecting could pay.
    payload: dict[str, Any] = {}
    host, (name, event, *surplus) = None, (*sys.argv[1:], "", "")
    try:
        launch.rerun_in_utf8()
        _signal.signal(_signal.SIGALRM, _give_up)
        if name not in HOSTS or any(surplus):
            os.write(2, f"usage: stillroom-hook {'|'.join(HOSTS)} [EVENT] < payload.json\n".encode())
        else:
            _signal.setitimer(_signal.ITIMER_REAL, _STDIN_S)
            payload = _read_payload()
            _signal.setitimer(_signal.ITIMER_REAL, deadlines.HOOK_S)
            host, event = hosts.named(name), event or hosts.text(payload, "hook_event_name")
            _print(flow.handle(Home(), host, payload, event))
    except BaseException as error:  # noqa: BLE001 - a hook never harms a session
        _report(host, event, payload, error)
    finally:
        # Skips the interpreter's teardown, and any lookup thread that is still waiting.
        os._exit(0)


def _give_up(signal: int, frame: object) -> NoReturn:
    raise _DeadlinePassed("the hook ran out of time")


def _read_payload() -> dict[str, Any]:
    raw = sys.stdin.buffer.read(LARGEST_PAYLOAD + 1)
    if len(raw) > LARGEST_PAYLOAD:
        raise StillroomError(f"the payload is larger than the limit of {LARGEST_PAYLOAD // 10**6} MB")
    try:
        payload = quickjson.loads(raw)
        if quickjson.too_deep(payload):
            raise quickjson.TooDeep
    except quickjson.TooDeep as error:
        raise StillroomError(f"the payload {error}") from None
    except ValueError:
        payload = None
    if not isinstance(payload, dict):
        raise StillroomError("the payload is not a JSON object")
    return payload


def _print(output: dict[str, Any] | None) -> None:
    if output:
        sys.stdout.buffer.write(quickjson.dumps(output) + b"\n")
        sys.stdout.buffer.flush()


def _report(host: hosts.Host | None, event: str, payload: dict[str, Any], error: BaseException) -> None:
    # Other exceptions may quote the payload, which is not masked yet.
    readable = isinstance(error, StillroomError | OSError | _DeadlinePassed)
    detail = str(error) if readable else type(error).__name__
    os.write(2, f"stillroom-hook: {detail}\n".encode(errors="replace"))
    if host and host.events.get(event) == hosts.START:
        _print(host.reply(event, "", f"Stillroom is not working: {detail}"))
    log_failure(Home(), "capture", str(payload.get("session_id") or ""), detail, {})
