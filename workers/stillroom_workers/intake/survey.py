"""Deciding which source reads each path of a `mine`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

from stillroom_events.errors import NotFound, StillroomError
from stillroom_events.settings import Settings
from stillroom_palace.model.entries import Content, well_formed
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.transfer import sources
from stillroom_palace.transfer.agents.claude_code_notes import ClaudeCodeNotes, notes_in
from stillroom_palace.transfer.files import selection
from stillroom_palace.transfer.files.source import ProjectFiles, claimed_by, is_project
from stillroom_palace.transfer.markdown import tree
from stillroom_palace.transfer.markdown.source import MarkdownPalace
from stillroom_palace.transfer.places import Place
from stillroom_palace.transfer.reading import jsonl, turns
from stillroom_palace.transfer.reading.base import LARGEST_FILE, Record, Source
from stillroom_workers.events import describe
from stillroom_workers.runtime.imports import Import

_OPENING_ITEMS = 200
_NOT_WALKED = {".git", "node_modules"}

Found = tuple[Path, Source]


class Survey:
    """Every path that it meets is expected by the import, passed over with a reason, or failed."""

    def __init__(
        self,
        running: Import,
        settings: Settings,
        *,
        format: str | None = None,
        mode: str | None = None,
        on_step: Callable[[], None] = lambda: None,
    ) -> None:
        self._running, self._mode, self._on_step = running, mode, on_step
        known, warnings = sources.available(settings)
        running.warnings += warnings
        if format and format not in known:
            raise StillroomError(f"bad argument `format`: give one of {', '.join(known)}")
        self._forced = known[format] if format else None
        self._sources = [known[format]] if format else list(known.values())
        if mode == "convos":
            self._sources = [source for source in self._sources if source.is_history]
        # Project files are asked apart from the rest, and only about projects and files that were named.
        self._files = next((source for source in self._sources if isinstance(source, ProjectFiles)), None)
        self._others = [source for source in known.values() if not isinstance(source, ProjectFiles)]
        self._seen: set[Path] = set()

    def below(self, roots: Sequence[Path]) -> Iterator[Found]:
        """Yield each readable path at or below the roots once, in a stable order."""
        if missing := [root for root in roots if not root.exists()]:
            raise NotFound(f"there is no file or folder {missing[0]}")
        return (found for root in roots for found in self._visit(root, named=True))

    def at(self, place: Place) -> Iterator[Found]:
        """Yield the histories in one of the usual places, and note what it holds."""
        if all(source.name != place.source for source in self._sources):
            return
        found: list[Found] = []
        # Such a folder has been reported by then.
        with suppress(PermissionError):
            for error in place.barred():
                self._running.fail(str(error.filename), error.strerror or "unreadable")
            for path in place.files():
                found += self._visit(
                    path, named=False, host=place.source if place.holds_history(path) else ""
                )
        self._running.note_place(place.source, str(place.folder), [str(path) for path, _ in found])
        yield from found

    def _visit(self, path: Path, *, named: bool, host: str = "") -> Iterator[Found]:
        """`host` is the agent whose history this is, by its place."""
        if path in self._seen:
            return
        self._seen.add(path)
        self._on_step()
        try:
            yield from self._folder(path, named) if path.is_dir() else self._file(path, named, host)
        except OSError as error:
            self._running.fail(str(path), error.strerror or "unreadable")
        except StillroomError as error:
            self._running.fail(str(path), str(error))

    def _folder(self, path: Path, named: bool) -> Iterator[Found]:
        whole = named and self._forced and self._forced.reads_folders
        source = self._forced if whole else self._detect(path)
        if isinstance(source, ClaudeCodeNotes):
            notes = notes_in(path)
            yield from self._take(path, source, sum(note.lstat().st_size for note in notes), len(notes))
            return
        if source and source is not self._files:
            yield from self._take(path, source, 0)
            if isinstance(source, MarkdownPalace) and self._mode != "convos":
                yield from self._beside_pages(path)
            return
        if self._files and (source or is_project(path, self._others, named=named)):
            if not self._forced and tree.has_layout(path):
                self._running.warnings.append(
                    f"{well_formed(str(path))} has a `wings` folder but also code, so it was read as a project;"
                    f" if it is a palace, give `--format {MarkdownPalace.name}`"
                )
            yield from self._project(path, self._files)
            return
        for child in sorted(path.iterdir(), key=lambda child: (child.is_dir(), child.name)):
            if not (child.is_dir() and (child.is_symlink() or child.name in _NOT_WALKED)):
                yield from self._visit(child, named=False)

    def _beside_pages(self, root: Path) -> Iterator[Found]:
        """A Markdown palace's other files are read in their own formats, or counted."""
        for path, reason in tree.walk(root):
            self._on_step()
            if reason == tree.NOT_A_PAGE:
                yield from self._visit(path, named=False)
            elif reason:
                self._running.skipped_files[reason] += 1

    def _project(self, root: Path, source: Source) -> Iterator[Found]:
        """A project is one job. What lies in it in another format is a job of its own."""
        size = files = 0
        for path, reason in selection.walk(root, claimed_by(self._others)):
            self._on_step()
            if reason == selection.OTHER_FORMAT:
                yield from self._visit(path, named=False)
            else:
                files += 1
                with suppress(OSError):
                    size += 0 if reason else path.stat().st_size
        self._running.expect(str(root), size, files)
        yield root, source

    def _file(self, path: Path, named: bool, host: str) -> Iterator[Found]:
        size = path.stat().st_size
        if not size or not path.is_file():
            self._running.skipped_files["empty"] += 1
        elif size > LARGEST_FILE:
            self._running.fail(str(path), f"larger than the limit of {LARGEST_FILE // 10**9} GB")
        elif source := self._forced if named and self._forced else self._detect(path):
            if host and _is_of_unknown_version(path, source):
                raise _unreadable(host)
            yield from self._take(path, source, size)
        elif host:
            raise _unreadable(host)
        elif named and self._files and self._files.recognises(path):
            yield from self._take(path, self._files, size)
        elif named:
            names = ", ".join(source.name for source in self._sources)
            self._running.fail(str(path), f"not in a known format ({names}; UTF-8)")
        else:
            self._running.skipped_files["unknown_format"] += 1
            if path.suffix.lower() == ".jsonl" and next(jsonl.first_rows(path), None) is None:
                self._running.warnings.append(
                    f"{well_formed(str(path))} was passed over: it does not open with JSON objects in UTF-8"
                )

    def _take(self, path: Path, source: Source, size: int, files: int = 1) -> Iterator[Found]:
        if self._mode and source.is_history != (self._mode == "convos"):
            self._running.skipped_files["other_mode"] += 1
        else:
            self._running.expect(str(path), size, files)
            yield path, source

    def _detect(self, path: Path) -> Source | None:
        for source in self._sources:
            try:
                if source is not self._files and source.recognises(path):
                    return source
            except Exception as error:
                if source.name in sources.SOURCES and isinstance(error, OSError | StillroomError):
                    raise
                opening = f"the source {source.name} failed"
                if not any(warning.startswith(opening) for warning in self._running.warnings):
                    self._running.warnings.append(f"{opening} on {path}: {describe(error)}")
        return None


def _is_of_unknown_version(path: Path, source: Source) -> bool:
    """Its opening gives no record, and is mostly not understood. One strange row is no sign of that."""
    strange = others = 0
    # A reader that fails does so again in its job, which names the cause.
    with suppress(Exception), closing(source.read(path, Cursor())) as items:
        for item in islice(items, _OPENING_ITEMS):
            parts = item.contents if isinstance(item, Record) else [item]
            if any(isinstance(part, Content) for part in parts):
                return False
            if turns.UNKNOWN_TYPE in parts or turns.MALFORMED in parts:
                strange += 1
            else:
                others += 1
    return strange > max(others, 1)


def _unreadable(host: str) -> StillroomError:
    return StillroomError(f"this {host} history is damaged, or of a version that is not known")
