"""Someone else's words, passed on without quotation marks. After a change, raise `wording.VERSION`."""

import re

from stillroom_palace.knowledge.language import wording
from stillroom_palace.knowledge.language.spelling import regular

# How far before a sentence its attribution is looked for.
_REACH = 1500
_SAYS = r"(?:says?|said|saying|wrote|writes|replied|replies|announced|announces|reads|states|told (?:me|us))"
_LETTER = r"(?:e-?mail|message|letter|reply|announcement|notice|newsletter)"
_ATTRIBUTION = re.compile(
    rf"\b(?:(?:{_SAYS}|sent (?:me |us )?this)(?: this| the following| back| (?:in|on|to)(?: [\w'#]+){{1,3}})?"
    rf"|(?:{_LETTER}|got this|quote|forwarded) from(?: [\w'.@]+){{1,4}}|(?:\w+'s|their|his|her) {_LETTER}"
    r"|according to(?: [\w']+){1,4}):(?=\s)"
)
# Without a colon, "reads", "writes" and "states" are nouns more often than not.
_INDIRECT = re.compile(rf"\b(?!reads|writes|states){_SAYS},? (?:that )?(?=we\b)")
_ONESELF = re.compile(
    r"\b(?:i|we|you|the user|(?:as|like) \w+|(?:my|our) (?:rule|policy|convention|decision)s?|let me)"
    r"(?:'ve|'d|'m| have| had| am| just| already| always)* $"
)
_NO_ONE = re.compile(
    r"(?:^|[.!?,] |\n)(?:(?:with |all )?that (?:being )?said|(?:needless|just|safe) to say"
    r"|for (?:\w+ )?(?:reads|writes))[,: ]*(?:that )?$"
)
_CONCLUDES = re.compile(r"(?:^\W*|[,;—] ?| - )(?:(?:so|ok|okay|therefore)\b|let's)")
_AS_THE_WRITER = re.compile(r"\b(?:we|our|i|my)\b")
_GREETING = re.compile(r"(?:hi|hello|hey|dear)\b")


def is_reported(text: str, start: int, end: int) -> bool:
    before, words = regular(text[max(0, start - _REACH) : start]), regular(text[start:end])
    if (own := _last(_ATTRIBUTION, words) or _last(_INDIRECT, words)) is not None:
        # What comes before it, and what is concluded from it, is the speaker's own.
        return not (wording.read(words[: own - 1], "user") or _CONCLUDES.search(words[own:]))
    if (earlier := _last(_ATTRIBUTION, before)) is None or _CONCLUDES.match(words):
        return False
    passed_on = before[earlier:].lstrip()
    # Nothing marks where it ends. A letter runs on, and anything else is taken for one paragraph.
    if "\n\n" in passed_on and not _GREETING.match(passed_on):
        return False
    return not passed_on or bool(_AS_THE_WRITER.search(words))


def _last(cue: re.Pattern[str], words: str) -> int | None:
    """Return where the last attribution to someone else ends."""
    ends = [
        found.end()
        for found in cue.finditer(words)
        if not _ONESELF.search(words, max(0, found.start() - 40), found.start())
        and not _NO_ONE.search(words, max(0, found.start() - 40), found.end())
    ]
    return ends[-1] if ends else None
