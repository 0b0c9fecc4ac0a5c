"""Rules that no word such as "never" marks as one. After a change, raise `wording.VERSION`.

The weights know what rules are about, and so take a permission or a question about a rule for one too.
"""

import re

from stillroom_palace.knowledge.language import generality, phrasing, stance, wording

# With fewer words that name something, it only steers.
_FEWEST_NAMED = 2
# A ban on nothing but these holds the agent back until the next message: "don't edit any files, only review".
_ANY_WORK = phrasing.words_of("code file command write edit modify touch run read review answer")
_NOT_MEANT = wording.whole_words(r"whether|used to|(?<!i )would(?! rather)")
_WAIVES = re.compile(
    r"\b(?:don't|do not|no need to|needn't|stop) (?:\w+ to )?"
    r"(?:ask|wait|confirm|bother|check (?:with|before)"
    r"|run (?:the |any )?(?:tests|lint\w*|checks)\b(?! against| on| in))"
)
# After a word of restraint these forbid: "don't push without asking".
_ALLOWS = re.compile(
    r"\byou(?: can| may|(?:'re| are) (?:allowed|free))(?![\w'])|feel free|\bskip\b|without \w+ing"
)


def is_rule(sentence: str, least_odds: float) -> bool:
    if generality.odds(sentence) < least_odds:
        return False
    words = wording.meant(sentence)
    if wording.is_question(words) or _NOT_MEANT.search(wording.without_reason(words)):
        return False
    if wording.is_passing(words) or stance.is_stopgap(sentence, 0, len(sentence)):
        return False
    # A permission is given for one occasion, unless the user says otherwise.
    if _gives_leave(words):
        return False
    named = phrasing.words_of(wording.without_remarks(sentence))
    return len(named) >= _FEWEST_NAMED and not named <= _ANY_WORK


def _gives_leave(words: str) -> bool:
    if (allows := _ALLOWS.search(words)) and not phrasing.restrains(words[: allows.start()]):
        return True
    return bool(_WAIVES.search(words)) or phrasing.opens_with_grave_deed(words)
