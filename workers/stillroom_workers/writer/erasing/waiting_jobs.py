"""Clearing the queue of erased text: jobs in Redis, in the spool and among the dead letters."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from stillroom_events import quickjson
from stillroom_events.home import Home, write_atomically
from stillroom_events.masking import mask, mask_fields
from stillroom_events.settings import WorkerSettings
from stillroom_palace.erasure.order import Order
from stillroom_palace.model.entries import Content, Origin, storable
from stillroom_palace.store import tombstones, wings
from stillroom_palace.store.database import Database
from stillroom_palace.store.filing import slot_of
from stillroom_palace.store.queries import exposure
from stillroom_workers.intake.capturing import Capture, reported
from stillroom_workers.intake.parcels import Parcel, masked
from stillroom_workers.queueing import redis_files

_DRAFT_S = 5.0
_TELLING_CHARS = 40


def drop_unreadable(home: Home, database: Database, order: Order) -> None:
    """Delete damaged jobs that quote what is about to go. They cannot be edited, so this needs the text."""
    for path, _, message in _on_disk(home):
        if _text_job_in(message) is None and not _is_textless(message):
            text = message.decode(errors="replace")
            with database.reading() as db:
                openings = (each.strip()[:_TELLING_CHARS] for each in exposure.condemned_texts(db))
                quotes = any(_quotes(text, words) for words in openings if words)
            named = any(_quotes(text, words) for words in (order.pattern, order.session) if words)
            if quotes or named or order.finds(text) or (order.action == "redact" and mask(text) != text):
                path.unlink(missing_ok=True)
    for path in Path(home.spool).glob("*/.*.draft"):
        # Left by a writer that was killed. A younger one may be about to get its name.
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - _DRAFT_S:
                path.unlink()


def scrub(home: Home, database: Database, settings: WorkerSettings, order: Order) -> list[str]:
    """Take the erased text out of every capture and parcel that has yet to run, and return any warnings."""

    def cleaned(message: bytes) -> bytes | None:
        if (found := _text_job_in(message)) is None:
            return None
        envelope, job = found
        with database.writing() as db:
            if isinstance(job, Parcel):
                field, left = "records", _records_left(db, order, job)
            else:
                field, left = "happenings", _happenings_left(db, order, job)
        if left is None:
            return None
        envelope["args"][0][field] = left
        envelope.get("options", {}).pop("traceback", None)
        return quickjson.dumps(envelope)

    # Redis first: a job that fails there moves to the disk.
    warnings = redis_files.scrub(home, settings, cleaned)
    for path, letter, message in _on_disk(home):
        if content := cleaned(message):
            if letter:
                error = "its text was erased in part; it can be retried"
                content = json.dumps({**letter, "error": error, "message": content.decode()}).encode()
            write_atomically(str(path), content, durable=True)
    return warnings


def may_hold(home: Home, order: Order) -> bool:
    """Tell whether a job on the disk may hold something that the palace does not."""
    texts = (message.decode(errors="replace") for _, _, message in _on_disk(home))
    if order.pattern:
        return any(order.finds(text) for text in texts)
    return any(_quotes(text, order.session or order.wing or "") for text in texts)


def dead_readers(home: Home) -> int:
    """Count the dead letters whose text is in a file of the user's, where it cannot be erased."""
    return sum(_reads_files(message) for _, letter, message in _on_disk(home) if letter)


def _reads_files(message: bytes) -> bool:
    found = _text_job_in(message)
    is_capture_of_files = found and isinstance(found[1], Capture) and found[1].transcripts
    return bool(is_capture_of_files) or _object(message).get("actor_name") == "mine_file"


def _goes(db: sqlite3.Connection, order: Order, content: Content, origin: Origin, wing: str | None) -> bool:
    content = replace(content, text=storable(content.text))
    slot, at = slot_of(content, origin, content.text), origin.authored_at
    described = at <= order.given_at and order.covers(origin.session_id, wing, at)
    if described and (not order.pattern or order.finds(content.text)):
        tombstones.bury(db, slot, content, origin)
    return tombstones.bars(db, slot, content, origin)


def _records_left(db: sqlite3.Connection, order: Order, parcel: Parcel) -> list[dict[str, Any]] | None:
    """Return a parcel's records without what is forgotten, or None if they hold none of it."""
    before = parcel.model_dump(mode="json")["records"]
    for place, record in enumerate(parcel.records):
        origin = record.origin
        wing = (
            parcel.wing
            or origin.wing
            or (wings.find(db, origin.project) if origin.project else wings.GENERAL)
        )
        contents = (each for each in record.contents if isinstance(each, Content))
        left = [masked(each) for each in contents if not _goes(db, order, each, origin, wing)]
        parcel.records[place] = replace(record, contents=left)
    after: list[dict[str, Any]] = parcel.model_dump(mode="json")["records"]
    return None if after == before else after


def _happenings_left(db: sqlite3.Connection, order: Order, job: Capture) -> list[dict[str, Any]] | None:
    """Return a capture's happenings without what is forgotten, or None if they hold none of it."""
    wing = wings.find(db, job.project)
    before, after = [happening.model_dump() for happening in job.happenings], []
    for happening, record in zip(before, reported(job), strict=True):
        kept = {**happening, "text": mask(happening["text"]), "input": mask_fields(happening["input"])}
        for content in record.contents:
            if isinstance(content, Content) and _goes(db, order, content, record.origin, wing):
                is_call = happening["type"] == "tool" and not content.is_result
                kept.update({"input": None} if is_call else {"text": ""})
        # What would never be filed, such as a search of the palace, has no tombstone to be known by.
        if not any(isinstance(content, Content) for content in record.contents):
            kept.update(input=None, text="")
        if kept["text"] or kept["input"]:
            after.append(kept)
    return None if after == before else after


def _on_disk(home: Home) -> Iterator[tuple[Path, dict[str, Any] | None, bytes]]:
    """Yield each job's file, its dead letter if it is one, and its message."""
    for path in sorted(Path(home.spool).glob("*/*.json"), reverse=True):
        try:
            content = path.read_bytes()
        except FileNotFoundError:
            continue
        letter = _object(content) if path.parent.name == "dead" else {}
        if isinstance(letter.get("message"), str):
            yield path, letter, letter["message"].encode(errors="replace")
        else:
            yield path, None, content


def _object(content: bytes) -> dict[str, Any]:
    try:
        return dict(json.loads(content))
    except (ValueError, TypeError, RecursionError):
        return {}


def _text_job_in(message: bytes) -> tuple[dict[str, Any], Capture | Parcel] | None:
    envelope = _object(message)
    kind = Parcel if envelope.get("actor_name") == "file_parcel" else Capture
    try:
        return envelope, kind.model_validate(envelope["args"][0])
    except (ValueError, TypeError, LookupError):
        return None


def _is_textless(message: bytes) -> bool:
    return _object(message).get("actor_name") in ("mine_file", "hand_off", "store_vectors")


def _quotes(message: str, words: str) -> bool:
    spellings = (words, json.dumps(words)[1:-1], json.dumps(words, ensure_ascii=False)[1:-1])
    return any(spelling in message for spelling in spellings)
