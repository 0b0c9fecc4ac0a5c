"""Taking over MemPalace's vectors, which spares embedding its drawers again."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from stillroom_events.errors import StillroomError
from stillroom_palace.index.embedding import Embedder, Vectors, unit
from stillroom_palace.model.entries import digest
from stillroom_palace.palace import Palace
from stillroom_palace.store.queries import record
from stillroom_palace.transfer.mempalace import vector_dump
from stillroom_palace.transfer.mempalace.layout import CHROMA, Layout
from stillroom_palace.transfer.mempalace.scratch import private_folder

# Fewer are embedded in about the time that Chroma takes to start, and gain their word pieces.
FEWEST = 200
_SAMPLES, _SAME_MODEL = 12, 0.98
_DIGEST_BYTES = 16
_LONGEST_S = 1800
_WAITING = "SELECT drawer FROM embeddings WHERE vector IS NULL AND drawer > ? ORDER BY drawer LIMIT 500"
_LINK = "UPDATE embeddings SET vector = (SELECT id FROM vectors WHERE digest = ?) WHERE drawer = ?"


def reuse(palace: Palace, path: Path, embedder: Embedder) -> int:
    """Give waiting drawers the vectors that MemPalace has for the very same text. Return how many got one."""
    with private_folder() as folder:
        places, theirs = _read(Layout.required_at(path), folder)
        matches = [match[0] for page in _matches(palace, places) for match in page]
        wanted = set(matches[:: len(matches) // _SAMPLES + 1])
        sample = [text for page in _matches(palace, places) for drawer, _, text in page if drawer in wanted]
        # By their output and not by the model's name, which also catches an index that is out of step.
        for text, ours in zip(sample, embedder.embed(sample) if sample else [], strict=True):
            vector = unit(theirs[places[digest(text)]])
            if not (vector.shape == ours.vector.shape and vector @ ours.vector >= _SAME_MODEL):
                raise StillroomError("its vectors are not those of the embedding model in use")
        return sum(_adopt(palace, page, places, theirs) for page in _matches(palace, places)) if sample else 0


def _read(layout: Layout, folder: Path) -> tuple[dict[bytes, int], Vectors]:
    copy = folder / "palace"
    copy.mkdir()
    for part in (*layout.palace.glob(f"{CHROMA}*"), *layout.palace.glob("*-*-*-*-*/*")):
        if part.is_file():
            (target := copy / part.relative_to(layout.palace)).parent.mkdir(exist_ok=True)
            shutil.copyfile(part, target)
    command = [sys.executable, "-P", "-m", vector_dump.__name__, str(folder), layout.collection]
    try:
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_LONGEST_S, check=True)
        digests = (folder / "digests").read_bytes()
        starts = range(0, len(digests), _DIGEST_BYTES)
        vectors = np.memmap(folder / "vectors", np.float32, "r").reshape(len(starts), -1)
    except (subprocess.SubprocessError, ValueError):
        raise StillroomError("its vector index cannot be read") from None
    return {digests[start : start + _DIGEST_BYTES]: row for row, start in enumerate(starts)}, vectors


def _matches(palace: Palace, places: dict[bytes, int]) -> Iterator[list[tuple[int, bytes, str]]]:
    last = 0
    while True:
        with palace.database.reading() as db:
            page = record.numbered(db, [drawer for (drawer,) in db.execute(_WAITING, (last,))])
        if not page:
            return
        last = page[-1]["id"]
        yield [(row["id"], key, row["text"]) for row in page if (key := digest(row["text"])) in places]


def _adopt(
    palace: Palace, page: list[tuple[int, bytes, str]], places: dict[bytes, int], theirs: Vectors
) -> int:
    adopted = 0
    with palace.filing() as filing:
        for drawer, key, _ in page:
            vector = unit(theirs[places[key]])
            still_waits = "SELECT 1 FROM embeddings WHERE drawer = ? AND vector IS NULL"
            if vector @ vector > 0.5 and filing.db.execute(still_waits, (drawer,)).fetchone():
                filing.db.execute(
                    "INSERT OR IGNORE INTO vectors VALUES (NULL, ?, ?, x'', x'')", (key, vector.tobytes())
                )
                filing.db.execute(_LINK, (key, drawer))
                filing.touched.add(drawer)
                adopted += 1
    return adopted
