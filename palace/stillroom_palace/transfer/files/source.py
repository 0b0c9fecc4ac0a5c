"""Reading a project's folder, or one file of it. Each file is one record."""

import os
import time
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from stillroom_events.coordination import sections
from stillroom_events.coordination.folder import HANDOFF, PROVENANCE
from stillroom_events.errors import StillroomError
from stillroom_events.home.project import common_git_dir
from stillroom_palace.model.entries import Origin, Skip, digest, well_formed
from stillroom_palace.store import wings
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.store.filing import DUPLICATE, Filing
from stillroom_palace.transfer.files import selection, versions
from stillroom_palace.transfer.files.checkouts import Checkout
from stillroom_palace.transfer.files.structure import Sizes, passages_of
from stillroom_palace.transfer.reading.base import UNCOUNTED, Item, RewrittenSource, Source, read_ahead

_AGENT_HOMES = frozenset(".claude .codex .gemini .cursor .amplifier".split())
_MOST_NAMED = 20
_MOST_FOLDERS = 32


class ProjectFiles(RewrittenSource):
    name = "project-files"
    reads_folders = True
    # What these recognise in a folder is theirs to read.
    others: Sequence[Source] = ()

    def recognises(self, path: Path) -> bool:
        """Any folder could be a project, so for folders there is `is_project`."""
        return path.is_file() and path.suffix != ".jsonl" and _text_of(path) not in (_BINARY, _NOT_UTF8)

    def stamp(self, path: Path) -> str:
        # Always new: each file has a version of its own.
        return os.urandom(8).hex()

    def read(self, path: Path, cursor: Cursor) -> Generator[Item]:
        return read_ahead(self._items(path, cursor))

    def _items(self, path: Path, cursor: Cursor) -> Generator[Item]:
        sizes = Sizes(self.settings.file_chunk_chars, self.settings.file_chunk_min_chars)
        root, unreadable = path if path.is_dir() else path.parent, []
        projects = _Projects(root)
        for file, reason in selection.walk(path, claimed_by(self.others)) if path == root else [(path, None)]:
            try:
                if isinstance(reason, OSError):
                    raise reason
                if reason is None:
                    cursor.offset += file.stat().st_size
                if reason := reason or selection.reason_by_name(file):
                    yield from [] if reason == selection.OTHER_FORMAT else [Skip(reason)]
                else:
                    yield _File.at(file, projects, sizes)
            except OSError as error:
                unreadable.append(f"{well_formed(os.path.relpath(file, root))} ({error.strerror})")
                yield Skip("unreadable")
        if path == root:
            yield _Deletions(root, projects)
        if unreadable:
            raise StillroomError(f"could not read {', '.join(unreadable[:_MOST_NAMED])}")


def claimed_by(others: Iterable[Source]) -> Callable[[Path], bool]:
    def is_claimed(path: Path) -> bool:
        for source in others:
            # Whatever goes wrong here is reported when that source is asked in earnest.
            with suppress(Exception):
                if source.recognises(path):
                    return True
        return False

    return is_claimed


def is_project(folder: Path, others: Iterable[Source], *, named: bool) -> bool:
    """Tell a project from an agent's history folder, whose other files only serve its transcripts."""
    if folder.name in _AGENT_HOMES or any(folder.is_relative_to(Path.home() / name) for name in _AGENT_HOMES):
        return False
    if not named:
        return (folder / ".git").exists()
    if common_git_dir(str(folder)):
        return True
    found = selection.walk(folder, claimed_by([source for source in others if source.is_history]))
    # A hidden history is one that an agent keeps in the project.
    return not any(
        reason == selection.OTHER_FORMAT and not path.name.startswith(".") for path, reason in found
    )


_BINARY, _NOT_UTF8 = Skip("binary"), Skip("not_utf8")


def _text_of(path: Path) -> str | Skip:
    with path.open("rb") as file:
        if b"\0" in file.read(8192):
            return _BINARY
    if path.stat().st_size > selection.LARGEST_BYTES:
        return Skip("too_large")
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        return _NOT_UTF8
    if path.name in (HANDOFF, PROVENANCE):
        try:
            text = _without_our_section(text)
        except StillroomError:
            return Skip("damaged_markers")
    reason = selection.reason_by_text(path, text)
    return Skip(reason) if reason else text


def _without_our_section(text: str) -> str:
    """It quotes the palace, so it would double what is there and bring back what was forgotten."""
    if (parts := sections.split(text)) is None:
        return text
    before, ours, after = parts
    return before + "\n" * ours.count("\n") + after


class _Projects:
    """Asking git's files about each of a folder's files would cost a tenth of the import."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.holding = lru_cache(maxsize=_MOST_FOLDERS)(self._holding)
        # By transaction, since a wing may be renamed between two.
        self.checkout = lru_cache(maxsize=1)(self._checkout)

    def _holding(self, folder: Path) -> Path:
        if not common_git_dir(str(folder)):
            return self._root
        return next(above for above in (folder, *folder.parents) if (above / ".git").exists())

    @staticmethod
    def _checkout(filing: Filing, project: Path, wing_override: str | None) -> Checkout:
        return Checkout.at(filing.db, project, wing_override)


@dataclass(frozen=True)
class _File:
    path: Path
    project: Path
    projects: _Projects
    modified_at: float
    text: str | Skip
    sizes: Sizes

    @classmethod
    def at(cls, path: Path, projects: _Projects, sizes: Sizes) -> "_File":
        modified_at = min(path.stat().st_mtime, time.time())
        return cls(path, projects.holding(path.parent), projects, modified_at, _text_of(path), sizes)

    @property
    def origin(self) -> Origin:
        """For exclusions and pauses. What counts for a pause is when the file is read."""
        return Origin(time.time(), None, project=str(self.path))

    def file(self, filing: Filing, wing_override: str | None) -> Skip | None:
        path = well_formed(str(self.path))
        checkout = self.projects.checkout(filing, self.project, wing_override)
        checkout.take_over(filing.db, Path(path))
        if isinstance(self.text, Skip):
            versions.withdraw(filing.db, path)
            return self.text
        if versions.is_current(filing.db, path, version := digest(self.text, self.sizes)):
            return Skip(DUPLICATE)
        *folders, _ = self.path.parts[len(self.project.parts) :]
        room = folders[0] if folders else wings.GENERAL
        origin = Origin(self.modified_at, None, source_file=path)
        passages = passages_of(self.text, self.path.suffix, self.sizes)
        return versions.update(filing, origin, checkout.wing, room, passages, version)


@dataclass(frozen=True)
class _Deletions:
    folder: Path
    projects: _Projects

    def file(self, filing: Filing, wing_override: str | None) -> Skip:
        project = self.projects.holding(self.folder)
        # Asking after a wing claims none, so a folder that gave no file leaves no trace.
        if wing := wings.find(filing.db, str(project)):
            checkout = Checkout.at(filing.db, project, wing_override or wing)
            for file in checkout.current_elsewhere(filing.db, Path(well_formed(str(self.folder)))):
                checkout.take_over(filing.db, file)
        for path in versions.current_below(filing.db, self.folder):
            # A name that is not UTF-8 was altered to be stored, and cannot be looked for.
            if "\ufffd" not in path and _is_gone(path):
                versions.withdraw(filing.db, path)
        return UNCOUNTED


def _is_gone(path: str) -> bool:
    try:
        return not Path(path).is_file()
    except PermissionError:
        return False
