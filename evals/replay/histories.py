"""Finding Claude Code histories, and reading them as if they had all happened in one folder."""

import json
import re
import tarfile
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any

from stillroom_events.errors import StillroomError

Row = dict[str, Any]
_WORKTREE = re.compile(r".*/(?:\.claude/|\.)worktrees/[^/]+")


@dataclass(frozen=True)
class Session:
    source: Path
    # The project's folder on the machine where it ran.
    root: str
    rows: list[Row]
    # When each row was written. It never falls, although timestamps do.
    times: list[float]
    # How many of the first rows are a fork's copy of its parent.
    copied: int

    @property
    def id(self) -> str:
        return self.source.stem

    @property
    def began(self) -> float:
        return self.times[self.copied]


def projects(path: Path, scratch: Path) -> Iterator[tuple[str, Path]]:
    """Yield the name and folder of each project in a folder, a folder of those, or an archive."""
    if path.is_file() and tarfile.is_tarfile(path):
        unpacked = Path(tempfile.mkdtemp(dir=scratch), path.name.partition(".tar")[0])
        with tarfile.open(path) as archive:
            archive.extractall(unpacked, filter="data")
        yield from projects(unpacked, scratch)
    elif any(path.glob("*.jsonl")):
        yield path.resolve().name, path
    elif path.is_dir():
        for inner in sorted(path.iterdir()):
            yield from projects(inner, scratch)


def read(folder: Path, checkout: Path) -> list[Session]:
    """Return a project's sessions in the order in which they began, moved to the checkout."""
    starts = {path: start for path in sorted(folder.glob("*.jsonl")) if (start := _first_folder(path))}
    roots = {path: _root(start, set(starts.values())) for path, start in starts.items()}
    found = {path: list(_rows(moved(_text(path), root, checkout))) for path, root in roots.items()}
    times = {path: moments for path, rows in found.items() if (moments := _times(rows))}
    sessions, seen = [], set[str]()
    for path in sorted(times, key=lambda path: (times[path][0], times[path][-1])):
        rows = found[path]
        copied = max((n + 1 for n, row in enumerate(rows) if row.get("uuid") in seen), default=0)
        seen.update(row["uuid"] for row in rows if row.get("uuid"))
        if any(row.get("type") in ("user", "assistant") for row in rows[copied:]):
            sessions.append(Session(path, roots[path], rows, times[path], copied))
    if not sessions:
        raise StillroomError(f"{folder} holds no Claude Code session")
    return sorted(sessions, key=lambda session: session.began)


def moved(transcript: str, root: str, checkout: Path) -> str:
    old, new = (json.dumps(path, ensure_ascii=False)[1:-1] for path in (root, str(checkout)))
    return re.sub(rf"{re.escape(old)}(?![\w-])", lambda _: new, transcript)


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace")


def _rows(transcript: str) -> Iterator[Row]:
    for line in transcript.split("\n"):
        try:
            row = json.loads(line)
        except ValueError:
            continue  # A blank line, or one that a crash cut short.
        if isinstance(row, dict):
            yield row


def _first_folder(path: Path) -> str | None:
    return next((row["cwd"] for row in _rows(_text(path)) if row.get("cwd")), None)


def _root(start: str, starts: set[str]) -> str:
    """A session that began below another's folder began in a subfolder of the same clone."""
    if worktree := _WORKTREE.match(start):
        return worktree[0]
    return min((other for other in starts if PurePosixPath(start).is_relative_to(other)), key=len)


def _times(rows: list[Row]) -> list[float]:
    stamps = [_moment(row) for row in rows]
    if not (latest := next(filter(None, stamps), 0.0)):
        return []
    return [latest := max(latest, stamp) for stamp in stamps]


def _moment(row: Row) -> float:
    try:
        return datetime.fromisoformat(row["timestamp"]).timestamp()
    except (KeyError, TypeError, ValueError):
        return 0.0
