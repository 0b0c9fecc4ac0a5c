"""What the wording of a question asks for, and whether that of a span offers it. The cues are English."""

import re
from itertools import pairwise

from stillroom_palace.model import terms

ASKS_WHY = re.compile(r"\b(?:why|how come|reasons?|caus(?:e|ed|ing)|what (?:was|is|went) wrong)\b", re.I)
ASKS_OWN_WORDS = re.compile(
    r"\b(?:did|have|had|was) i\b|\bi (?:said|asked|told|wanted|gave|mentioned)\b", re.I
)
GIVES_A_REASON = re.compile(
    r"\b(?:because|since|due to|caus(?:e|es|ed|ing)|reason|so that|which means|that's why|to (?:avoid|prevent)"
    r"|the (?:issue|problem|bug|culprit))\b",
    re.I,
)
ANNOUNCES = re.compile(r"\W*(?:\w+[,.!] )?(?:now,? )?(?:let me|let's|i'll|i will|i need to)\b", re.I)


def pairs(text: str) -> set[frozenset[str]]:
    """Return the words that stand side by side, in either order and whatever small words are between them."""
    words = (word for word in terms.WORD.findall(text) if word.lower() not in terms.STOP_WORDS)
    stems = (stem for word in words for stem in terms.expand(word)[1:] or terms.expand(word))
    return set(map(frozenset, pairwise(stems)))
