"""Comparing the indexes with the record, and making them again."""

from stillroom_palace.index.embedding import Embedder
from stillroom_palace.knowledge import derived
from stillroom_palace.palace import Palace
from stillroom_palace.store import keywords, vectors
from stillroom_palace.store.database import delete_meta, read_meta


def vector_counts(palace: Palace) -> tuple[int, int]:
    """Return how many vectors are stored, and how many drawers have lost theirs."""
    with palace.database.reading() as db:
        return vectors.count(db), len(vectors.lost(db))


def rebuild(palace: Palace, embedder: Embedder | None = None) -> None:
    """Make the keyword index again, and leave the rest as work for the chores, none of which may be mid-step.

    Each step is atomic and leaves a palace that heals itself, so the process may die at any point.
    With an embedder, the vectors go as well.
    """
    palace.index.discard()
    with palace.database.writing() as db:
        keywords.rebuild(db)
    with palace.filing() as filing:
        filing.touched.update(vectors.requeue_lost(filing.db))
    if embedder:
        with palace.database.writing() as db:
            name = read_meta(db, "embedding_model") or ""
            # Vectors of an unknown model are dropped.
            delete_meta(db, "embedding_probe")
        palace.use_model(name, embedder)
    derived.start_again(palace)
