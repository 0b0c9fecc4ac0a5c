"""The text that every format is given, and how much of it a palace holds."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from evals.recall.corpus import opaque_id
from evals.scale.palaces import haystacks
from stillroom_events.home import Home

_SESSION_TURNS = 100


@dataclass(frozen=True)
class Turn:
    id: str
    at: datetime
    role: str
    text: str


Sessions = dict[str, list[Turn]]


def turns(data: Path, size: float) -> Iterator[Turn]:
    """Yield this many bytes of LongMemEval's dialogue, with no text twice and the speakers in turn."""
    seen: set[str] = set()
    sessions = (session for item in haystacks(data) for session in item["haystack_sessions"])
    for turn in (turn for session in sessions for turn in session):
        is_next = turn["role"] == ("user", "assistant")[len(seen) % 2]
        if is_next and (text := turn["content"].strip()) and text not in seen:
            seen.add(text)
            at = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(minutes=len(seen))
            yield Turn(opaque_id(len(seen)), at, turn["role"], text)
            if (size := size - len(text.encode())) <= 0:
                return
    raise SystemExit(f"the data is {size / 1e6:.1f} MB short of the text wanted")


def in_runs(said: list[Turn], length: int) -> list[list[Turn]]:
    return [said[start : start + length] for start in range(0, len(said), length)]


def in_sessions(said: list[Turn]) -> Sessions:
    """Half of it is one session, so that a reader which holds a whole file shows in the memory."""
    half = len(said) // 4 * 2
    return {opaque_id(run[0].id): run for run in [said[:half], *in_runs(said[half:], _SESSION_TURNS)]}


def words(texts: Iterable[str]) -> Counter[str]:
    return Counter(word for text in texts for word in text.split())


def misfiled(wanted: Counter[str], home: Path) -> float:
    """Return the words that a palace lacks or has too many of, as a share of those wanted."""
    with closing(sqlite3.connect(Home(home).palace)) as db:
        found = words(text for (text,) in db.execute("SELECT text FROM drawers"))
    return ((wanted - found).total() + (found - wanted).total()) / wanted.total()
