"""Giving vectors to the drawers that wait for one."""

import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from stillroom_palace.index.embedding import Embedder, Packed
from stillroom_palace.model.entries import digest
from stillroom_palace.model.terms import ANSI
from stillroom_palace.palace import Palace
from stillroom_palace.store import backlog
from stillroom_palace.store.filing import Filing
from stillroom_palace.store.queries import record

BATCH = 16


@dataclass(frozen=True)
class Batch:
    """Some waiting drawers, each with the digest of its text. A text that already has a vector shares it."""

    drawers: dict[int, bytes]
    to_embed: dict[bytes, str]

    @classmethod
    def of(cls, db: sqlite3.Connection, rows: Iterable[sqlite3.Row]) -> "Batch":
        texts = {row["id"]: _without_colours(row["text"]) for row in rows}
        drawers = {drawer: digest(text) for drawer, text in texts.items()}
        known = "SELECT 1 FROM vectors WHERE digest = ?"
        new = {
            key: texts[drawer] for drawer, key in drawers.items() if not db.execute(known, (key,)).fetchone()
        }
        return cls(drawers, new)


def embed_next(palace: Palace, embedder: Embedder) -> int:
    """Embed the most urgent batch, and return its size."""
    with palace.database.reading() as db:
        batch = Batch.of(db, backlog.next_up(db, BATCH))
    embed(palace, batch, embedder)
    return len(batch.drawers)


def embed(palace: Palace, batch: Batch, embedder: Embedder) -> None:
    embeddings = embedder.embed(list(batch.to_embed.values())) if batch.to_embed else []
    if batch.drawers:
        store(palace, batch, [embedding.packed() for embedding in embeddings])


def store(palace: Palace, batch: Batch, embeddings: Sequence[Packed]) -> None:
    """Store an embedding for each of `to_embed`, in that order."""
    vectors = dict(zip(batch.to_embed, embeddings, strict=True))
    with palace.filing() as filing:
        # A drawer may have been replaced or forgotten while the model ran.
        for now in record.numbered(filing.db, batch.drawers):
            if key_of(now["text"]) == (key := batch.drawers[now["id"]]):
                give(filing, now["id"], key, vectors.pop(key, None))
        filing.touched.update(batch.drawers)


def key_of(text: str) -> bytes:
    return digest(_without_colours(text))


def give(filing: Filing, drawer: int, key: bytes, embedding: Packed | None) -> None:
    """Give a drawer the vector of its text, which is stored first unless it is there."""
    if embedding:
        filing.db.execute("INSERT OR IGNORE INTO vectors VALUES (NULL, ?, ?, ?, ?)", (key, *embedding))
    link = "UPDATE embeddings SET vector = (SELECT id FROM vectors WHERE digest = ?) WHERE drawer = ?"
    filing.db.execute(link, (key, drawer))
    filing.touched.add(drawer)


def _without_colours(text: str) -> str:
    # Blanked and not removed, so that positions in the text stay true.
    return ANSI.sub(lambda code: " " * len(code[0]), text)
