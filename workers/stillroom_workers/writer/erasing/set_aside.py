"""Erasing in the palaces that were set aside. They may be the only copy of the rest, so they are edited."""

import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, snapshots
from stillroom_palace.erasure import records, replay, selection, steps
from stillroom_palace.erasure.order import Order
from stillroom_palace.palace import Palace
from stillroom_palace.store.queries import exposure
from stillroom_palace.transfer.recovery.recover import recover

_BLOCK_BYTES = 1 << 22
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)


def survey(home: Home, order: Order) -> tuple[int, list[str]]:
    """Count the palaces that hold something of what goes, and warn of those that are damaged."""
    holding, warnings = 0, []
    for path in _files(home, order):
        if _is_sound(path):
            with closing(Palace(Home(path.parent))) as palace, palace.database.reading() as db:
                holding += bool(_select(db, order).entries or records.survey(db, order)[0])
        else:
            holding += _shows(path, order)
            warnings.append(f"{path} is damaged, so erasing keeps only what can still be read of it")
    return holding, warnings


def scrub(live: Palace, home: Home, order: Order, pause: Callable[[], None]) -> None:
    for path in _files(home, order):
        if not (_is_sound(path) or _mend(path)):
            if not order.pattern or _shows(path, order):
                for file in _with_log(path):
                    file.unlink()
            continue
        with closing(Palace(Home(path.parent))) as palace:
            if order.from_elsewhere:
                _follow(live, palace)
            else:
                _carry_out(live, palace, order, pause)
            steps.remove_vectors(palace, pause)
            steps.merge_keywords(palace, pause)
            steps.drop_order(palace)
            steps.rewrite_file(palace)


def _carry_out(live: Palace, palace: Palace, order: Order, pause: Callable[[], None]) -> None:
    if cut_off := steps.unfinished(palace)[1]:
        steps.remove_text(palace, cut_off, pause)
    with palace.database.reading() as db:
        chosen, earlier = _select(db, order), exposure.graves(db)
    steps.begin(palace, own := replace(order), chosen)
    steps.remove_text(palace, own, pause)
    # What only this one held must also stay out of the palace in use, and of what replaces it.
    with palace.database.reading() as db, live.database.writing() as into:
        exposure.add_graves(into, exposure.graves(db) - earlier)


def _follow(live: Palace, palace: Palace) -> None:
    """Another machine's order has no selectors, so go by the traces that it left, as a restored palace does."""
    with live.database.reading() as db, palace.database.writing() as into:
        exposure.add_graves(into, exposure.graves(db))
    replay.catch_up(palace)


def _mend(path: Path) -> bool:
    """Put its readable rows in its place, since a damaged file cannot be edited."""
    if path != Path(Home(path.parent).palace):
        return False
    try:
        report = recover(Home(path.parent))
    except (StillroomError, sqlite3.DatabaseError) as error:
        if isinstance(error, sqlite3.DatabaseError):
            _require_damage(path, error)
        return False
    if report.kept_aside:
        shutil.rmtree(report.kept_aside)
    return True


def _with_log(path: Path) -> list[Path]:
    return [file for suffix in ("-wal", "-shm", "") if (file := Path(f"{path}{suffix}")).exists()]


def _files(home: Home, order: Order) -> list[Path]:
    """Pruning hides nothing, and what is replayed after a restore has left these already."""
    if order.action == "prune" or (order.replayed and not order.from_elsewhere):
        return []
    return sorted(Path(home.join("replaced")).rglob("*.sqlite3"))


def _select(db: sqlite3.Connection, order: Order) -> selection.Selection:
    return selection.select(db, order, unknown_ids_pass=True)


def _is_sound(path: Path) -> bool:
    if path != Path(Home(path.parent).palace):
        return False
    try:
        with closing(sqlite3.connect(path)) as db:
            snapshots.verify(db)
    except sqlite3.DatabaseError as error:
        _require_damage(path, error)
        return False
    return True


def _require_damage(path: Path, error: sqlite3.DatabaseError) -> None:
    """A full disk or a lock says nothing against the file."""
    if error.sqlite_errorcode & 0xFF not in _DAMAGE:
        raise StillroomError(f"cannot read {path}: {error}") from None


def _shows(path: Path, order: Order) -> bool:
    for part in _with_log(path):
        with part.open("rb") as file:
            while block := file.read(_BLOCK_BYTES):
                if order.finds(block.decode(errors="replace")):
                    return True
    return False
