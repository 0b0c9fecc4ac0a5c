"""An embedder that gives its memory back while nobody uses it, and loads again when somebody does."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait

from stillroom_palace.index.embedding import Embedder, Embedding
from stillroom_palace.index.idleness import LastUse


class Resting:
    def __init__(self, embedder: Embedder | None, load_again: Callable[[], Embedder]) -> None:
        self._load_again = load_again
        # Not the caller's thread, which may have a low priority while a prompt waits for the same load.
        self._loader = ThreadPoolExecutor(1, "waking")
        self._lock, self._use = threading.Lock(), LastUse()
        self._loaded: Future[Embedder] | None = None
        self._has_loaded = embedder is not None
        if embedder:
            self._loaded = Future()
            self._loaded.set_result(embedder)
            self._use.note()

    @property
    def has_left_traces(self) -> bool:
        """The model is gone, but its libraries are not."""
        return self._has_loaded and self._loaded is None

    def embed(self, texts: Sequence[str], *, query: bool = False) -> list[Embedding]:
        return self._loading().result().embed(texts, query=query)

    def wake(self, wait_s: float) -> bool:
        """Start loading if need be, and return whether `embed` would now begin at once."""
        return bool(wait([self._loading()], wait_s).done)

    def rest_if_idle(self) -> bool:
        """Return whether the model was let go just now."""
        with self._lock:
            if self._loaded is None or self._use.is_recent or not self._loaded.done():
                return False
            self._loaded = None
            return True

    def _loading(self) -> Future[Embedder]:
        with self._lock:
            self._use.note()
            if self._loaded is None:
                self._loaded, self._has_loaded = self._loader.submit(self._load_again), True
            return self._loaded
