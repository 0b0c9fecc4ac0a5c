"""Loading models in the background. Until one is there, search does without it and says so."""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

from stillroom_events.errors import StillroomError
from stillroom_palace.index.embedding import Embedder, Embedding
from stillroom_palace.index.library_models import CrossEncoder
from stillroom_workers.events import EventLog, describe
from stillroom_workers.models import native_crashes

ModelT = TypeVar("ModelT")

_RETRY_S = (15, 60, 300, 1800)
_NICENESS = 10


class Model(Generic[ModelT]):
    def __init__(
        self,
        load: Callable[[bool], ModelT],
        events: EventLog,
        *,
        title: str,
        without_it: str,
        on_ready: Callable[[], None] = lambda: None,
    ) -> None:
        """`load` is told whether it may download."""
        self._load, self._events, self._on_ready = load, events, on_ready
        self._title, self._without_it = title, without_it
        self._loaded: ModelT | None = None
        self._cache_tried = threading.Event()
        self._retry = threading.Event()
        self.failure: str | None = None

    def start(self) -> None:
        threading.Thread(target=self._keep_trying, name=self._title, daemon=True).start()

    def start_with(self, model: ModelT) -> None:
        self._loaded = model
        self._cache_tried.set()

    def start_afresh(self) -> None:
        """The model that was loaded can no longer be used."""
        self._cache_tried.clear()
        self._loaded = None
        self.start()

    def ready(self, wait_s: float = 0) -> ModelT | None:
        """Return the model, waiting for it to load from disk but never for a download."""
        self._cache_tried.wait(wait_s)
        return self._loaded

    def try_again(self) -> None:
        if self.failure:
            self.failure = None
            self._retry.set()

    def warnings(self) -> list[str]:
        if self._loaded:
            return []
        state = f"is unavailable ({self.failure})" if self.failure else "is still loading"
        return [f"{self._title} {state}, so {self._without_it}"]

    def _keep_trying(self) -> None:
        attempts = 0
        while self._loaded is None:
            try:
                native_crashes.refuse_crashing_model()
                self._loaded = self._load(attempts > 0)
            except Exception as error:  # noqa: BLE001 - the hub and the runtimes raise many kinds
                self._cache_tried.set()
                if attempts:
                    known = isinstance(error, StillroomError)
                    self.failure = str(error) if known else "it could not be downloaded or loaded"
                    self._events.problem("model_unavailable", reason=describe(error))
                    self._retry.wait(_RETRY_S[min(attempts, len(_RETRY_S)) - 1])
                    self._retry.clear()
                attempts += 1
        self.failure = None
        self._cache_tried.set()
        self._on_ready()


def cross_encoder(name: str, events: EventLog, without_it: str) -> Model[CrossEncoder]:
    return Model(
        lambda download: CrossEncoder(name, download=download),
        events,
        title="the cross-encoder",
        without_it=without_it,
    )


class LowPriority:
    """Runs an embedder on a thread that other programs can starve, and which therefore does nothing else."""

    # Only Linux gives each thread a priority of its own.
    _thread = ThreadPoolExecutor(
        1, "embed", (lambda: os.nice(_NICENESS)) if sys.platform == "linux" else None
    )

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder

    def embed(self, texts: Sequence[str], *, query: bool = False) -> list[Embedding]:
        return self._thread.submit(self._embedder.embed, texts, query=query).result()
