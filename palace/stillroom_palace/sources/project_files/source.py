"""Reading a project's folder, or one file of it. Each file is one record."""

import os
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from stillroom_events.errors import StillroomError
from stillroom_events.project import common_git_dir
from stillroom_palace import sources
from stillroom_palace.entries import Origin, Skip, digest, well_formed
from stillroom_palace.sources.base import UNCOUNTED, Cursor, Item, RewrittenSource, Source
from stillroom_palace.sources.project_files import selection, versions
from stillroom_palace.sources.project_files.structure import Sizes, passages_of
from stillroom_palace.store import wings
from stillroom_palace.store.filing import DUPLICATE, Filed, Filing

_AGENT_HOMES = frozenset(".claude .codex .gemini .cursor .amplifier".split())
_MOST_NAMED = 20


class ProjectFiles(RewrittenSource):
    name = "project-files"
    reads_folders = True

    def recognises(self, path: Path) -> bool:
        """Any folder could be a project, so for folders there is `is_project`."""
        return path.is_file() and path.suffix != ".jsonl" and _text_of(path) not in (_BINARY, _NOT_UTF8)

    def stamp(self, path: Path) -> str:
        # Always new: each file has a version of its own.
        return os.urandom(8).hex()

    def read(self, path: Path, cursor: Cursor) -> Generator[Item]:
        sizes = Sizes(self.settings.file_chunk_chars, self.settings.file_chunk_min_chars)
        others = [
            source for source in sources.available(self.settings)[0].values() if source.name != self.name
        ]
        root, unreadable = path if path.is_dir() else path.parent, []
        for file, reason in selection.walk(path, claimed_by(others)) if path == root else [(path, None)]:
            try:
                if isinstance(reason, OSError):
                    raise reason
                if reason is None:
                    cursor.offset += file.stat().st_size
                if reason := reason or selection.reason_by_name(file):
                    yield from [] if reason == selection.OTHER_FORMAT else [Skip(reason)]
                else:
                    yield _File.at(file, root, sizes)
            except OSError as error:
                unreadable.append(f"{well_formed(os.path.relpath(file, root))} ({error.strerror})")
                yield Skip("unreadable")
        if path == root:
            yield _Deletions(root)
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
    reason = selection.reason_by_text(path, text)
    return Skip(reason) if reason else text


@dataclass(frozen=True)
class _File:
    path: Path
    project: Path
    modified_at: float
    text: str | Skip
    sizes: Sizes

    @classmethod
    def at(cls, path: Path, root: Path, sizes: Sizes) -> "_File":
        project = root
        if common_git_dir(str(path.parent)):
            project = next(folder for folder in path.parents if (folder / ".git").exists())
        return cls(path, project, min(path.stat().st_mtime, time.time()), _text_of(path), sizes)

    @property
    def origin(self) -> Origin:
        """For exclusions and pauses. What counts for a pause is when the file is read."""
        return Origin(time.time(), None, project=str(self.path.parent))

    def file(self, filing: Filing, wing_override: str | None) -> Skip | None:
        path = well_formed(str(self.path))
        if isinstance(self.text, Skip):
            versions.withdraw(filing.db, path)
            return self.text
        if versions.is_current(filing.db, path, version := digest(self.text, self.sizes)):
            return Skip(DUPLICATE)
        wing = wing_override or wings.assign(filing.db, str(self.project))
        *folders, _ = self.path.relative_to(self.project).parts
        outcomes = versions.update(
            filing,
            Origin(self.modified_at, None, source_file=path),
            wing,
            folders[0] if folders else wings.GENERAL,
            passages_of(self.text, self.path.suffix, self.sizes),
            version,
        )
        return None if any(isinstance(outcome, Filed) for outcome in outcomes) else Skip(DUPLICATE)


@dataclass(frozen=True)
class _Deletions:
    folder: Path

    def file(self, filing: Filing, wing_override: str | None) -> Skip:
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
