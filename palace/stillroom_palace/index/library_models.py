"""Embedding models without an ONNX export, and the cross-encoder, through the sentence-transformers library."""

import os
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stillroom_events.errors import StillroomError
from stillroom_palace.index.centring import Bias, bias_of
from stillroom_palace.index.embedding import Embedding, unit

NEEDS_EXTRA = "it needs Stillroom's `models` extra"
_MOST_TOKENS = 256


def _library() -> Any:
    try:
        import sentence_transformers
        import torch
    except ImportError:
        raise StillroomError(NEEDS_EXTRA) from None
    # The calling thread does the work, so the backfill's low priority holds for it.
    torch.set_num_threads(1)
    return sentence_transformers


class LibraryEmbedder:
    """A hub or local model, on a GPU if the library finds one."""

    def __init__(self, name: str, *, download: bool) -> None:
        self._model = _library().SentenceTransformer(os.path.expanduser(name), local_files_only=not download)
        # A model may be saved in half precision, which most processors only emulate, many times more slowly.
        if self._model.device.type == "cpu":
            self._model.float()
        self._model.max_seq_length = min(self._model.max_seq_length or _MOST_TOKENS, _MOST_TOKENS)
        # The library's tokenizer cannot be shared between threads.
        self._turn = threading.Lock()
        self._bias = Bias()
        self._bias = bias_of(self)

    def embed(self, texts: Sequence[str], *, query: bool = False) -> list[Embedding]:
        prompts = self._model.prompts
        prompt = (prompts.get("query") if query else prompts.get("document") or prompts.get("passage")) or ""
        # A GPU gains from a batch. On a CPU, one text a turn lets a waiting query in between.
        size = 1 if self._model.device.type == "cpu" else max(len(texts), 1)
        embeddings = []
        for start in range(0, len(texts), size):
            batch = list(texts[start : start + size])
            with self._turn:
                outputs = self._model.encode(batch, prompt=prompt, output_value=None, show_progress_bar=False)
                embeddings += [
                    self._embedding(text, prompt, out) for text, out in zip(batch, outputs, strict=True)
                ]
        return embeddings

    def _embedding(self, text: str, prompt: str, output: dict[str, Any]) -> Embedding:
        vector = unit(output["sentence_embedding"].float().cpu().numpy())
        tokens, offsets = np.zeros((0, len(vector)), np.float32), []
        if "token_embeddings" in output and getattr(self._model.tokenizer, "is_fast", False):
            seen = output["token_embeddings"][output["attention_mask"].bool()].float().cpu().numpy()
            spans = self._model.tokenizer(
                prompt + text,
                return_offsets_mapping=True,
                truncation=True,
                max_length=self._model.max_seq_length,
            )["offset_mapping"]
            # A model that rewrites its input cannot be aligned with the text, and ranks by its vector alone.
            if len(spans) == len(seen):
                tokens = unit(seen)
                offsets = [(max(start - len(prompt), 0), max(end - len(prompt), 0)) for start, end in spans]
        unknown = output["input_ids"].tolist().count(self._model.tokenizer.unk_token_id) if offsets else 0
        return Embedding.of(text, vector - self._bias.vector, tokens - self._bias.pieces, offsets, unknown)


class CrossEncoder:
    def __init__(self, name: str, *, download: bool) -> None:
        self._model = _library().CrossEncoder(
            os.path.expanduser(name), max_length=_MOST_TOKENS, local_files_only=not download
        )
        self._turn = threading.Lock()

    def judge(self, query: str, passages: Sequence[str]) -> NDArray[np.floating]:
        pairs = [(query, passage) for passage in passages]
        with self._turn:
            odds = self._model.predict(
                pairs, batch_size=8, activation_fn=lambda x: x, show_progress_bar=False
            )
        return np.asarray(odds, float)
