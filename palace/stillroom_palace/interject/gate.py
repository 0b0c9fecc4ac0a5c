"""Whether anything bears on a text, by absolute measures: ranks exist for any text at all."""

import math
import re

import numpy as np
from numpy.typing import NDArray

from stillroom_palace import terms
from stillroom_palace.retrieval import stages
from stillroom_palace.retrieval.candidates import Candidates
from stillroom_palace.retrieval.query import Query
from stillroom_palace.retrieval.scope import Scope
from stillroom_palace.retrieval.signals import Words

# In drawers. A young wing has not heard most words yet, and chance was not measured beyond a grown one.
_YOUNG, _GROWN = 150, 10_000
_ROUTINE = terms.terms(
    """ahead alright anything approve approved ask back branch build carry change check clean code commit
    confirmation continue correct delete everything explain fail failure file fine finish first fix
    function go good great keep last lgtm lint linter look main make merge message more move need new next
    nice now ok okay old one open pass perfect plan pr proceed pull push rebase remaining remote remove
    request rest revert review right run same see show something sound start step stop suite summarize
    sure task tell test thank thing try undo unit want way well whatever work yeah yep yes"""
)
_ASKS_FOR_A_FACT = re.compile(
    r"\W*(?:how|what|when|where|which|who|why|(?:do|did|should) (?:we|i)|(?:can|may) i|is it (?:ok|okay))\b",
    re.IGNORECASE,
)


def is_routine(query: Query) -> bool:
    """Tell whether it only steers the work, as "looks good, commit and push" does, and names no subject."""
    return query.terms.keys() <= _ROUTINE and not _ASKS_FOR_A_FACT.match(query.text)


def confidence(scope: Scope, spans: Candidates, telling: NDArray[np.bool_]) -> float:
    """`scope` is the whole wing, of which the spans may know only a part."""
    words = spans.matches.words
    closest = spans.matches.meaning.cosine[spans.place[telling]].max()
    # With more words to match, the same alignment is less likely to be chance.
    by_meaning = (
        26.0 * spans.alignment + 7.0 * closest + 2.2 * math.log(np.clip(len(words.weights), 1, 12)) - 16.5
    )
    by_meaning += _familiarity(scope, words) - _chance(scope)
    by_words = np.full(len(spans), -9.0)
    if len(words.weights) > 2:
        by_words = np.maximum(12 * (spans.mass / sum(words.weights.values()) - 0.7), stages.exact(spans) - 4)
    odds = np.where(spans.embedded, np.maximum(by_meaning, np.minimum(by_words, 0)), by_words)
    return 1 / (1 + math.exp(-odds[telling].max()))


def _familiarity(scope: Scope, words: Words) -> float:
    """Words that the wing has never heard mean a new subject, once it has heard enough."""
    heard = int(np.bitwise_or.reduce(words.held))
    unheard = sum(weight for bit, weight in enumerate(words.weights.values()) if not heard >> bit & 1)
    share = unheard / max(sum(words.weights.values()), 1e-9)
    return len(scope) / (len(scope) + _YOUNG) * (4.4 - 5.7 * share)


def _chance(scope: Scope) -> float:
    """The more a wing holds, the closer its best match is to any text."""
    return 2.3 * math.log1p(min(len(scope), _GROWN) / 650)
