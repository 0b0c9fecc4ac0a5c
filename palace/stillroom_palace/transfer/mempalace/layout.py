"""Where MemPalace keeps a palace's parts, and opening them without changing a byte."""

import json
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from operator import methodcaller
from pathlib import Path
from typing import Any

from stillroom_events.errors import StillroomError
from stillroom_palace.transfer.mempalace.scratch import private_folder

CHROMA, _OTHER_BACKEND, _GRAPH = "chroma.sqlite3", "sqlite_exact.sqlite3", "knowledge_graph.sqlite3"
_COLLECTION = "mempalace_drawers"
_COMPANIONS = ("-wal", "-journal")
# At this offset, an SQLite file says whether it uses a write-ahead log.
_WAL_BYTE, _WAL = 18, b"\x02"


@dataclass(frozen=True)
class Layout:
    palace: Path
    collection: str

    @classmethod
    def at(cls, folder: Path) -> "Layout | None":
        """Find the palace from its own folder, or from the configuration folder."""
        if _holds_drawers(folder):
            config = _config(folder.parent) if _palace_of(folder.parent) == folder else {}
            return cls(folder, str(config.get("collection_name", _COLLECTION)))
        if _holds_drawers(palace := _palace_of(folder)):
            return cls(palace, str(_config(folder).get("collection_name", _COLLECTION)))
        # A new installation keeps only its graph here.
        if folder == (Path.home() / ".mempalace").resolve():
            return next(
                (cls.at(config) for config in _config_folders() if _holds_drawers(_palace_of(config))), None
            )
        return None

    @classmethod
    def required_at(cls, folder: Path) -> "Layout":
        if (layout := cls.at(folder)) is None:
            raise StillroomError(
                "there is no MemPalace palace here; name its folder or its configuration folder"
            )
        if not layout.drawers.is_file():
            raise StillroomError("only a palace with MemPalace's Chroma backend can be imported")
        return layout

    @property
    def drawers(self) -> Path:
        return self.palace / CHROMA

    @property
    def tunnels(self) -> Path:
        return self.palace.parent / "tunnels.json"

    @property
    def graph(self) -> Path | None:
        """The graph in the user's home belongs to the user's own palace, and to no other."""
        legacy, own = Path.home() / ".mempalace", list(map(_palace_of, _config_folders()))
        if moved := os.environ.get("MEMPALACE_PALACE_PATH"):
            own.append(Path(moved).expanduser().resolve())
        folders = [self.palace, self.palace.parent, *([legacy] if self.palace in own else [])]
        return next((folder / _GRAPH for folder in folders if (folder / _GRAPH).is_file()), None)

    @property
    def files(self) -> list[Path]:
        databases = [self.drawers, *filter(None, [self.graph])]
        return [self.tunnels, *(Path(f"{path}{end}") for path in databases for end in ("", *_COMPANIONS))]

    def is_mempalace(self) -> bool:
        """Other programs use Chroma too."""
        if (self.palace / "mempalace_embedder.json").is_file():
            return True
        if not self.drawers.is_file():
            return False
        with reading(self.drawers) as db:
            query = "SELECT 1 FROM collections WHERE name = ?"
            return db.execute(query, (self.collection,)).fetchone() is not None


def _config_folders() -> list[Path]:
    named, shared = os.environ.get("MEMPALACE_CONFIG_DIR"), os.environ.get("XDG_CONFIG_HOME")
    usual = [Path.home() / ".mempalace", Path(shared or Path.home() / ".config", "mempalace")]
    return [Path(named).expanduser(), *usual] if named else usual


def _holds_drawers(folder: Path) -> bool:
    return os.path.isfile(folder / CHROMA) or os.path.isfile(folder / _OTHER_BACKEND)


def _config(folder: Path) -> dict[str, Any]:
    # Like MemPalace, which falls back on its defaults. Most files of this name are some other program's.
    file = folder / "config.json"
    try:
        config = json.loads(file.read_bytes()) if file.is_file() else {}
    except (OSError, ValueError):
        return {}
    return config if isinstance(config, dict) else {}


def _palace_of(config: Path) -> Path:
    moved = config / os.path.expanduser(str(_config(config).get("palace_path", "palace")))
    # A folder that was copied from another machine still names the path there.
    return (moved if _holds_drawers(moved) else config / "palace").resolve()


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """Even to read, SQLite writes beside a file that has a log. Such a file is read from a private copy."""
    try:
        with ExitStack() as stack:
            with path.open("rb") as file:
                uses_wal = file.read(_WAL_BYTE + 1)[_WAL_BYTE:] == _WAL
            address = f"{path.as_uri()}?{'immutable=1' if uses_wal else 'mode=ro'}"
            if logs := [log for end in _COMPANIONS if (log := Path(f"{path}{end}")).is_file()]:
                folder = stack.enter_context(private_folder())
                for part in (path, *logs):
                    shutil.copyfile(part, folder / part.name)
                address = (folder / path.name).as_uri()
            db = stack.enter_context(closing(sqlite3.connect(address, uri=True, timeout=30)))
            db.row_factory = sqlite3.Row
            db.text_factory = methodcaller("decode", "utf-8", "replace")
            yield db
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_FULL:
            raise
        raise StillroomError(f"cannot read {path.name}: {error}") from None
