"""Whether anything matches well. A ranking cannot say, since some text always comes first."""

import math

import numpy as np

from stillroom_palace.recall.search import first_pass
from stillroom_palace.recall.search.candidates import Candidates

# In drawers. A young wing has not heard most words yet, and chance was not measured beyond a grown one.
_YOUNG, _GROWN = 150, 20_000
# Shares of the query's words, by their weight.
_ALL_WORDS, _ENOUGH_WORDS = 0.95, 0.4
_FEW_WORDS, _MANY_WORDS = 4, 10


def is_weak(spans: Candidates) -> bool:
    matches, columns = spans.matches, spans.matches.scope.columns
    # "What did we do yesterday?" is answered by any work of that day.
    if spans.coverage.max() >= _ALL_WORDS or (first_pass.timeliness(matches, spans.place) == 1).any():
        return False
    if not spans.embedded.any():
        waiting = np.ones(len(spans), np.bool_)
    else:
        waiting = columns.wants_vector[spans.place] & ~spans.embedded
    if spans.coverage[waiting].max(initial=0) >= _ENOUGH_WORDS:
        return False
    weights = matches.weights.answered
    return bool(waiting.all()) or sum(weights[name] * value for name, value in signals(spans).items()) < 0


def signals(spans: Candidates) -> dict[str, float]:
    """Absolute measures of the best that was found."""
    words, size = spans.matches.words, spans.matches.words.searched
    unheard = [words.weights[term] for term in words.unheard]
    grown = size / (size + _YOUNG)
    return {
        "base": 1.0,
        "alignment": float(spans.alignment.max()),
        "cosine": float(spans.cosine.max()),
        "drawer_coverage": float(words.mass.max() / words.whole),
        "unheard": grown * sum(unheard) / words.whole,
        # No one passage echoes every word of a whole sentence, so less is asked of its best match.
        "words": math.log(np.clip(len(words.weights), _FEW_WORDS, _MANY_WORDS)),
        # The best of many is close by chance.
        "compared": math.log(max(spans.embedded.sum(), 1)),
        "size": math.log1p(min(size, _GROWN) / _YOUNG),
    }
