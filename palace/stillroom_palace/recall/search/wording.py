"""What the wording of a question asks for, and whether that of a span offers it. The cues are English."""

import re
from enum import IntFlag, auto
from itertools import pairwise

from stillroom_palace.model import terms

ASKS_WHY = re.compile(r"\b(?:why|how come|reasons?|caus(?:e|ed|ing)|what (?:was|is|went) wrong)\b", re.I)
ASKS_OWN_WORDS = re.compile(
    r"\b(?:did|have|had|was) i\b|\bi (?:said|asked|told|wanted|gave|mentioned)\b", re.I
)
ASKS_WHAT_WAS_DONE = re.compile(r"\b(?:(?:how|what) (?:did|have) (?:we|you|i)|how (?:was|were))\b", re.I)
ASKS_HOW_MUCH = re.compile(
    r"\bhow (?:many|much|big|long|large|far|fast|slow|often)\b"
    r"|\b(?:what|which)\b.{0,40}\b(?:count|number|size|version|port|limit)s?\b",
    re.I,
)
# Not the number of a line in a listing.
GIVES_A_FIGURE = re.compile(r"(?<![\w/:-])\d++(?![\t→:])")
TROUBLE = re.compile(
    r"(?<!\b0 )(?:error|exception|\b(?:fail(?!over)|crash|warn|complain|wrong|broken?\b|refus|reject|denied"
    r"|fatal|panic|traceback))",
    re.I,
)
GIVES_A_REASON = re.compile(
    r"\b(?:because|since|due to|caus(?:e|es|ed|ing)|reason|so that|which means|that's why|to (?:avoid|prevent)"
    r"|the (?:issue|problem|bug|culprit))\b",
    re.I,
)
ANNOUNCES = re.compile(r"\W*(?:\w+[,.!] )?(?:now,? )?(?:let me|let's|i'll|i will|i need to)\b", re.I)


class Form(IntFlag):
    # It introduces or asks what other text then says.
    OPENING = auto()
    LISTING = auto()
    # It denies, limits or explains.
    POINT = auto()
    # It names a piece of code in mid-sentence.
    NAME = auto()


_POINT = frozenset(
    terms.stem(word)
    for word in "not no t never only but instead without must because since so otherwise means cause prevent".split()
)


def form_of(text: str, held: frozenset[str]) -> int:
    """`held` is the text's terms."""
    is_fenced = "```" in text
    return int(
        Form.OPENING * text.rstrip(" *\n").endswith((":", "?", "：", "？"))
        | Form.LISTING * (is_fenced or text.startswith(("  ", "\t")))
        | Form.POINT * (" — " in text or not _POINT.isdisjoint(held))
        | Form.NAME * ("`" in text and not is_fenced)
    )


def pairs(text: str) -> set[frozenset[str]]:
    """Return the words that stand side by side, in either order and whatever small words are between them."""
    words = (word for word in terms.WORD.findall(text) if word.lower() not in terms.STOP_WORDS)
    stems = (stem for word in words for stem in terms.expand(word)[1:] or terms.expand(word))
    return set(map(frozenset, pairwise(stems)))
