"""The halls and drawer files of the Markdown tree, where each entry's text stands exactly once."""

import re
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from typing import Any

from stillroom_palace.store.drawers import iso
from stillroom_palace.transfer.jsonl.folder import Folder
from stillroom_palace.transfer.jsonl.saved import SavedEntry
from stillroom_palace.transfer.markdown import names, places, validity
from stillroom_palace.transfer.markdown.notation import data, fenced, front_matter, inline, link, stamped
from stillroom_palace.transfer.markdown.places import Place

_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?")


class Halls:
    """Writes a wing's entries in one pass over them."""

    def __init__(
        self, db: sqlite3.Connection, folder: Folder, wing: str, on_entry: Callable[[SavedEntry], None]
    ) -> None:
        self._db, self._folder, self._wing, self._on_entry = db, folder, wing, on_entry
        self._rows = db.execute(places.IN_ORDER, (wing,))
        self._next = self._rows.fetchone()
        self._used: list[str] = []

    def write(self) -> Iterator[tuple[str, list[str]]]:
        """Yield each room when its halls are written, with those that hold something."""
        while self._next:
            room, self._used = self._next["room"], []
            for hall in sorted(names.HALLS):
                here = f"{names.room_path(self._wing, room)}/{hall}.md"
                self._folder.write(here, self._hall(room, hall, here))
            yield room, self._used

    def _hall(self, room: str, hall: str, here: str) -> Iterator[str]:
        yield front_matter({"wing": self._wing, "room": room, "hall": hall})
        closet = link(inline(room), f"{names.room_path(self._wing, room)}/{names.CLOSET}", here)
        yield from ("", stamped(f"# {hall.capitalize()} of {closet}"), "")
        while self._next and (self._next["room"], self._next["hall"]) == (room, hall):
            if hall not in self._used:
                self._used.append(hall)
            yield from self._entry(self._next["id"], here)
            self._next = self._rows.fetchone()

    def _entry(self, number: int, here: str) -> Iterator[str]:
        entry = SavedEntry.load(self._db, number)
        place, later = places.of_entry(self._db, number), places.successor(self._db, number)
        self._on_entry(entry)
        yield from (f"## {place.heading}", "", stamped(_caption(entry, place, later, here)), "")
        judged = [data(dict(row)) for row in self._db.execute(places.JUDGED, (number,))]
        if place.has_own_file:
            edits = validity.edits_in(self._folder.path(place.address))
            self._folder.write(place.address, chain(_drawer(entry, place, later, edits), judged))
            whole = place.link(here, f"all {len(entry.text):,} characters")
            yield from (stamped(f"> “{inline(place.text)}” ({whole})"), "")
        else:
            yield from chain(_verbatim(entry), judged)


def _drawer(entry: SavedEntry, place: Place, later: Place | None, edits: Mapping[str, str]) -> Iterator[str]:
    fields = {name: getattr(place, name) for name in ("drawer_id", "wing", "room", "hall", "role", "kind")}
    ours = {"superseded_by": later.drawer_id, "valid_until": iso(later.authored_at)} if later else {}
    shown = {**ours, **edits}
    fields |= {"session_id": entry.session_id, "superseded_by": shown.get("superseded_by")}
    times: dict[str, str | None] = {"valid_from": iso(place.authored_at)}
    until = shown.get("valid_until")
    (times if not until or _ISO_TIME.fullmatch(until) else fields)["valid_until"] = until
    yield front_matter(fields, times)
    here = place.address
    hall = link(f"{place.hall} of {inline(place.room)}", f"{place.hall_path}#{place.heading}", here)
    yield from ("", stamped(f"# {inline(place.text, 70)}"), "")
    yield from (stamped(f"{place.day} {_caption(entry, place, later, here)} · in {hall}"), "")
    yield from _verbatim(entry, {validity.AS_EXPORTED: ours} if ours else {})


def _caption(entry: SavedEntry, place: Place, later: Place | None, here: str) -> str:
    parts = [
        f"{iso(place.authored_at)[11:16]} UTC",
        place.kind if place.kind == place.role else f"{inline(place.tool or place.role)} {place.kind}",
        f"{inline(entry.source_file or '')}:{entry.source_line}" if place.role == "file" else None,
        entry.author and f"colleague {inline(entry.author)}",
        "**rewound**" if entry.rewound else None,
        "headless run" if entry.headless else None,
        "**outdated**" if entry.outdated and not later else None,
        place.category and place.category.replace("_", " "),
        f"**superseded** on {later.link(here)}" if later else None,
    ]
    return " · ".join(filter(None, parts))


def _verbatim(entry: SavedEntry, more: Mapping[str, object] = {}) -> Iterator[str]:
    particulars: dict[str, Any] = {"type": "entry", **entry.particulars(), **more}
    if list(entry.drawers) != [0]:
        particulars["parts"] = {part: len(text) for part, text in entry.drawers.items()}
    yield from (fenced(entry.text), data(particulars), "")
