"""The default embedding model, run on ONNX Runtime: the library's vectors without PyTorch."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from stillroom_palace.index.embedding import Embedding

_ONNX_EXPORT = "Xenova/all-MiniLM-L6-v2"
_FILES = ("tokenizer.json", "onnx/model.onnx")
_MOST_TOKENS = 256


def _locate(name: str, *, download: bool) -> str:
    """Look in the hub's cache first: importing its client takes a quarter of a second."""
    from huggingface_hub.constants import HF_HUB_CACHE

    cached = Path(HF_HUB_CACHE, f"models--{_ONNX_EXPORT.replace('/', '--')}")
    with suppress(OSError):
        path = cached / "snapshots" / (cached / "refs" / "main").read_text("utf-8") / name
        if not download and path.is_file():
            return str(path)
    from huggingface_hub import hf_hub_download

    return hf_hub_download(_ONNX_EXPORT, name, local_files_only=not download)


class OnnxMiniLM:
    def __init__(self, *, download: bool) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        tokenizer, model = (_locate(name, download=download) for name in _FILES)
        self._tokenizer = Tokenizer.from_file(tokenizer)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # The calling thread does all the work, so the backfill's low priority holds for it.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def embed(self, texts: Sequence[str], *, query: bool = False) -> list[Embedding]:
        # One at a time: on a CPU, padding a batch costs more than batching saves.
        return [self._embed(text) for text in texts]

    def _embed(self, text: str) -> Embedding:
        encoding = self._tokenizer.encode(text)
        ids = np.array([encoding.ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, inputs)[0][0]
        return Embedding.of(
            text, tokens.mean(axis=0), tokens, encoding.offsets, encoding.tokens.count("[UNK]")
        )
