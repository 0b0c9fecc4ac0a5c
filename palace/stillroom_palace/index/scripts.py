"""Whether the model can read a text. To one that cannot, all texts in that script are alike."""

import unicodedata

from stillroom_palace.index.embedding import Embedder

_SAMPLE_CHARS = 360
# With fewer of its letters in other scripts, the rest of a text decides its vector.
_TELLING_SHARE = 0.2
_LEAST_WORD_PIECES = 0.12


def is_readable(text: str, embedder: Embedder | None) -> bool:
    """A model that has not learnt a script has no pieces of its words: it spells them out, or gives up."""
    sample = text[:_SAMPLE_CHARS]
    if sum(map(_is_other_script, sample)) <= _TELLING_SHARE * sum(map(str.isalpha, sample)):
        return True
    if embedder is None:
        return False
    [read] = embedder.embed(["".join(" " if char.isascii() else char for char in sample)], query=True)
    longer = sum(end - start > 1 for start, end in read.offsets.tolist())
    return longer - read.unknown > _LEAST_WORD_PIECES * len(read.offsets)


def _is_other_script(char: str) -> bool:
    return char.isalpha() and not unicodedata.name(char, "").startswith("LATIN")
