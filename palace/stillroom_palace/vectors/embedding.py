"""What a model makes of a text: one vector for the whole, and one for each word that carries meaning."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from stillroom_palace.terms import STOP_WORDS

Vectors = NDArray[np.float32]
# A unit vector's cosine with its own signs is about this.
_SIGN_FIDELITY = 0.8


@dataclass(frozen=True)
class Embedding:
    vector: Vectors
    # The model's word pieces in context, which it computes anyway, and the characters that each covers.
    pieces: Vectors
    offsets: NDArray[np.intp]

    @classmethod
    def of(
        cls, text: str, vector: Vectors, tokens: Vectors, offsets: Sequence[tuple[int, int]]
    ) -> "Embedding":
        words = (text[start:end].strip().lower() for start, end in offsets)
        kept = [index for index, word in enumerate(words) if word.isalnum() and word not in STOP_WORDS]
        return cls(unit(vector), unit(tokens[kept]), np.array(offsets, np.intp).reshape(-1, 2)[kept])

    def packed_pieces(self) -> tuple[bytes, bytes]:
        """Return each piece's last character and its signs. One bit a dimension ranks as well as 32 do."""
        return (self.offsets[:, 1] - 1).astype("<u2").tobytes(), np.packbits(
            self.pieces > 0, axis=1
        ).tobytes()


class Embedder(Protocol):
    def embed(self, texts: Sequence[str], *, query: bool = False) -> list[Embedding]: ...


def unpack_positions(positions: bytes) -> NDArray[np.uint16]:
    return np.frombuffer(positions, "<u2")


def unpack_signs(signs: bytes, dimensions: int) -> Vectors:
    """Return rows whose product with a unit vector estimates the cosine with the original piece."""
    packed = np.frombuffer(signs, np.uint8).reshape(-1, (dimensions + 7) // 8)
    rows = np.unpackbits(packed, axis=1, count=dimensions).astype(np.float32)
    rows -= 0.5
    rows *= 2 / (_SIGN_FIDELITY * dimensions**0.5)
    return rows


def unit(vectors: Vectors) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), dtype=np.float32)
