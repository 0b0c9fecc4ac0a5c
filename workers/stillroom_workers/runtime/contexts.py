"""Keeping each session's context on disk, where it outlasts the worker."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import ValidationError

from stillroom_events.home import Home, probes, write_atomically
from stillroom_palace.recall.reminders.context import Context, SessionMarks

# Parallel tool calls of one session must not each be told the same thing.
_turns: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


@contextmanager
def of(home: Home, session_id: str | None) -> Iterator[Context]:
    if session_id is None or session_id.startswith(probes.SESSION_PREFIX):
        yield Context()
        return
    path = Path(home.context_file(session_id, "json"))
    with _turns[session_id]:
        context = _read(path)
        marked = _marks(home, session_id)
        if marked.compacted_at != context.marks.compacted_at:
            context = Context()
        context.marks = marked
        before = context.model_dump_json()
        yield context
        if (after := context.model_dump_json()) != before:
            # With a full disk, a reminder that may repeat is better than no answer.
            with suppress(OSError):
                write_atomically(str(path), after.encode())


def _marks(home: Home, session_id: str) -> SessionMarks:
    def marked(what: str) -> float:
        mark = Path(home.context_file(session_id, what))
        return mark.stat().st_mtime if mark.exists() else 0

    return SessionMarks(compacted_at=marked("compacted"), forked_at=marked("forked"))


def shown_to(home: Home, session_id: str) -> list[str]:
    return _read(Path(home.context_file(session_id, "json"))).shown


def _read(path: Path) -> Context:
    try:
        return Context.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return Context()
