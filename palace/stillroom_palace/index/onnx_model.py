"""Embedding models on ONNX Runtime: the library's vectors without PyTorch."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from stillroom_palace.index.centring import Bias, bias_of
from stillroom_palace.index.embedding import Embedding, unit

_DEFAULT_EXPORT = "Xenova/all-MiniLM-L6-v2"
_GRAPHS = ("onnx/model.onnx", "model.onnx")
_MOST_TOKENS = 256
_UNKNOWN = ("[UNK]", "<unk>")
_POOLINGS = {"mean": "mean", "mean_tokens": "mean", "cls": "cls", "cls_token": "cls", "lasttoken": "last"}


class NoExport(Exception):
    """The model has no ONNX export that gives its own vectors."""


@dataclass(frozen=True)
class Export:
    graph: Path
    tokenizer: Path
    pooling: str = "mean"
    most_tokens: int = _MOST_TOKENS
    query_prompt: str = ""
    document_prompt: str = ""

    @classmethod
    def find(cls, name: str, *, download: bool) -> "Export":
        """Read a folder or a hub repository as sentence-transformers lays it out."""

        def settings(file: str) -> Any:
            path = _locate(name, file, download=download)
            return json.loads(path.read_bytes()) if path else {}

        # The graph comes last, so that one in the cache means that the rest is there too.
        layers = {module["type"].rpartition(".")[2] for module in settings("modules.json")}
        pooled = settings("1_Pooling/config.json")
        modes = [key.removeprefix("pooling_mode_") for key, value in pooled.items() if value is True]
        modes = [mode for mode in modes if mode != "include_prompt"] or [pooled.get("pooling_mode", "mean")]
        if (
            layers - {"Transformer", "Pooling", "Normalize"}
            or len(modes) > 1
            or str(modes[0]) not in _POOLINGS
        ):
            raise NoExport
        prompts = settings("config_sentence_transformers.json").get("prompts") or {}
        most = min(settings("sentence_bert_config.json").get("max_seq_length") or _MOST_TOKENS, _MOST_TOKENS)
        if tokenizer := _locate(name, "tokenizer.json", download=download):
            for file in _GRAPHS:
                # A large graph keeps its weights in a file beside it.
                _locate(name, f"{file}_data", download=download)
                if graph := _locate(name, file, download=download):
                    document = prompts.get("document") or prompts.get("passage") or ""
                    return cls(
                        graph, tokenizer, _POOLINGS[modes[0]], most, prompts.get("query") or "", document
                    )
        raise NoExport


def _locate(name: str, file: str, *, download: bool) -> Path | None:
    if (folder := Path(name).expanduser()).is_dir():
        return folder / file if (folder / file).is_file() else None
    if download:
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError, LocalEntryNotFoundError

        try:
            return Path(hf_hub_download(name, file))
        except LocalEntryNotFoundError as error:
            # A mirror says that a file is missing without the hub's own header for that.
            if isinstance(error.__cause__, HfHubHTTPError) and error.__cause__.response.status_code == 404:
                return None
            raise  # The hub could not be reached, so the file may well exist.
        except EntryNotFoundError:
            return None
    # The cache is read directly, since importing the hub's client takes a quarter of a second.
    from huggingface_hub.constants import HF_HUB_CACHE

    cached = Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    with suppress(OSError):
        path = cached / "snapshots" / (cached / "refs" / "main").read_text("utf-8") / file
        return path if path.is_file() else None
    return None


class OnnxModel:
    def __init__(self, export: Export, *, centred: bool = True) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        self._export = export
        self._tokenizer = Tokenizer.from_file(str(export.tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(export.most_tokens)
        self._unknown = {self._tokenizer.token_to_id(token) for token in _UNKNOWN}
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # The calling thread does all the work, so the backfill's low priority holds for it.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            export.graph, options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._session.get_inputs()]
        by_token = [each.name for each in self._session.get_outputs() if len(each.shape) == 3]
        self._output = by_token[:1] or None
        self._bias = Bias()
        if centred:
            self._bias = bias_of(self)

    def embed(self, texts: Sequence[str], *, query: bool = False) -> list[Embedding]:
        prompt = self._export.query_prompt if query else self._export.document_prompt
        # One at a time: on a CPU, padding a batch costs more than batching saves.
        return [self._embed(text, prompt) for text in texts]

    def _embed(self, text: str, prompt: str) -> Embedding:
        encoding = self._tokenizer.encode(prompt + text)
        ids = np.array([encoding.ids], dtype=np.int64)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(ids.size, dtype=np.int64)[None],
        }
        tokens = self._session.run(self._output, {name: known[name] for name in self._inputs})[0][0]
        pooled = {"mean": tokens.mean(axis=0), "cls": tokens[0], "last": tokens[-1]}[self._export.pooling]
        offsets = [
            (max(start - len(prompt), 0), max(end - len(prompt), 0)) for start, end in encoding.offsets
        ]
        unknown = sum(number in self._unknown for number in encoding.ids)
        return Embedding.of(
            text, unit(pooled) - self._bias.vector, unit(tokens) - self._bias.pieces, offsets, unknown
        )


class OnnxMiniLM(OnnxModel):
    """The default model. Its settings are known, which spares each start the reading and the centring."""

    def __init__(self, *, download: bool) -> None:
        tokenizer, graph = (
            _locate(_DEFAULT_EXPORT, f, download=download) for f in ("tokenizer.json", _GRAPHS[0])
        )
        if not (tokenizer and graph):
            raise FileNotFoundError(f"{_DEFAULT_EXPORT} has not been downloaded")
        super().__init__(Export(graph, tokenizer), centred=False)
