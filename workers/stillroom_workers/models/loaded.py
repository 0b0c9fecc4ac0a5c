"""The models that the settings name, each loaded in the background."""

from collections.abc import Callable

from stillroom_events.settings import WorkerSettings
from stillroom_palace.index.embedding import Embedder
from stillroom_palace.index.library_models import CrossEncoder
from stillroom_palace.palace import Palace
from stillroom_workers.events import EventLog
from stillroom_workers.models import judges
from stillroom_workers.models.embedding import Guarded
from stillroom_workers.models.model import Model, cross_encoder, load_embedder

LOAD_S = 12.0


class Models:
    def __init__(
        self, palace: Palace, settings: WorkerSettings, events: EventLog, on_ready: Callable[[], None]
    ) -> None:
        self._palace, self.embedding_name = palace, settings.embedding_model
        self.embedding = Model(
            self._load_embedder,
            events,
            title="the embedding model",
            without_it="search uses keywords only",
            on_ready=on_ready,
        )
        name = settings.rerank_model
        self.reranker = cross_encoder(name, events, "nothing is reranked") if name else None
        self.judge = judges.configured(settings, events)

    def start(self) -> None:
        for model in (self.embedding, self.reranker, self.judge):
            if model:
                model.start()

    def for_search(self) -> tuple[Embedder | None, CrossEncoder | None]:
        return self.embedding.ready(LOAD_S), self.reranker.ready(LOAD_S) if self.reranker else None

    def load_vectors(self) -> None:
        with self._palace.database.reading() as db:
            self._palace.matrix.catch_up(db)

    def _load_embedder(self, download: bool) -> Embedder:
        embedder = load_embedder(self.embedding_name, download=download)
        # Only now, so that a mistyped name costs no vector.
        self._palace.use_model(self.embedding_name, embedder)
        self.load_vectors()
        return Guarded(embedder)
