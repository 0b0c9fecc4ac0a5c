"""Models such as E5 put all cosines above 0.7. Centred, they fit the scale that ranking expects."""

from typing import NamedTuple

import numpy as np

from stillroom_palace.index.embedding import Embedder, Vectors

# Texts with nothing in common. What their vectors share is the model's bias, not meaning.
_UNRELATED = (
    "Whisk the eggs with sugar until pale.",
    "The index on orders makes this query fast.",
    "Which train goes to the harbour after midnight?",
    "TypeError: cannot read properties of undefined",
    "Glaciers carved these valleys long ago.",
    "Please rename the variable and run the tests again.",
    "The referee allowed four minutes of extra time.",
    "Interest rates fell for a third month.",
    "She tuned the cello before the concert.",
    "git rebase --onto main feature",
    "Why does my cat sleep all afternoon?",
    "The treaty was signed by both kingdoms.",
)
_BIASED = 0.3


class Bias(NamedTuple):
    """What to take from a model's unit vectors."""

    vector: Vectors | float = 0.0
    pieces: Vectors | float = 0.0


def bias_of(uncentred: Embedder) -> Bias:
    unrelated = uncentred.embed(_UNRELATED)
    centre = np.mean([embedding.vector for embedding in unrelated], axis=0)
    if centre @ centre <= _BIASED:
        return Bias()
    pieces = np.concatenate([embedding.pieces for embedding in unrelated])
    return Bias(centre, pieces.mean(axis=0) if len(pieces) else 0.0)
