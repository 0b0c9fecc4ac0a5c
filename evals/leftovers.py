"""Looking for forgotten text in a home's files."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path


def in_files(home: Path, texts: Collection[str]) -> Iterator[tuple[str, Path]]:
    for path in filter(Path.is_file, home.rglob("*")):
        # A running worker's files come and go.
        with suppress(FileNotFoundError):
            held = path.read_bytes()
            yield from ((text, path) for text in texts if text.encode() in held)
