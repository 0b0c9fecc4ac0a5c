"""Backups: one zip file of the palace, its settings, its pauses and its waiting jobs."""

import json
import os
import re
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from stillroom.local.care import palace_file, queued
from stillroom_events import PALACE_FORMAT, __version__
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, palace_mark, sync
from stillroom_events.operations.care import BackedUp, Backup
from stillroom_events.wire import channel, jobs

PALACE, MANIFEST = "palace.sqlite3", "stillroom-backup.json"
# Nothing else is ever unpacked, so no member can land outside its folder.
_MEMBER = re.compile(
    rf"palace\.sqlite3|config\.toml|(pauses|spool/(dead|{'|'.join(jobs.QUEUES)}))/\w[\w.-]*\.json", re.ASCII
)
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, RuntimeError)


def back_up(home: Home, request: Backup) -> BackedUp:
    target = _target(request.path)
    if palace_file.is_absent(Path(home.palace)):
        _refuse_if_lost(home, None)
        raise StillroomError(f"there is no palace in {home.path} to back up")
    warnings: list[str] = []
    # Jobs before the palace: one that finishes in between is then in both, and never in neither.
    waiting = [*_in_redis(home, warnings), *queued.in_spool(home)]
    members = {f"spool/{queue}/{number:020d}.json": job for number, (queue, job) in enumerate(waiting)}
    members.update(_small_files(home))
    with tempfile.TemporaryDirectory(prefix=".stillroom-backup-", dir=target.parent) as scratch:
        copy, draft = Path(scratch, PALACE), Path(scratch, "draft")
        try:
            palace_file.copy(Path(home.palace), copy)
        except sqlite3.DatabaseError as error:
            raise StillroomError(f"cannot copy {home.palace}: {error}") from None
        palace_id, is_empty = palace_file.identity(copy), palace_file.is_empty(copy)
        _refuse_if_lost(home, palace_id)
        if (
            target.exists()
            and not request.overwrite
            and (worth := _worth_keeping(target, palace_id, is_empty))
        ):
            raise StillroomError(f"{target} {worth}, so it was left untouched; `--overwrite` replaces it")
        _write(draft, copy, members)
        copy.unlink()
        drawers = unpack(draft, Path(scratch), title="the copy of the palace")
        os.replace(draft, target)
    sync(target.parent)
    return BackedUp(
        path=str(target), bytes=target.stat().st_size, drawers=drawers, jobs=len(waiting), warnings=warnings
    )


def unpack(archive: Path, folder: Path, *, title: str) -> int:
    """Unpack a backup, verify all of it, and return how many drawers it holds."""
    try:
        with zipfile.ZipFile(archive) as zipped:
            manifest = json.loads(zipped.read(MANIFEST))
            if manifest["format"] > PALACE_FORMAT:
                raise StillroomError(f"{title} has a newer format than this Stillroom's; upgrade Stillroom")
            for name in {PALACE, *manifest["files"]}:
                if not _MEMBER.fullmatch(name):
                    raise StillroomError(f"{title} holds {name!r}, which is no part of a backup")
                (folder / name).parent.mkdir(0o700, parents=True, exist_ok=True)
                (folder / name).touch(0o600)
                # Reading a member to its end checks its checksum.
                with zipped.open(name) as member, (folder / name).open("wb") as file:
                    shutil.copyfileobj(member, file)
    except _UNREADABLE:
        raise StillroomError(f"{title} is damaged, or is not a Stillroom backup") from None
    if newer := palace_file.too_new(folder / PALACE):
        raise StillroomError(f"{title}: {newer}; upgrade Stillroom")
    if fault := palace_file.damage(folder / PALACE):
        raise StillroomError(f"{title} is damaged: {fault}")
    return palace_file.drawers(folder / PALACE)


def _target(given: str) -> Path:
    target = Path(os.path.expanduser(given)).resolve()
    if target.is_dir() or given.endswith("/"):
        target /= f"stillroom-{datetime.now():%Y%m%d-%H%M%S}.zip"
    if target.exists() and not _is_backup(target):
        raise StillroomError(f"{target} exists and is not a backup; it was left untouched")
    target.parent.mkdir(0o700, parents=True, exist_ok=True)
    return target


def _is_backup(path: Path) -> bool:
    with suppress(zipfile.BadZipFile):
        if path.is_file():
            with zipfile.ZipFile(path) as zipped:
                return MANIFEST in zipped.namelist()
    return False


def _refuse_if_lost(home: Home, found_id: str | None) -> None:
    """Even under a new name, since whatever rotates backups would soon drop the good ones."""
    if palace_mark.is_lost(home, found_id):
        raise StillroomError(f"nothing was backed up, as {palace_mark.LOST}; {palace_mark.REMEDY}")


def _worth_keeping(earlier: Path, palace_id: str | None, is_empty: bool) -> str | None:
    """Say why a backup of this palace cannot stand in for an earlier one."""
    try:
        with zipfile.ZipFile(earlier) as zipped:
            manifest = json.loads(zipped.read(MANIFEST))
        if manifest["palace_id"] != palace_id:
            return "is a backup of another palace"
        return "is not empty while this palace is" if is_empty and not manifest["is_empty"] else None
    except _UNREADABLE:
        return "does not say which palace it holds"


def _in_redis(home: Home, warnings: list[str]) -> list[tuple[str, bytes]]:
    if (url := queued.redis_url(home)) is None:
        return []
    if (found := queued.in_redis(url)) is None:
        # The private Redis runs only with the worker, and its file may hold jobs.
        with suppress(StillroomError):
            channel.call(home, "status", {}, settings={}, start_s=30, silence_s=10)
        found = queued.in_redis(url)
    if found is None:
        warnings.append("Redis does not answer, so any jobs that wait in it are not in the backup")
    return found or []


def _small_files(home: Home) -> Iterator[tuple[str, bytes]]:
    for path in (Path(home.config), *Path(home.join("pauses")).glob("*.json"), *queued.dead(home)):
        with suppress(FileNotFoundError):
            yield path.relative_to(home.path).as_posix(), path.read_bytes()


def _write(draft: Path, palace: Path, members: dict[str, bytes]) -> None:
    manifest = {
        "format": PALACE_FORMAT,
        "version": __version__,
        "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "palace_id": palace_file.identity(palace),
        "is_empty": palace_file.is_empty(palace),
        "files": [PALACE, *members],
    }
    draft.touch(0o600)
    palace.chmod(0o600)
    # The lightest compression: vectors hardly shrink at any level.
    with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
        zipped.writestr(MANIFEST, json.dumps(manifest))
        zipped.write(palace, PALACE)
        for name, content in members.items():
            zipped.writestr(name, content)
    sync(draft)
