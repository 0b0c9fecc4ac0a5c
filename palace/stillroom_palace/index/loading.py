"""Which runtime an embedding model runs on."""

import platform
import shutil
import sys
from contextlib import suppress
from importlib.util import find_spec

from stillroom_events.settings import DEFAULT_MODEL
from stillroom_palace.index.embedding import Embedder
from stillroom_palace.index.library_models import LibraryEmbedder
from stillroom_palace.index.onnx_model import Export, NoExport, OnnxMiniLM, OnnxModel


def load_embedder(name: str, *, download: bool) -> Embedder:
    if name == DEFAULT_MODEL:
        return OnnxMiniLM(download=download)
    has_gpu = shutil.which("nvidia-smi") or (sys.platform, platform.machine()) == ("darwin", "arm64")
    # Only the library uses a GPU. It cannot load a model that is nothing but an export.
    if has_gpu and find_spec("sentence_transformers"):
        with suppress(OSError):
            return LibraryEmbedder(name, download=download)
    try:
        return OnnxModel(Export.find(name, download=download))
    except NoExport:
        return LibraryEmbedder(name, download=download)
