"""Running an export, from one snapshot of the palace."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from stillroom_events.errors import NotFound, StillroomError
from stillroom_events.operations.export import Exported
from stillroom_palace.palace import Palace
from stillroom_palace.store import entries, wings
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.store.drawers import iso
from stillroom_palace.store.tables import uses as tables
from stillroom_palace.transfer.jsonl import rows
from stillroom_palace.transfer.jsonl import source as jsonl
from stillroom_palace.transfer.jsonl.folder import MARKER, Changes, Folder
from stillroom_palace.transfer.jsonl.saved import VERSION, Note, SavedEntry, compact
from stillroom_palace.transfer.markdown import names, sessions
from stillroom_palace.transfer.markdown import source as markdown
from stillroom_palace.transfer.markdown.halls import Halls
from stillroom_palace.transfer.markdown.views import Views

_REPORT_S, _NAMED = 0.1, 5
# A call may be sent again while the first is still writing to the same folder.
_ONE_AT_A_TIME = threading.Lock()


def export(
    palace: Palace,
    root: Path,
    format: str,
    wing: str | None = None,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> Exported:
    while not _ONE_AT_A_TIME.acquire(timeout=1):
        report(0, 0)
    try:
        with palace.database.reading() as db:
            return _Export(db, root, wing, report).run(format)
    except OSError as error:
        raise StillroomError(f"cannot write {error.filename or root}: {error.strerror}") from None
    finally:
        _ONE_AT_A_TIME.release()


class _Export:
    def __init__(
        self, db: sqlite3.Connection, root: Path, wing: str | None, report: Callable[[int, int], None]
    ) -> None:
        self._db, self._root, self._wing, self._report = db, root, wing, report
        self._sizes = entries.count_by_wing(db, wing)
        self._entries = self._drawers = 0
        self._reported = 0.0

    def run(self, format: str) -> Exported:
        # A wing that was forgotten since its last export is no mistake: its files must go.
        if self._wing and not self._sizes and not (self._root / MARKER).exists():
            raise NotFound(wings.unknown(self._wing))
        with closing(Folder(self._root, self._is_all_known)) as folder:
            folder.claim(format, self._wing)
            if format == "jsonl":
                folder.write(jsonl.FILE, map(compact, self._rows()))
            else:
                self._tree(folder)
        changes = folder.changes
        return Exported(
            directory=str(self._root),
            entries=self._entries,
            drawers=self._drawers,
            files_written=changes.written,
            files_unchanged=changes.unchanged,
            files_removed=changes.removed,
            files_kept=changes.kept,
            warnings=list(_warnings(changes)),
        )

    def _rows(self) -> Iterator[dict[str, object]]:
        yield {"type": jsonl.HEADER, "version": VERSION}
        yield from tables.exported(self._db, "project", self._wing)
        for (number,) in entries.numbers(self._db, self._wing):
            self._count(entry := SavedEntry.load(self._db, number))
            drawers = [
                {"drawer_id": drawer_id, "part": part, "text": text}
                for drawer_id, (part, text) in zip(entry.drawer_ids, entry.drawers.items(), strict=True)
            ]
            yield {"type": "entry", "time": iso(entry.authored_at), **entry.particulars(), "drawers": drawers}
        for type in tables.exports():
            if type != "project":
                yield from tables.exported(self._db, type, self._wing)

    def _tree(self, folder: Folder) -> None:
        views = Views(self._db, list(self._sizes), self._wing)
        for wing in self._sizes:
            rooms = []
            for room, halls in Halls(self._db, folder, wing, self._count).write():
                rooms.append(room)
                closet = f"{names.room_path(wing, room)}/{names.CLOSET}"
                folder.write(closet, views.room_closet(wing, room, halls))
            folder.write(f"{names.wing_path(wing)}/{names.CLOSET}", views.wing_closet(wing, rooms))
            for name, lines in sessions.pages(self._db, wing):
                self._pulse()
                folder.write(name, lines)
        for name, lines in views.root_files():
            self._pulse()
            folder.write(name, lines)
        folder.prune("wings", self._pulse)
        folder.prune(sessions.FOLDER, self._pulse)

    def _is_all_known(self, path: Path, edited: bool) -> bool:
        """Even an untouched file may be the last copy of another palace's entries."""
        is_tree = path.suffix == ".md"
        if edited and (not is_tree or sessions.is_page(self._root, path)):
            return False
        items = markdown.items(self._root, path) if is_tree else jsonl.items(path, Cursor())
        try:
            for item in items:
                self._pulse()
                if item is markdown.PRIVATE or (isinstance(item, Note) and item.is_partly_private):
                    return False
                if isinstance(item, SavedEntry | Note | rows.SavedRow) and not item.is_known(self._db):
                    return False
        except StillroomError:
            return False
        return True

    def _count(self, entry: SavedEntry) -> None:
        self._entries += 1
        self._drawers += len(entry.drawers)
        self._pulse()

    def _pulse(self) -> None:
        if time.monotonic() - self._reported > _REPORT_S:
            self._reported = time.monotonic()
            self._report(self._entries, sum(self._sizes.values()))


def _warnings(changes: Changes) -> Iterator[str]:
    def listed(paths: list[str]) -> str:
        return ", ".join(paths[:_NAMED]) + (f" and {len(paths) - _NAMED:,} more" if paths[_NAMED:] else "")

    if changes.kept:
        yield (
            f"not updated, for holding edits or records that this palace lacks: {listed(changes.kept)}."
            " They may also hold forgotten text. `stillroom mine` the folder and export again; if they remain,"
            " move them away"
        )
    if changes.replaced:
        yield f"edited by hand, and replaced because the palace has all their text: {listed(changes.replaced)}"
