"""Whether a passage bears on a prompt, by absolute measures: ranks exist for any text at all.

Each measure is on the scale of log odds, with one element a span.
"""

import math
import re
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from stillroom_palace.index.catalog import ROLES
from stillroom_palace.model import terms
from stillroom_palace.recall.reminders.quotable import ASKS_FOR_WORK, Part
from stillroom_palace.recall.reminders.subject import Subject, content
from stillroom_palace.recall.search import first_pass
from stillroom_palace.recall.search.candidates import Candidates
from stillroom_palace.recall.search.scope import Scope
from stillroom_palace.recall.search.signals import Scores, Words

# In drawers. A young wing has not heard most words yet, and chance was not measured beyond a grown one.
_YOUNG, _BUSY, _GROWN = 150, 2500, 10_000
_SAME_ASKING = 0.55
# Nobody asked for a memory with a task, so it must be this much closer than an answer to a question.
_UNASKED, _INVITED = 2.5, 1.5
_INTERRUPTS = 0.75
_STEEP = 14
NEVER = -20.0
# Without a stemmer, words that begin alike count as the same. Hiragana alone is grammar.
_STEM = 5
_HIRAGANA = re.compile("[\u3040-\u309f]+")


def parts_wanted(subject: Subject, spans: Candidates) -> set[Part]:
    """An answer may be anywhere. A task gains from earlier work only if it takes that work up afresh."""
    if subject.is_at_hand:
        return {Part.RULE}
    if subject.asks:
        return set(Part)
    # How a routine went last time is about another release or pull request.
    return {Part.RULE} if _is_routine(spans) else set(Part) - {Part.PLAN, Part.PASTE}


def odds(
    scope: Scope,
    spans: Candidates,
    subject: Subject,
    quotable: Mapping[int, tuple[Part, str]],
    *,
    by_words_alone: bool,
) -> Scores:
    """`scope` is the whole wing, of which the spans may know only a part."""
    held: dict[int, frozenset[str]] = defaultdict(frozenset)
    for index, (_, text) in quotable.items():
        held[spans.place[index]] |= terms.terms(text)
    met = [
        i for i, (part, _) in quotable.items() if part is Part.RULE or subject.is_met_by(held[spans.place[i]])
    ]
    found, words = np.full(len(spans), NEVER), spans.matches.words
    if not met:
        return found
    closeness = _closeness(scope, spans, met)
    is_invited = subject.looks_back or (subject.asks and not subject.follows_on)
    for index in met:
        part, text = quotable[index]
        close = _in_its_letters(words, subject, terms.terms(text)) if by_words_alone else closeness[index]
        if part is Part.RULE:
            found[index] = min(close, _rule_applies(words, subject, text)) - _INTERRUPTS * subject.is_at_hand
        elif is_invited or by_words_alone:
            found[index] = close + _INVITED * subject.looks_back
        else:
            found[index] = min(close - _UNASKED, _covers(scope, words, subject, held[spans.place[index]]))
    return found


def _closeness(scope: Scope, spans: Candidates, quotable: list[int]) -> Scores:
    words = spans.matches.words
    weights = spans.matches.weights.reminder
    by_meaning = weights["alignment"] * spans.alignment + sum(
        weights[name] * value for name, value in circumstances(scope, spans, quotable).items()
    )
    by_words: Scores = np.full(len(spans), -9.0)
    if len(words.weights) > 2:
        exact = 10 * first_pass.exactness(spans.matches, spans.held)
        by_words = np.maximum(12 * (spans.coverage - 0.7), exact - 4)
    return np.where(spans.embedded, np.maximum(by_meaning, np.minimum(by_words, 0)), by_words)


def circumstances(scope: Scope, spans: Candidates, quotable: list[int]) -> dict[str, float]:
    words, grown = spans.matches.words, len(scope) / (len(scope) + _YOUNG)
    unheard = sum(words.weights[term] for term in words.unheard) / words.whole
    return {
        "base": 1,
        "cosine": float(spans.matches.meaning.cosine[spans.place[quotable]].max()),
        # With more words to match, the same alignment is less likely to be chance.
        "words": math.log(np.clip(len(words.weights), 1, 12)),
        # Words that the wing has never heard mean a new subject, once it has heard enough.
        "grown": grown,
        "unheard": grown * unheard,
        # The more a wing holds, the closer its best match is to any text.
        "size": math.log1p(min(len(scope), _GROWN) / 650),
    }


def _covers(scope: Scope, words: Words, subject: Subject, held: frozenset[str]) -> float:
    """A busy wing has something on every topic, so the passage must hold much of this very subject."""
    whole = sum(words.weights[word] for word in subject.words)
    share = sum(words.weights[word] for word in subject.words & held) / whole
    return _STEEP * (share - 0.65 * len(scope) / (len(scope) + _BUSY))


def _rule_applies(words: Words, subject: Subject, text: str) -> float:
    """A prompt about the work at hand is close to many rules. It must bring up what the rule is about."""
    if not subject.is_at_hand:
        return math.inf
    about = content(terms.terms(text))
    named = sum(words.rarity[word] for word in subject.words & about)
    return _STEEP * (named - max(0.6, (0.05 if subject.is_brief else 0.25) * len(about)))


def _in_its_letters(words: Words, subject: Subject, held: frozenset[str]) -> float:
    """How much of the prompt's writing the passage holds. Pairs of characters overlap, so letters are counted."""
    stems = {term[:_STEM] for term in held}
    units = [word for word in subject.words if len(word) > 1 and not _HIRAGANA.fullmatch(word)]
    letters: dict[object, float] = {}
    shared: dict[object, float] = {}
    for unit in units:
        for key in unit if len(unit) == 2 and unit[0] in words.weights else [unit]:
            letters[key] = max(letters.get(key, 0), words.rarity[unit])
            if unit[:_STEM] in stems:
                shared[key] = letters[key]
    if sum(unit[:_STEM] in stems for unit in units) < 2:
        return -9.0
    return _STEEP * (sum(shared.values()) / sum(letters.values()) - 0.35)


def _is_routine(spans: Candidates) -> bool:
    columns = spans.matches.scope.columns
    alike: NDArray[np.bool_] = (columns.role[spans.place] == ROLES["user"]) & (spans.cosine > _SAME_ASKING)
    # A complaint that comes a second time gains from what was found the first time. An order does not.
    fewest = 1 if ASKS_FOR_WORK.search(spans.matches.query.text) else 2
    return len(set(columns.session[spans.place[alike]].tolist())) >= fewest
