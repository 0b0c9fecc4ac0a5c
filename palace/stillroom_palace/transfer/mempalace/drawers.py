"""MemPalace's drawers, read from Chroma's tables without Chroma, and what each becomes here."""

import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from stillroom_events.errors import StillroomError
from stillroom_events.operations.base import Role
from stillroom_palace.model.entries import Content, Kind, Origin
from stillroom_palace.store import wings
from stillroom_palace.transfer.files import selection

# In pages, so that a running MemPalace is never locked out for long.
_PAGE = "SELECT id, embedding_id, created_at FROM embeddings WHERE +segment_id = ? AND id > ? ORDER BY id LIMIT 100"
_CHUNKS = """
    FROM embeddings e WHERE segment_id = :segment
    AND embedding_id BETWEEN :whole || '_chunk_000000' AND :whole || '_chunk_999999'
"""
_CHUNK_TEXTS = f"""
    SELECT (SELECT string_value FROM embedding_metadata WHERE id = e.id AND key = 'chroma:document')
    {_CHUNKS} ORDER BY embedding_id
"""
_VALUES = """
    SELECT id, key, coalesce(string_value, int_value, float_value, bool_value) FROM embedding_metadata
    WHERE id IN (SELECT value FROM json_each(?))
"""
_SEGMENTS = """
    SELECT c.name, s.id FROM collections c JOIN segments s ON s.collection = c.id WHERE s.scope = 'METADATA'
"""
WING_PREFIX = "wing_"
_TEXT = "chroma:document"
_TIMES = ("timestamp", "authored_at", "source_mtime", "content_date", "filed_at", "date", "created_at")
_MARKS_OF_FILES = {"line_start", "source_mtime", "normalize_version"}
_CHUNK = re.compile(r"_chunk_\d{6}$")


@dataclass(frozen=True)
class Drawer:
    id: str
    text: str
    metadata: dict[str, Any]

    def value(self, key: str) -> str:
        return str(self.metadata.get(key) or "")

    @property
    def is_diary(self) -> bool:
        return self.value("type") == "diary_entry"

    @property
    def reason_to_skip(self) -> str | None:
        if self.value("room") == "_registry":
            return "registry"
        if self.is_diary and self.value("topic") in ("checkpoint", "auto-save"):
            return "checkpoint"
        if self._speaker[0] == "file" and selection.is_secret(PurePosixPath(self.value("source_file"))):
            return "secret_file"
        return None if self.text.strip() else "empty"

    @property
    def time(self) -> float:
        """The best that MemPalace knows. A time without a zone is local, as MemPalace wrote it."""
        for key in _TIMES:
            if (value := self.metadata.get(key)) is None:
                continue
            if isinstance(value, float):
                return value
            with suppress(ValueError, OverflowError):
                return datetime.fromisoformat(str(value)).timestamp()
        return 0

    @property
    def content(self) -> Content:
        return Content(*self._speaker, self.text, self.value("room") or wings.GENERAL)

    @property
    def origin(self) -> Origin:
        source, line = self.value("source_file") or None, self.metadata.get("line_start")
        session = None
        if self._speaker[1] is Kind.MESSAGE:
            # Apart from the session's own id, in case its transcript is mined too.
            session = f"mempalace:{self.value('session_id') or PurePosixPath(source or self.id).stem}"
        project = str(PurePosixPath(source).parent) if source and self._speaker[0] == "file" else None
        line = line if isinstance(line, int) else None
        return Origin(self.time, f"mempalace:{self.id}", session, None, project, source, line)

    @cached_property
    def _speaker(self) -> tuple[Role, Kind]:
        if self.value("ingest_mode") in ("convos", "sweep"):
            # An exchange mixes both speakers, and the assistant's words must not pass for the user's.
            return "user" if self.value("role") == "user" else "assistant", Kind.MESSAGE
        if self.value("added_by").endswith("-capture"):
            return "tool", Kind.OUTPUT
        if self.value("source_file") and self.metadata.keys() & _MARKS_OF_FILES:
            return "file", Kind.FILE
        return "note", Kind.NOTE


def closets(db: sqlite3.Connection) -> int:
    segment = dict(db.execute(_SEGMENTS).fetchall()).get("mempalace_closets")
    return int(db.execute("SELECT count(*) FROM embeddings WHERE segment_id = ?", (segment,)).fetchone()[0])


def every(db: sqlite3.Connection, collection: str) -> Iterator[Drawer]:
    """Yield the drawers in the order of filing. A text that was stored in chunks comes whole."""
    if (segment := dict(db.execute(_SEGMENTS).fetchall()).get(collection)) is None:
        raise StillroomError(f"the palace has no collection {collection!r}")
    last = 0
    while page := db.execute(_PAGE, (segment, last)).fetchall():
        last = page[-1]["id"]
        particulars = {number: {"created_at": f"{created_at}Z"} for number, _, created_at in page}
        values = db.execute(_VALUES, (json.dumps(list(particulars)),))
        values.row_factory = None
        for number, key, value in values:
            particulars[number][key] = value
        for number, name, _ in page:
            metadata = particulars[number]
            parent = metadata.get("parent_drawer_id") or metadata.get("parent_entry_id")
            if not (parent and _CHUNK.search(name)):
                yield Drawer(name, str(metadata.pop(_TEXT, None) or ""), metadata)
                continue
            whole = _CHUNK.sub("", name)
            wanted = {"segment": segment, "whole": whole}
            if db.execute(f"SELECT min(embedding_id) {_CHUNKS}", wanted).fetchone()[0] == name:
                texts = [text or "" for (text,) in db.execute(_CHUNK_TEXTS, wanted)]
                yield Drawer(whole, "".join(texts), metadata)


def our_wing(db: sqlite3.Connection, theirs: str, source_file: str = "") -> str:
    """MemPalace may know `my-shop` as both `my_shop` and `wing_my_shop`. All of them are one project."""
    name = theirs.removeprefix(WING_PREFIX) or wings.GENERAL
    if ours := wings.spelled(db, name):
        return ours
    # The folder's own spelling is the one that later sessions in the project will have.
    in_path = re.search(f"(?<=[/-]){wings.spellings(name)}(?=/)", source_file, re.IGNORECASE)
    return in_path[0] if in_path else name


def meant_wing(db: sqlite3.Connection, given: str) -> str:
    """Agents that learnt MemPalace ask for `wing_my_shop`. A wing that really has that name comes first."""
    if wings.spelled(db, given) == given:
        return given
    return wings.spelled(db, given.removeprefix(WING_PREFIX)) or given
