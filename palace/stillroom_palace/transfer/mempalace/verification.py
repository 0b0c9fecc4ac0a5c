"""Comparing each of MemPalace's drawers with what is stored here."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from stillroom_palace.model.entries import storable
from stillroom_palace.store import copies, entries, tombstones
from stillroom_palace.store.filing import slot_of
from stillroom_palace.store.queries import record
from stillroom_palace.transfer.mempalace import drawers
from stillroom_palace.transfer.mempalace.layout import Layout, reading
from stillroom_palace.transfer.mempalace.source import Wings, diary_copy

_ERASED = "was forgotten or redacted here"
_DIARY = "SELECT 1 FROM diaries WHERE written_at BETWEEN :at - 600 AND :at AND entry = :text"


def compare(db: sqlite3.Connection, path: Path, wing: str | None) -> Iterator[tuple[str, str | None]]:
    """Yield the id of each drawer that an import takes, and how ours differs. Masking is no difference."""
    layout, names = Layout.required_at(path), Wings()
    with reading(layout.drawers) as theirs:
        for drawer in drawers.every(theirs, layout.collection):
            if drawer.reason_to_skip or not (text := storable(drawer.text)).strip():
                continue
            if drawer.is_diary:
                found = db.execute(_DIARY, {"at": drawer.time, "text": text}).fetchone()
                filed = copies.has(db, diary_copy(drawer))
                yield drawer.id, None if found else _ERASED if filed else "is missing"
            else:
                expected = wing or names.of(db, drawer.value("wing"), drawer.value("source_file"))
                yield drawer.id, _difference(db, drawer, text, expected)


def _difference(db: sqlite3.Connection, drawer: drawers.Drawer, text: str, wing: str) -> str | None:
    content, origin = drawer.content, drawer.origin
    theirs = {"text": text, "wing": wing, "room": storable(content.room), "source": origin.source_file}
    differences = []
    # The same words may come twice in one session.
    for entry in entries.in_slot(db, slot_of(content, origin, text)):
        ours = {**dict(entry), "text": record.text(db, entry["id"]), "source": entry["source_file"]}
        differences.append([key for key, value in theirs.items() if ours[key] != value])
    if [] not in differences and tombstones.has_slot(db, slot_of(content, origin, text)):
        return _ERASED
    if not differences:
        return "is missing"
    closest = min(differences, key=len)
    return f"differs in its {' and '.join(closest)}" if closest else None
