"""The models that the settings name, each loaded in the background."""

import threading
from collections.abc import Callable

from stillroom_events.errors import StillroomError
from stillroom_events.settings import WorkerSettings
from stillroom_palace.index.embedding import Embedder, fingerprint, same_model
from stillroom_palace.index.library_models import CrossEncoder
from stillroom_palace.index.loading import load_embedder
from stillroom_palace.palace import Palace, model_fingerprint
from stillroom_workers.events import EventLog
from stillroom_workers.models import judges, native_crashes
from stillroom_workers.models.embedding import Guarded
from stillroom_workers.models.model import Model, cross_encoder
from stillroom_workers.models.resting import Resting

LOAD_S = 12.0


class Models:
    def __init__(
        self, palace: Palace, settings: WorkerSettings, events: EventLog, on_ready: Callable[[], None]
    ) -> None:
        self._palace, self.embedding_name = palace, settings.embedding_model
        self._resting: Resting | None = None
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

    def start_resting(self) -> None:
        self._resting = Resting(None, self._load_again)
        self.embedding.start_with(Guarded(self._resting))

    @property
    def have_left_traces(self) -> bool:
        return self._resting is not None and self._resting.has_left_traces

    def start(self) -> None:
        for model in (None if self._resting else self.embedding, self.reranker, self.judge):
            if model:
                model.start()

    def for_search(self) -> tuple[Embedder | None, CrossEncoder | None]:
        return self.embedding.ready(LOAD_S), self.reranker.ready(LOAD_S) if self.reranker else None

    def wake(self, wait_s: float = 0) -> bool:
        """Bring back what was let go while idle, and return whether the model is no longer on its way."""
        if (resting := self._resting) is None:
            return True
        if not (awake := resting.wake(0)):
            threading.Thread(target=self.load_vectors, name="vectors", daemon=True).start()
        return awake or resting.wake(wait_s)

    def rest_if_idle(self) -> bool:
        """Return whether anything was let go just now."""
        model = self._resting is not None and self._resting.rest_if_idle()
        return self._palace.matrix.rest_if_idle() or model

    def load_vectors(self) -> None:
        with self._palace.database.reading() as db:
            self._palace.matrix.catch_up(db)

    def _load_embedder(self, download: bool) -> Embedder:
        embedder = load_embedder(self.embedding_name, download=download)
        # Only now, so that a mistyped name costs no vector.
        self._palace.use_model(self.embedding_name, embedder)
        self.load_vectors()
        self._resting = Resting(embedder, self._load_again)
        return Guarded(self._resting)

    def _load_again(self) -> Embedder:
        try:
            native_crashes.refuse_crashing_model()
            embedder = load_embedder(self.embedding_name, download=False)
            with self._palace.database.reading() as db:
                if not same_model(model_fingerprint(db), fingerprint(embedder)):
                    raise StillroomError("its files have changed")
        except Exception:
            # As at a start, it is then downloaded, and the vectors are made again if they no longer fit.
            self._resting = None
            self.embedding.start_afresh()
            raise
        return embedder
