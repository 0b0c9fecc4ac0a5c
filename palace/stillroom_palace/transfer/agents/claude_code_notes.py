"""The notes that Claude Code keeps for itself: `~/.claude/projects/<project>/memory/*.md`.

They are filed as a project's files are: searchable, kept in step with the disk, and nobody's rules.
"""

import os
import time
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from stillroom_events.errors import StillroomError
from stillroom_palace.model.entries import Origin, Skip, digest, well_formed
from stillroom_palace.store import wings
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.store.filing import DUPLICATE, Filing
from stillroom_palace.transfer.files import selection, versions
from stillroom_palace.transfer.files.structure import Sizes, passages_of
from stillroom_palace.transfer.reading import jsonl, projects
from stillroom_palace.transfer.reading.base import UNCOUNTED, Item, RewrittenSource

_FOLDER, _ROOM = "memory", "agent-notes"


class ClaudeCodeNotes(RewrittenSource):
    name = "claude-code-memory"

    def recognises(self, path: Path) -> bool:
        folder = _folder_of(path)
        is_below_a_slug = folder.parent.name.startswith("-") and folder.parent.parent.name == "projects"
        return folder.name == _FOLDER and is_below_a_slug and folder.is_dir()

    def stamp(self, path: Path) -> str:
        # Always new: each note has a version of its own.
        return os.urandom(8).hex()

    def read(self, path: Path, cursor: Cursor) -> Generator[Item]:
        sizes = Sizes(self.settings.file_chunk_chars, self.settings.file_chunk_min_chars)
        found, unreadable = notes_in(path), []
        project = _project(_folder_of(path).parent) if found else ""
        for note in found:
            try:
                status = note.stat()
                if status.st_size > selection.LARGEST_BYTES:
                    yield Skip("too_large")
                    continue
                at = min(status.st_mtime, time.time())
                origin = Origin(at, None, project=project, source_file=well_formed(str(note)))
                yield _Note(origin, note.read_text("utf-8-sig", "replace"), sizes)
            except OSError as error:
                unreadable.append(f"{well_formed(note.name)} ({error.strerror})")
                yield Skip("unreadable")
        yield _Deletions(_folder_of(path))
        if unreadable:
            raise StillroomError(f"could not read {', '.join(unreadable)}")


def notes_in(path: Path) -> list[Path]:
    return sorted(filter(_is_note, path.rglob("*"))) if path.is_dir() else [path]


def _is_note(path: Path) -> bool:
    return path.suffix.lower() == ".md" and not path.is_dir()


def _folder_of(path: Path) -> Path:
    return path.parent if _is_note(path) else path


def _project(folder: Path) -> str:
    """The sessions beside the notes name it. If they and the project are gone, only the slug is left."""
    for transcript in sorted(folder.glob("*.jsonl")):
        with suppress(OSError):
            for row in jsonl.first_rows(transcript):
                cwd = Path(projects.recorded(row.get("cwd")) or "/")
                for above in map(str, (cwd, *cwd.parents)):
                    if projects.slug(above) == projects.slug(folder.name):
                        return above
    return projects.folder_with_slug(folder.name) or well_formed(f"/{folder.name.lstrip('-')}")


@dataclass(frozen=True)
class _Note:
    origin: Origin
    text: str
    sizes: Sizes

    def file(self, filing: Filing, wing_override: str | None) -> Skip | None:
        origin, version = self.origin, digest(self.text, self.sizes)
        if versions.is_current(filing.db, origin.source_file or "", version):
            return Skip(DUPLICATE)
        wing = wing_override or wings.assign(filing.db, origin.project or "", None)
        passages = passages_of(self.text, ".md", self.sizes)
        return versions.update(filing, origin, wing, _ROOM, passages, version)


@dataclass(frozen=True)
class _Deletions:
    folder: Path

    def file(self, filing: Filing, wing_override: str | None) -> Skip:
        present = {well_formed(str(note)) for note in notes_in(self.folder)}
        for path in set(versions.current_below(filing.db, self.folder)) - present:
            versions.withdraw(filing.db, path)
        return UNCOUNTED
