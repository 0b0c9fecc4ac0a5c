"""Giving vectors to the drawers that wait for one."""

from stillroom_palace.entries import digest
from stillroom_palace.palace import Palace
from stillroom_palace.terms import ANSI
from stillroom_palace.vectors import backlog
from stillroom_palace.vectors.embedding import Embedder

_BATCH = 16


def embed_next(palace: Palace, embedder: Embedder, *, singly: bool = False) -> int:
    """Embed one batch and return its size. A text that already has a vector shares it."""
    with palace.database.reading() as db:
        texts = {
            row["id"]: _without_colours(row["text"]) for row in backlog.next_up(db, 1 if singly else _BATCH)
        }
        digests = {drawer: digest(text) for drawer, text in texts.items()}
        new = {
            digests[drawer]: text
            for drawer, text in texts.items()
            if not db.execute("SELECT 1 FROM vectors WHERE digest = ?", (digests[drawer],)).fetchone()
        }
    if not texts:
        return 0
    vectors = dict(zip(new, embedder.embed(list(new.values())), strict=True)) if new else {}
    with palace.filing() as filing:
        for drawer, key in digests.items():
            # The drawer may have been replaced while the model ran.
            if (
                key in vectors
                and filing.db.execute("SELECT 1 FROM drawers WHERE id = ?", (drawer,)).fetchone()
            ):
                embedding = vectors.pop(key)
                row = (key, embedding.vector.tobytes(), *embedding.packed_pieces())
                filing.db.execute("INSERT OR IGNORE INTO vectors VALUES (NULL, ?, ?, ?, ?)", row)
            link = "UPDATE embeddings SET vector = (SELECT id FROM vectors WHERE digest = ?) WHERE drawer = ?"
            filing.db.execute(link, (key, drawer))
        filing.touched.update(digests)
    return len(texts)


def _without_colours(text: str) -> str:
    # Blanked and not removed, so that positions in the text stay true.
    return ANSI.sub(lambda code: " " * len(code[0]), text)
