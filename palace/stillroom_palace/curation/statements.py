"""The pass that finds decisions and open items in drawers that are already filed."""

import re
import sqlite3
import time
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate

from stillroom_palace.curation import wording
from stillroom_palace.curation.sentences import sentences
from stillroom_palace.curation.speech import OWN_WORDS, prose, voice_of
from stillroom_palace.curation.wording import Category, Reading, Voice
from stillroom_palace.palace import Palace
from stillroom_palace.store.database import read_meta, write_meta

_RULES, _WATERMARK = "statements_rules", "statements_read_to"
_SLICE_S = 0.05
_SLICE_DRAWERS = 5000

_ANSWER = re.compile(r'"[^"]+"="(.+?)"(?=, "|\.? |\.?$)', re.DOTALL)
_GIVES_THE_REASON = re.compile(r"(?:because|reason|the reason|that way|otherwise|it|it's)\b|因为|原因", re.I)

# Subagents are left out: what they settle among themselves is not the project's decision.
_UNREAD = """
    SELECT d.id, d.entry, e.kind, e.role, e.wing, e.authored_at
    FROM drawers d CROSS JOIN entries e ON e.id = d.entry
    WHERE d.id > ? AND d.id <= ? AND d.part = 0 AND e.agent_id IS NULL
    AND (e.kind IN ('plan', 'feedback') OR e.kind = 'message' AND e.role IN ('user', 'assistant'))
    ORDER BY d.id
"""


@dataclass(frozen=True, slots=True)
class Statement:
    start: int
    end: int
    voice: Voice
    reading: Reading


def catch_up(palace: Palace) -> bool:
    """Read unread drawers for one short transaction. Return whether more remain."""
    with palace.database.writing() as db:
        if read_meta(db, _RULES) != str(wording.VERSION):
            db.execute("DELETE FROM statements")
            write_meta(db, _RULES, str(wording.VERSION))
            write_meta(db, _WATERMARK, "0")
        read_to = int(read_meta(db, _WATERMARK) or 0)
        newest: int = db.execute("SELECT coalesce(max(id), 0) FROM drawers").fetchone()[0]
        if read_to >= newest:
            return False
        reached, deadline = min(newest, read_to + _SLICE_DRAWERS), time.monotonic() + _SLICE_S
        for entry in db.execute(_UNREAD, (read_to, reached)).fetchall():
            _record(db, entry)
            if time.monotonic() > deadline:
                reached = entry["id"]
                break
        write_meta(db, _WATERMARK, str(reached))
    return reached < newest


def _record(db: sqlite3.Connection, entry: sqlite3.Row) -> None:
    # An entry is read whole, because a code block may open in one drawer and close in another.
    parts = db.execute(
        "SELECT id, text FROM drawers WHERE entry = ? ORDER BY part", (entry["entry"],)
    ).fetchall()
    offsets = [0, *accumulate(len(part["text"]) for part in parts)]
    for found in find("".join(part["text"] for part in parts), entry["kind"], entry["role"]):
        n = bisect_right(offsets, found.start) - 1
        span = (parts[n]["id"], found.start - offsets[n], min(found.end, offsets[n + 1]) - offsets[n])
        db.execute(
            "INSERT OR IGNORE INTO statements VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *span,
                found.reading.category,
                found.voice,
                found.reading.firm,
                entry["wing"],
                entry["authored_at"],
            ),
        )


def find(text: str, kind: str, role: str) -> Iterator[Statement]:
    """Yield the statements in a message, a plan or the user's feedback to a tool."""
    if words := prose(text, kind):
        yield from _in_prose(text, *words, voice_of(kind, role))
    else:
        # An answer is a choice whatever its words, and means nothing without its question.
        for answer in _ANSWER.finditer(text):
            yield Statement(*answer.span(), "user", Reading(Category.DECISION, True))


def _in_prose(text: str, start: int, end: int, voice: Voice) -> list[Statement]:
    found: list[Statement] = []
    for sentence in sentences(text, start, end):
        words = text[sentence.start : sentence.end]
        reading = wording.read(words.replace("\n", " "), voice, sentence.heading)
        in_the_middle = start + OWN_WORDS < sentence.start and sentence.end < end - OWN_WORDS
        if reading and (reading.firm or voice == "assistant" or not in_the_middle):
            found.append(Statement(sentence.start, sentence.end, voice, reading))
        elif found and text[found[-1].end : sentence.start] in ("", " ") and _GIVES_THE_REASON.match(words):
            found[-1] = replace(found[-1], end=sentence.end)
    return found
