"""A search from a project's folder: where it looks, and what it does when the model fails."""

from stillroom_events.operations.recall import Found, Search
from stillroom_palace.index.embedding import Embedder, EmbedderFailed
from stillroom_palace.index.library_models import CrossEncoder
from stillroom_palace.knowledge.calls.gone_files import GoneFiles
from stillroom_palace.palace import Palace
from stillroom_palace.recall.search import search as retrieval
from stillroom_palace.store import wings


def search(
    palace: Palace,
    request: Search,
    project: str,
    embedder: Embedder | None,
    reranker: CrossEncoder | None = None,
) -> Found:
    with palace.database.reading() as db:
        wing = request.wing or (None if request.all or request.session else wings.find(db, project))
    try:
        found = retrieval.search(palace, request, wing, embedder, reranker)
    except EmbedderFailed as error:
        found = retrieval.search(palace, request, wing, None, reranker)
        found.warnings.append(f"{error}, so search uses keywords only")
    with palace.database.reading() as db:
        GoneFiles(db).mark(found.results)
    found.warnings += palace.index.warnings()
    if wing and wing not in palace.catalog.wings:
        found.warnings.append(wings.unknown(wing))
    return found
