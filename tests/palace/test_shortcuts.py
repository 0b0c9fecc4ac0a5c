"""A shortcut gives what the long way does."""

import random
import re

from stillroom_events.masking import is_plain, mask, mask_as_format_1
from stillroom_events.masking.contexts import CONTEXTS
from stillroom_events.masking.patterns import TOKENS
from stillroom_palace.model import entries, terms
from stillroom_palace.model.sieve import Sieve


def test_a_sieve_admits_every_pattern_that_matches_a_part_of_the_text():
    chance = random.Random(1)
    pieces = [
        *"ab ,é",
        "ab",
        r"\b",
        r"\B",
        r"\w",
        r"\W",
        "[ab]",
        "[^a]",
        ".",
        r"(?![\w-])",
        r"(?<!\S)",
        "(?!a)",
        *(r"\?", r"\s", "[^é]", "B", "(?i:b)", "(?>a)", "^", "$"),
    ]

    def regex(depth):
        if not depth:
            return "".join(chance.choices(pieces, k=chance.randint(1, 3)))
        repeat = chance.choice(["", "", "?", "+", "{0,2}", "{2}", "*+", "+?"])
        return f"{regex(0)}(?:{regex(depth - 1)}|{regex(0)}){repeat}{regex(0)}"

    patterns = [re.compile(regex(chance.randint(0, 2)), chance.choice([0, 0, 0, re.I])) for _ in range(400)]
    sieve, matched, admitted = Sieve((pattern, pattern) for pattern in patterns), 0, 0
    for _ in range(300):
        text = "".join(chance.choices("aabbB  ,é1?\n\x1f\u2003\ud800", k=chance.randint(1, 12)))
        found = {pattern for pattern in patterns if pattern.search(text) or pattern.search(text[1:-1])}
        assert found <= sieve.admitted(text), text
        matched, admitted = matched + len(found), admitted + len(sieve.admitted(text))
    assert 5000 < matched < admitted < 300 * len(patterns) * 0.7


def test_a_texts_terms_are_those_of_its_tokens():
    chance = random.Random(2)
    pieces = [*"aB1_-./:@+# \n=→’…é中\u0338\ud800", "--", "getUser", "x" * 130, "\x1b[31m"]
    for _ in range(3000):
        text = "".join(chance.choices(pieces, k=chance.randint(0, 8)))
        assert terms.terms(text) == {term for token in terms.tokens(text) for term in terms.expand(token)}


def test_no_text_that_masking_changes_is_plain():
    samples = [re.sub("[«»]", "", pattern.sample) for pattern in (*TOKENS, *CONTEXTS)]
    samples += [f"{text[:9]}\x1b[1m{text[9:]}" for text in samples]
    for text in [
        *samples,
        "a <PRIVATE>plan",
        "kind: Secret\ndata:\n  pin: a2V0dGxl",
        "CREATE USER ann IDENTIFIED BY 'k3ttle-on';",
    ]:
        assert mask(text) == mask_as_format_1(text) == text or not is_plain(text)
        assert entries.is_plain(text) == is_plain(text)
    assert is_plain("The kettle is on.")
