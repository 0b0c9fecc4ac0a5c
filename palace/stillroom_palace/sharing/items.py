"""What travels between a palace and the server."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from heapq import nlargest
from typing import NamedTuple

from stillroom_palace.index.embedding import Packed
from stillroom_palace.model.entries import Kind, digest
from stillroom_palace.palace import model_fingerprint
from stillroom_palace.store import entries
from stillroom_palace.store.database import read_meta
from stillroom_palace.store.filing import Filing
from stillroom_palace.store.queries import shared
from stillroom_palace.transfer.jsonl.saved import SavedEntry
from stillroom_palace.upkeep import backfill

REQUEST, TALK, TOOL = "request", "talk", "tool"
_DIALOGUE = (Kind.MESSAGE, Kind.NOTE, Kind.FEEDBACK)


class Position(NamedTuple):
    """The server's columns by which it finds an entry and those around it. Nothing of an erased one stays."""

    thread: bytes | None = None
    said_at: float | None = None
    line: int | None = None
    step: str | None = None
    call_id: str | None = None
    drawer_ids: list[str] | None = None


@dataclass
class Item:
    """An entry or a stated row. Without a body, it says that the thing is gone."""

    key: str
    body: str | None
    # None stands for the person at this machine.
    author: str | None = None
    erasures: int = 0
    # JSON: the hashes that keep an erased entry from being filed again.
    graves: str | None = None
    # By the digest of a passage.
    vectors: dict[bytes, Packed] = field(default_factory=dict)

    def saved(self) -> SavedEntry:
        return SavedEntry.model_validate_json(self.body or "{}")

    def position(self) -> Position:
        try:
            saved = self.saved()
        except ValueError:
            return Position(drawer_ids=None if self.body is None else [])
        # A plan, and a subagent's instructions, stand in for the user's words.
        asks = saved.kind in (Kind.PLAN, Kind.DELEGATION) or (saved.role, saved.kind) == (
            "user",
            Kind.MESSAGE,
        )
        return Position(
            digest(saved.session_id, saved.agent_id) if saved.session_id else None,
            saved.authored_at,
            saved.source_line or 0,
            REQUEST if asks else TALK if saved.kind in _DIALOGUE else TOOL,
            saved.call_id and digest(saved.call_id)[:8].hex(),
            saved.drawer_ids,
        )

    def passages(self) -> Iterator[tuple[bytes, str]]:
        for text in json.loads(self.body or "{}").get("drawers", {}).values():
            yield backfill.key_of(text), text

    def narrowed(self, worth: Callable[[bytes, str], float], most: int) -> "Item":
        """Return an entry with only its best passages. `worth` is given the digest and the text of each."""
        body = json.loads(self.body or "{}")
        if len(drawers := body.get("drawers", {})) <= most:
            return self
        best = nlargest(most, drawers, key=lambda part: worth(backfill.key_of(drawers[part]), drawers[part]))
        body["drawers"] = {part: text for part, text in drawers.items() if part in best}
        return replace(self, body=json.dumps(body))


def model_name(db: sqlite3.Connection) -> str:
    return read_meta(db, "embedding_model") or ""


def saved_entry(db: sqlite3.Connection, entry: int) -> SavedEntry:
    """Return it as it is on every machine. Its wing and its author are the server's to say."""
    saved = SavedEntry.load(db, entry)
    at = shared.stated_time(db, entry) or saved.authored_at
    return saved.model_copy(update={"authored_at": at, "wing": "", "author": None})


def body_of(saved: SavedEntry) -> str:
    return saved.model_dump_json(exclude_defaults=True)


def fingerprint(body: str | None) -> bytes:
    return digest(body) if body else b""


def of_entry(db: sqlite3.Connection, key: str, entry: int) -> Item:
    rows = (row for row in shared.vectors_of(db, entry) if row["digest"])
    vectors = {row["digest"]: Packed(row["vector"], row["positions"], row["signs"]) for row in rows}
    author = entries.by_number(db, entry)["author"]
    return Item(key, body_of(saved_entry(db, entry)), author, vectors=vectors)


def take_vectors(filing: Filing, entry: int, item: Item) -> None:
    if not item.vectors:
        return
    dimensions = len(model_fingerprint(filing.db)) // 4
    for row in shared.vectors_of(filing.db, entry):
        packed = None if row["digest"] else item.vectors.get(key := backfill.key_of(row["text"]))
        if packed and packed.fits(row["text"], dimensions):
            backfill.give(filing, row["id"], key, packed)
