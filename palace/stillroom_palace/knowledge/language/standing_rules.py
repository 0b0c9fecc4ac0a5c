"""Standing rules about how to work, as something to do or not. After a change, raise `wording.VERSION`.

An order for the moment must never undo one, so what undoes it has to say that it lasts, and name the very same deed.
"""

import re
from typing import NamedTuple

from stillroom_palace.knowledge.language import generality, offhand
from stillroom_palace.model.terms import WORD, stem

_FOR_GOOD = re.compile(
    r"\b(?:from now on|going forward|from here on|any ?more|no longer|always|never|ever)\b"
)
_RULE = re.compile(
    r"(?:(?:ok|okay|so|and|also|actually|please|from now on|going forward|from here on),? )*"
    # "You never run the tests" is a complaint.
    r"(?:(?:you|we) (?:can|should|must) |we |you (?=don't (?:need|have) )|feel free to |it's (?:ok|okay|fine) to )?"
    r"(?P<ban>(?:(?:don't|do not|no longer|no) (?:need|have) to|don't|do not|never|no longer|not|stop) )?"
    r"(?P<deed>(?!(?:i|you|it|they)\b)[^,;:—]+)(?:[,;—] (?P<aside>.*))?"
)
# Few, since "before" and "after", or "to" and "from", make different deeds.
_FILLER = frozenset("a an the you we your our my please just".split())
_EXCEPTION = re.compile(r"(?:but|except|unless|only|if|when|as long as|in|on|for)\b")
_SHORTEST, _LONGEST = 2, 8


class Rule(NamedTuple):
    deed: str
    is_banned: bool
    # "Stop squashing commits" may be meant for good or for the moment.
    lasts: bool


def find(words: str) -> Rule | None:
    """Read a sentence as `wording.meant` gives it."""
    rule = _RULE.fullmatch(words.strip().rstrip(".!"))
    if not rule or _EXCEPTION.match(rule["aside"] or ""):
        return None
    lasts = bool(_FOR_GOOD.search(words[: rule.end("deed")]))
    least_odds = generality.LIKELY if rule["ban"] else generality.SURE
    if not (lasts or rule["ban"] == "stop " or offhand.is_rule(words, least_odds)):
        return None
    deed = [stem(word) for word in WORD.findall(_FOR_GOOD.sub("", rule["deed"])) if word not in _FILLER]
    # An "x" stands for something quoted, which two rules need not have in common.
    if not _SHORTEST <= len(deed) <= _LONGEST or "x" in deed:
        return None
    return Rule(f"to {' '.join(deed)}", bool(rule["ban"]), lasts)
