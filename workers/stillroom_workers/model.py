"""Loading the embedding model in the background. Until it is there, keywords do the work."""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from stillroom_palace.vectors.embedder import Embedder, OnnxMiniLM, Vectors
from stillroom_workers.events import EventLog, describe

_RETRY_S = (15, 60, 300, 1800)
_NICENESS = 10


class Model:
    def __init__(self, events: EventLog, on_ready: Callable[[], None]) -> None:
        self._events, self._on_ready = events, on_ready
        self._embedder: Embedder | None = None
        self._cache_tried = threading.Event()
        self._retry = threading.Event()
        self._quiet_thread = ThreadPoolExecutor(1, "embed", initializer=_lower_priority)
        self.failure: str | None = None

    def start(self) -> None:
        threading.Thread(target=self._load, name="model", daemon=True).start()

    def ready(self, wait_s: float = 0) -> Embedder | None:
        """Return the model, waiting for it to load from disk but never for a download."""
        self._cache_tried.wait(wait_s)
        return self._embedder

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Embed at low priority. Only the model runs there: a starved thread must hold no lock."""
        assert self._embedder
        return self._quiet_thread.submit(self._embedder.embed, texts).result()

    def try_again(self) -> None:
        if self.failure:
            self.failure = None
            self._retry.set()

    def warnings(self) -> list[str]:
        if self._embedder:
            return []
        state = f"is unavailable ({self.failure})" if self.failure else "is still loading"
        return [f"the embedding model {state}, so search uses keywords only"]

    def _load(self) -> None:
        attempts = 0
        while self._embedder is None:
            try:
                self._embedder = OnnxMiniLM(download=attempts > 0)
            except Exception as error:  # noqa: BLE001 - the hub and the runtime raise many kinds
                self._cache_tried.set()
                if attempts:
                    self.failure = describe(error)[:120]
                    self._events.problem("model_unavailable", reason=self.failure)
                    self._retry.wait(_RETRY_S[min(attempts, len(_RETRY_S)) - 1])
                    self._retry.clear()
                attempts += 1
        self.failure = None
        self._cache_tried.set()
        self._on_ready()


def _lower_priority() -> None:
    # Only Linux gives each thread a priority of its own.
    if sys.platform == "linux":
        os.nice(_NICENESS)
