"""Casual typing, spelled the way that the rules expect. After a change, raise `wording.VERSION`."""

import re
from string import ascii_lowercase


def _slips(word: str) -> list[str]:
    """Return the word with an inner letter left out, or swapped with the next."""
    inner = range(1, len(word) - 1)
    return [word[:n] + rest + word[n + 2 :] for n in inner for rest in (word[n + 1], word[n + 1] + word[n])]


_SPELLED = {
    # A change hangs on these words, and no slip of theirs is another word in common use.
    **{slip: word for word in ("switch", "should", "instead", "replace") for slip in _slips(word)},
    **{
        word.replace("'", ""): word
        for word in """don't doesn't didn't isn't aren't wasn't weren't can't won't shouldn't couldn't wouldn't
        mustn't haven't hasn't we've i've i'm you're you've you'll they're that's""".split()
    },
    **dict.fromkeys(("pls", "plz"), "please"),
    "gonna": "going to",
    "wanna": "want to",
    "gotta": "have to",
    "thru": "through",
    "u": "you",
}
_CASUAL = re.compile(rf"(?<![^\s(])(?:{'|'.join(_SPELLED)})(?![\w'/-]|\.\w)")
_ASSENT = re.compile(r"^(?:(?:yeah?|yep|yup|yes|alright|sure|cool|hey|hm+|oh|nah|nope|btw|anyway|k+) )+")
# These are also words of their own, except where a clause starts: "Redis lets us", "the tests were failing".
_OPENING = re.compile(
    r"(?:^|(?<=[,;:—] )|(?<= - ))((?:(?:ok|okay|so|actually|now|then|no|please|from now on) )*)"
    r"(lets(?! (?:you|us|me|them|users?|the|an?) )|were(?= (?:not |now )?\w+ing\b)|id(?= rather| prefer)"
    r"|(?:ill|well)(?= (?:use|go with|switch|stick) ))\b"
)
_OPENERS = {"lets": "let's", "were": "we're", "id": "i'd", "ill": "i'll", "well": "we'll"}
_IRREGULAR = frozenset(map(str.encode, [*_SPELLED, *_OPENERS]))
_SPACED = bytes(byte if chr(byte) in ascii_lowercase else ord(" ") for byte in range(256))


def regular(text: str) -> str:
    """Return the text in lower case, with its apostrophes, and with "ok" for any opening "yeah" or "hmm"."""
    words = text.lower().replace("’", "'").replace("*", "")
    if _IRREGULAR.isdisjoint(words.encode(errors="replace").translate(_SPACED).split()):
        return _ASSENT.sub("ok ", words) if _ASSENT.match(words) else words
    words = _CASUAL.sub(lambda found: _SPELLED[found[0]], words)
    return _OPENING.sub(lambda found: found[1] + _OPENERS[found[2]], _ASSENT.sub("ok ", words))
