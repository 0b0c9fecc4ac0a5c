"""The folder of an export. It changes only files that differ, and only those that lose nothing by it.

Each file ends with a seal: a hash of its path, which shows that it is ours, and one of its content.
There is no list of files to fall out of step, so an export can be cut short at any point.
"""

import hashlib
import json
import os
import re
import shutil
import sqlite3
import tempfile
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from stillroom_events.errors import StillroomError
from stillroom_events.home import sync_descriptor
from stillroom_palace.model.entries import digest
from stillroom_palace.transfer.jsonl.saved import VERSION

MARKER = ".stillroom-export"
_PARTIAL = ".stillroom-partial"
_HARMLESS = {".git", ".gitignore", ".gitattributes", ".obsidian", ".DS_Store", _PARTIAL}
_SEALS = {".md": "<!-- stillroom:seal {} -->\n", ".jsonl": '{{"type":"end","seal":"{}"}}\n'}
_SEAL = re.compile(rb'(?:<!-- stillroom:seal |\{"type":"end","seal":")([0-9a-f]{8})-([0-9a-f]{16})')


@dataclass
class Changes:
    written: int = 0
    unchanged: int = 0
    removed: int = 0
    # Left as they are, because they hold something that the palace does not.
    kept: list[str] = field(default_factory=list)
    # Changed by hand, and replaced now that the palace has all their text.
    replaced: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Found:
    is_ours: bool
    # The hash in the seal, if the content still fits it.
    content: str | None


class Folder:
    def __init__(self, root: Path, is_all_known: Callable[[Path, bool], bool]) -> None:
        """`is_all_known` is given a file and whether it was edited, and says if the palace has all of it."""
        self.changes = Changes()
        self._root, self._is_all_known = root, is_all_known
        # A temporary database, because the paths of a large palace would fill memory.
        self._wanted = sqlite3.connect("")
        self._wanted.execute("CREATE TABLE paths (hash BLOB PRIMARY KEY) WITHOUT ROWID")

    def close(self) -> None:
        self._wanted.close()

    def claim(self, format: str, wing: str | None) -> None:
        """Take an empty folder, or one that holds an earlier export of the same kind."""
        root, wanted = self._root, {"format": format, "version": VERSION, "wing": wing}
        root.mkdir(0o700, parents=True, exist_ok=True)
        if (root / MARKER).exists():
            if marker_of(root) != wanted:
                raise StillroomError(
                    f"{root} holds an export of another format, wing or version; choose a new folder"
                )
        elif others := sorted(set(os.listdir(root)) - _HARMLESS):
            raise StillroomError(f"{root} holds something else ({others[0]!r}); choose an empty folder")
        else:
            with self._partial() as file:
                file.write(f"{json.dumps(wanted)}\n".encode())
            os.replace(root / _PARTIAL, root / MARKER)

    def path(self, name: str) -> Path:
        return self._root / name

    def write(self, name: str, lines: Iterable[str]) -> None:
        path, content = self._root / name, hashlib.blake2b(digest_size=8)
        self._wanted.execute("INSERT INTO paths VALUES (?)", (_key(name),))
        with tempfile.SpooledTemporaryFile(1 << 20, dir=str(self._root)) as draft:
            for line in lines:
                content.update(encoded := f"{line}\n".encode())
                draft.write(encoded)
            draft.write(_SEALS[path.suffix].format(f"{_key(name)[:4].hex()}-{content.hexdigest()}").encode())
            self._make_parents(name)
            if os.path.lexists(path):
                found = _inspect(path, name)
                if found.is_ours and found.content == content.hexdigest():
                    self.changes.unchanged += 1
                    return
                if not self._may_go(path, name, found):
                    return
            draft.seek(0)
            with self._partial() as file:
                shutil.copyfileobj(draft, file)
                if path.suffix == ".jsonl":
                    # This one file is the whole export, and is about to take the place of the last.
                    file.flush()
                    sync_descriptor(file.fileno())
        os.replace(self._root / _PARTIAL, path)
        self.changes.written += 1

    def prune(self, below: str, pulse: Callable[[], None]) -> None:
        """Remove our files that this export did not write, and the folders that this empties."""
        for parent, _, files in os.walk(self._root / below):
            for path in (Path(parent, file) for file in files if file.endswith(".md")):
                pulse()
                name = path.relative_to(self._root).as_posix()
                if self._wanted.execute("SELECT 1 FROM paths WHERE hash = ?", (_key(name),)).fetchone():
                    continue
                if (found := _inspect(path, name)).is_ours and self._may_go(path, name, found):
                    path.unlink()
                    self.changes.removed += 1
                    for folder in path.parents:
                        if folder == self._root / below or any(folder.iterdir()):
                            break
                        folder.rmdir()

    def _may_go(self, path: Path, name: str, found: _Found) -> bool:
        edited = found.content is None
        if path.is_symlink() or not path.is_file() or not self._is_all_known(path, edited):
            self.changes.kept.append(name)
            return False
        if edited:
            self.changes.replaced.append(name)
        return True

    def _make_parents(self, name: str) -> None:
        folder = self._root
        for part in name.split("/")[:-1]:
            folder /= part
            if folder.is_symlink():
                raise StillroomError(f"{folder} is a link, and an export never writes through one")
            if not folder.is_dir():
                folder.mkdir(0o700)

    def _partial(self) -> IO[bytes]:
        path = self._root / _PARTIAL
        path.unlink(missing_ok=True)
        return os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb")


def marker_of(root: Path) -> dict[str, object]:
    try:
        return dict(json.loads((root / MARKER).read_text("utf-8-sig")))
    except (FileNotFoundError, TypeError, ValueError):
        return {}


def _key(name: str) -> bytes:
    # Some disks hand back a name in another Unicode form.
    return digest(unicodedata.normalize("NFC", name))


def _inspect(path: Path, name: str) -> _Found:
    if path.is_symlink() or not path.is_file():
        return _Found(False, None)
    content, is_ours, intact = hashlib.blake2b(digest_size=8), False, None
    with path.open("rb") as file:
        for line in file:
            intact = None
            if (seal := _SEAL.match(line)) and seal[1].decode() == _key(name)[:4].hex():
                is_ours = True
                if seal[2].decode() == content.hexdigest() and len(line[seal.end() :].strip()) <= 3:
                    intact = content.hexdigest()
            # git may have changed the line ends.
            content.update(line.replace(b"\r\n", b"\n"))
    return _Found(is_ours, intact)
