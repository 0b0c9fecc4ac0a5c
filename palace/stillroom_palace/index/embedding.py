"""What a model makes of a text: one vector for the whole, and one for each word that carries meaning."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from stillroom_events.errors import StillroomError
from stillroom_palace.model.terms import STOP_WORDS

Vectors = NDArray[np.float32]
# A unit vector's cosine with its own signs is about this.
_SIGN_FIDELITY = 0.8
_PROBE = "Which model made the vectors in this palace?"
_SAME_MODEL = 0.999


class Packed(NamedTuple):
    """An embedding as it is stored: for each piece, its last character and its signs."""

    vector: bytes
    positions: bytes
    signs: bytes

    def fits(self, text: str, dimensions: int) -> bool:
        """Tell whether this can be an embedding of the text, so that no search will stumble over it."""
        pieces, odd = divmod(len(self.positions), 2)
        if odd or len(self.vector) != 4 * dimensions or len(self.signs) != pieces * ((dimensions + 7) // 8):
            return False
        length = float(np.linalg.norm(np.frombuffer(self.vector, np.float32)))
        return abs(length - 1) < 0.01 and bool((unpack_positions(self.positions) < len(text)).all())


@dataclass(frozen=True)
class Embedding:
    vector: Vectors
    # The model's word pieces in context, which it computes anyway, and the characters that each covers.
    pieces: Vectors
    offsets: NDArray[np.intp]
    # How many pieces of the text are not in the model's vocabulary.
    unknown: int = 0

    @classmethod
    def of(
        cls, text: str, vector: Vectors, tokens: Vectors, offsets: Sequence[tuple[int, int]], unknown: int = 0
    ) -> "Embedding":
        words = (text[start:end].strip().lower() for start, end in offsets)
        kept = [index for index, word in enumerate(words) if word.isalnum() and word not in STOP_WORDS]
        return cls(unit(vector), unit(tokens[kept]), np.array(offsets, np.intp).reshape(-1, 2)[kept], unknown)

    def packed(self) -> Packed:
        # One bit a dimension ranks as well as 32 do.
        signs = np.packbits(self.pieces > 0, axis=1)
        return Packed(
            self.vector.tobytes(), (self.offsets[:, 1] - 1).astype("<u2").tobytes(), signs.tobytes()
        )


class EmbedderFailed(StillroomError):
    pass


class Embedder(Protocol):
    def embed(self, texts: Sequence[str], *, query: bool = False) -> list[Embedding]: ...


def fingerprint(embedder: Embedder) -> Vectors:
    """Know a model by its output and not its name, since a folder or a hub repository can change."""
    return embedder.embed([_PROBE])[0].vector


def same_model(known: bytes, found: Vectors) -> bool:
    return len(known) == found.nbytes and bool(np.frombuffer(known, np.float32) @ found > _SAME_MODEL)


def unpack_positions(positions: bytes) -> NDArray[np.uint16]:
    return np.frombuffer(positions, "<u2")


def unpack_signs(signs: bytes, dimensions: int) -> Vectors:
    """Return rows whose product with a unit vector estimates the cosine with the original piece."""
    packed = np.frombuffer(signs, np.uint8).reshape(-1, (dimensions + 7) // 8)
    rows = _signs_of_bytes(dimensions).take(packed, axis=0)
    return rows.reshape(len(packed), 8 * packed.shape[1])[:, :dimensions]


@cache
def _signs_of_bytes(dimensions: int) -> Vectors:
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
    return np.asarray((2.0 * bits - 1) / (_SIGN_FIDELITY * dimensions**0.5), np.float32)


def unit(vectors: Vectors) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), dtype=np.float32)
