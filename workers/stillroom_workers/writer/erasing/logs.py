"""Clearing the event log and the worker's output of erased text."""

import json
import os
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stillroom_events import log, quickjson
from stillroom_events.home import Home, sync_descriptor
from stillroom_events.masking import mask
from stillroom_palace.erasure.order import Order
from stillroom_palace.palace import Palace
from stillroom_palace.store.queries import exposure

Event = dict[str, Any]


def scrub(palace: Palace, home: Home, order: Order, pause: Callable[[], None]) -> None:
    concerned = {log.session_log(home, session) for session in (*order.sessions, order.session) if session}
    for path in Path(home.events).glob("*.jsonl"):
        try:
            with palace.database.reading() as db:
                _scrub_file(db, path, order, concerned=str(path) in concerned)
        except FileNotFoundError:
            continue  # It was pruned meanwhile.
        pause()
    # Any library may have printed anything there.
    for path in Path(home.path).glob("worker.log*"):
        os.truncate(path, 0)


def _scrub_file(db: sqlite3.Connection, path: Path, order: Order, *, concerned: bool) -> None:
    """Overwrite lines in place, at their own length: hooks may be appending, and readers keep offsets."""
    with path.open("r+b") as file:
        lines = file.readlines()
        events = [_parse(line) for line in lines]
        outdated = [event is not None and _is_outdated(db, event) for event in events]
        concerned, offset = concerned or any(outdated), 0
        for line, event, stale in zip(lines, events, outdated, strict=True):
            old = line.removesuffix(b"\n")
            new = b"" if event is None and line.endswith(b"\n") else None
            if event is not None:
                # Other previews are cut from text that is not quite a drawer's, so none of the session's stays.
                blank = stale or (concerned and event.get("event") != "drawer_filed")
                if (clean := _cleaned(event, order, blank=blank, stale=stale)) != event:
                    new = quickjson.dumps(clean)
            if new is not None:
                file.seek(offset)
                file.write((new if len(new) <= len(old) else b"").ljust(len(old)))
            offset += len(line)
        if file.tell() != offset or concerned:
            file.flush()
            sync_descriptor(file.fileno())


def _parse(line: bytes) -> Event | None:
    try:
        event = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return event if isinstance(event, dict) and isinstance(event.get("data"), dict) else None


def _is_outdated(db: sqlite3.Connection, event: Event) -> bool:
    """Tell whether the event quotes a drawer, and the palace no longer has those words."""
    if event["data"].get("injected"):
        return any(
            exposure.text_and_room(db, str(cited)) is None for cited in event["data"].get("memory_ids", [])
        )
    if event.get("event") != "drawer_filed" or not event.get("preview"):
        return False
    drawer = exposure.text_and_room(db, str(event["data"].get("drawer_id")))
    quoted = event["preview"], event["data"].get("room")
    return drawer is None or (log.preview(drawer["text"]), drawer["room"]) != quoted


def _cleaned(event: Event, order: Order, *, blank: bool, stale: bool) -> Event:
    def clean(value: Any) -> Any:
        if isinstance(value, list):
            return [clean(item) for item in value]
        secret = order.action == "redact" and isinstance(value, str) and mask(value) != value
        return "" if secret or (isinstance(value, str) and order.finds(value)) else value

    data = {key: "" if stale and key == "room" else clean(value) for key, value in event["data"].items()}
    # A reminder respaces and cuts what it quotes, so a pattern or a secret could hide in it.
    if data.get("injected") and (stale or order.pattern or order.replayed or order.action == "redact"):
        data["injected"] = ""
    preview = event.get("preview")
    if isinstance(preview, str) and (blank or clean(preview) != preview):
        # `null` would not fit in the place of a single letter.
        preview = None if len(preview) > 1 else ""
    return {**event, "preview": preview, "data": data}
