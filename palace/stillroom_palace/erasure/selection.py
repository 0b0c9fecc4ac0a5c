"""Finding the drawers that an order applies to. This only reads."""

import json
import sqlite3
import time
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby

from stillroom_events.errors import StillroomError
from stillroom_events.masking import mask
from stillroom_events.operations.erasure import Sample
from stillroom_palace.erasure import redaction
from stillroom_palace.erasure.order import Order
from stillroom_palace.store import drawers, erasing, tombstones

SAMPLES = 5
SAMPLE_CHARS, _LEAD_CHARS = 160, 40
_REGEX_SCAN_S = 120.0
_PAUSE_ENTRIES = 2000


@dataclass
class Selection:
    # For each entry: its number, its length, and the parts concerned as JSON.
    entries: list[tuple[int, int, str]] = field(default_factory=list)
    wings: Counter[str] = field(default_factory=Counter)
    sessions: set[str] = field(default_factory=set)
    samples: list[Sample] = field(default_factory=list)
    # The entries that keep their text, and lose only their room, target or tool.
    labels: int = 0

    def add(self, entry: sqlite3.Row, chosen: Sequence[tuple[sqlite3.Row, str]]) -> None:
        self.entries.append((entry["entry"], entry["chars"], json.dumps([row["part"] for row, _ in chosen])))
        self.labels += not chosen
        self.wings.update([entry["wing"]] * len(chosen))
        if entry["session_id"]:
            self.sessions.add(entry["session_id"])
        if chosen and len(self.samples) < SAMPLES:
            row, excerpt = chosen[0]
            when = drawers.iso(row["authored_at"])
            text = excerpt[:SAMPLE_CHARS]
            self.samples.append(
                Sample(drawer_id=row["drawer_id"], wing=row["wing"], authored_at=when, text=text)
            )


def select(
    db: sqlite3.Connection,
    order: Order,
    pause: Callable[[], None] = lambda: None,
    *,
    unknown_ids_pass: bool = False,
) -> Selection:
    for drawer_id in [] if unknown_ids_pass else order.drawer_ids:
        # One that is forgotten already is no mistake: the call may be a repeat.
        if not tombstones.has_name(db, "drawer", drawer_id):
            drawers.by_id(db, drawer_id)
    rows = erasing.in_scope(db, {**vars(order), "stale": order.action == "prune"})
    selection, started = Selection(), time.monotonic()
    for number, (_, group) in enumerate(groupby(rows, key=lambda row: row["entry"])):
        parts = list(group)
        chosen = _choose(order, parts)
        if chosen or has_telling_label(order, parts[0]) or has_telling_branch(order, parts[0]):
            selection.add(parts[0], chosen)
        if order.regex and time.monotonic() - started > _REGEX_SCAN_S:
            raise StillroomError("the regular expression takes too long; nothing was erased")
        if number % _PAUSE_ENTRIES == 0:
            pause()
    return selection


def has_telling_label(order: Order, entry: sqlite3.Row) -> bool:
    """Tell whether an entry's tool or target, or a room named by a file or a user, holds what must go."""
    labels = [entry["target"] or "", entry["room"]] if entry["target"] or entry["kind"] == "note" else []
    if order.action == "redact":
        return any(mask(label) != label for label in labels)
    if not order.pattern or order.rules_out("\n".join([*labels, entry["tool"] or ""])):
        return False
    return order.finds(*labels) or has_telling_tool(order, entry["tool"])


def has_telling_branch(order: Order, entry: sqlite3.Row) -> bool:
    """A branch's name has hyphens, underscores or slashes where prose has spaces."""
    if not (branch := entry["branch"]):
        return False
    if order.action == "redact":
        return bool(mask(branch) != branch)
    return order.finds_branch(branch)


def has_telling_tool(order: Order, tool: str | None) -> bool:
    return tool != tombstones.UNNAMED_TOOL and order.finds(tool)


def _choose(order: Order, parts: list[sqlite3.Row]) -> list[tuple[sqlite3.Row, str]]:
    """Return the drawers concerned, each with the text to show for it."""
    if order.action == "redact":
        after = redaction.masked(parts)
        changed = [
            (row, after.get(row["part"], "")) for row in parts if after.get(row["part"]) != row["text"]
        ]
        return [(row, text[max(text.find("[masked:") - _LEAD_CHARS, 0) :]) for row, text in changed]
    if not order.pattern:
        return [(row, row["text"]) for row in parts]
    if order.rules_out("".join([row["text"] for row in parts])):
        return []
    found: dict[int, tuple[sqlite3.Row, str]] = {}
    for run in redaction.unbroken_runs(parts):
        text, ends = "".join(row["text"] for row in run), list(accumulate(len(row["text"]) for row in run))
        for start, end in order.matches(text):
            lead = max(start - _LEAD_CHARS, 0)
            for row in run[bisect_right(ends, start) : bisect_left(ends, end) + 1]:
                found.setdefault(row["part"], (row, text[lead : lead + SAMPLE_CHARS]))
    return list(found.values())
