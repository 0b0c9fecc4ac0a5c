"""What each session's model has been told since its last compaction. Kept on disk, to outlast the worker."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, ValidationError

from stillroom_events import probes
from stillroom_events.home import Home, write_atomically

_KEEP_S = 90 * 86400
# Parallel tool calls of one session must not each be told the same thing.
_turns: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


class Context(BaseModel):
    compacted_at: float = 0
    shown: list[str] = []
    # Prompts that must still pass before the next reminder.
    cooldown: int = 0


@contextmanager
def of(home: Home, session_id: str | None, compacted_at: float | None = None) -> Iterator[Context]:
    """`compacted_at` is given for a session on another machine, whose hooks leave no mark here."""
    if session_id is None or session_id.startswith(probes.SESSION_PREFIX):
        yield Context()
        return
    path = Path(home.context_file(session_id, "json"))
    with _turns[session_id]:
        context = _read(path)
        if compacted_at is None:
            compacted_at = last_compaction(home, session_id)
        if compacted_at != context.compacted_at:
            context = Context(compacted_at=compacted_at)
        before = context.model_dump_json()
        yield context
        if (after := context.model_dump_json()) != before:
            try:
                write_atomically(str(path), after.encode())
            except OSError:
                pass  # With a full disk, a reminder that may repeat is better than no answer.


def last_compaction(home: Home, session_id: str) -> float:
    mark = Path(home.context_file(session_id, "compacted"))
    return mark.stat().st_mtime if mark.exists() else 0


def prune(home: Home) -> None:
    for path in Path(home.join("contexts")).glob("*"):
        if path.stat().st_mtime < time.time() - _KEEP_S:
            path.unlink()


def _read(path: Path) -> Context:
    try:
        return Context.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return Context()
