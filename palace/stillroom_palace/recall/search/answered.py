"""Whether anything matches well. A ranking cannot say, since some text always comes first."""

import math

import numpy as np
from numpy.typing import NDArray

from stillroom_palace.index.catalog import KINDS
from stillroom_palace.model.entries import Kind
from stillroom_palace.recall.search import first_pass, stages
from stillroom_palace.recall.search.candidates import Candidates
from stillroom_palace.recall.search.scope import Scope
from stillroom_palace.recall.search.signals import best

# In drawers. A young wing has not heard most words yet, and chance was not measured beyond a grown one.
_YOUNG, _GROWN = 150, 20_000
# Shares of the query's words, by their weight.
_ALL_WORDS, _ENOUGH_WORDS, _SOME_WORDS = 0.95, 0.4, 0.15
_FEW_WORDS, _MANY_WORDS = 4, 10
_LEADERS = 30
# The cosine at which another word stands in for one of the query's.
_STANDS_IN = 0.6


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
    if waiting[spans.coverage.argmax()] and _is_spread_over_a_task(spans):
        return False
    weights = matches.weights.answered
    return bool(waiting.all()) or sum(weights[name] * value for name, value in signals(spans).items()) < 0


def signals(spans: Candidates) -> dict[str, float]:
    """Absolute measures of the best that was found."""
    words, size = spans.matches.words, spans.matches.words.searched
    grown = size / (size + _YOUNG)
    return {
        "base": 1.0,
        "alignment": float(spans.alignment.max()),
        "cosine": float(spans.cosine.max()),
        "unheard": grown * _unheard(spans),
        "unspoken_name": grown * _has_unspoken_name(spans),
        "unmet": _unmet(spans),
        "task_coverage": _task_coverage(spans),
        # No one passage echoes every word of a whole sentence, so less is asked of its best match.
        "words": math.log(np.clip(len(words.weights), _FEW_WORDS, _MANY_WORDS)),
        # The best of many is close by chance.
        "compared": math.log(max(spans.embedded.sum(), 1)),
        "size": math.log1p(min(size, _GROWN) / _YOUNG),
    }


def _is_spread_over_a_task(spans: Candidates) -> bool:
    """A question's words are often divided between a request and its answer."""
    return 1 - _unheard(spans) >= _ENOUGH_WORDS and _task_coverage(spans) >= _SOME_WORDS


def _unheard(spans: Candidates) -> float:
    words = spans.matches.words
    return sum(words.weights[term] for term in words.unheard) / words.whole


def _has_unspoken_name(spans: Candidates) -> bool:
    """A question about a tool that was never used is like any other, but for a name that nobody has said."""
    words, scope = spans.matches.words, spans.matches.scope
    # The model has one piece for a common word. In a language that it does not know, every word has several.
    names = {term for term, pieces in spans.pieces.items() if pieces > 1}
    spoken = words.among(words.held[scope.is_dialogue | _is_file(scope)])
    return 2 * len(names) <= len(spans.pieces) and not names <= spoken


def _unmet(spans: Candidates) -> float:
    """Sum up the query's rare words that the best matches neither hold nor echo."""
    words, leaders = spans.matches.words, best(stages.closeness(spans), _LEADERS)
    missing = spans.echoes.keys() - words.among(spans.held[leaders])
    gaps = (words.rarity[term] * max(_STANDS_IN - spans.echoes[term][leaders].max(), 0) for term in missing)
    # A pasted paragraph has many that no passage could hold.
    return float(sum(gaps) * _MANY_WORDS / max(len(spans.echoes), _MANY_WORDS))


def _task_coverage(spans: Candidates) -> float:
    """Return how much of the query was said within one task, for the tasks of the best matches."""
    words, task, spoken = spans.matches.words, spans.matches.tasks.number, spans.matches.scope.is_dialogue
    said = np.zeros(task.max() + 1, np.int64)
    np.bitwise_or.at(said, task[spoken], words.held[spoken])
    # A passage of a file belongs to no task, and speaks for itself.
    held = np.where(_is_file(spans.matches.scope), words.held, said[task])[spans.place]
    return float(np.average(words.coverage(held), weights=np.exp(2 * stages.closeness(spans))))


def _is_file(scope: Scope) -> NDArray[np.bool_]:
    return np.asarray(scope.columns.kind == KINDS[Kind.FILE])
