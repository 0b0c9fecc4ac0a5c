"""A shortcut gives what the long way does."""

import random
import re

from stillroom_events.masking import is_plain, mask, mask_as_format_1
from stillroom_events.masking.contexts import CONTEXTS
from stillroom_events.masking.patterns import TOKENS
from stillroom_palace.knowledge.language.sieve import Sieved
from stillroom_palace.model import terms


def test_a_sieved_pattern_finds_all_that_the_pattern_does():
    chance, sieved = random.Random(1), 0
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
    ]

    def regex(depth):
        if not depth:
            return "".join(chance.choices(pieces, k=chance.randint(1, 3)))
        repeat = chance.choice(["", "", "?", "+", "{0,2}"])
        return f"{regex(0)}(?:{regex(depth - 1)}|{regex(0)}){repeat}{regex(0)}"

    texts = ["".join(chance.choices("aabb  ,é1", k=chance.randint(1, 12))) for _ in range(300)]
    for _ in range(400):
        pattern = re.compile(rf"\b{regex(chance.randint(0, 2))}\b")
        sieve = Sieved(pattern)
        matched = [text for text in texts if pattern.search(text)]
        sieved += bool(matched and sieve.needs)
        assert all(map(sieve.search, matched)), pattern
    assert sieved > 20


def test_a_texts_terms_are_those_of_its_tokens():
    chance = random.Random(2)
    pieces = [*"aB1_-./:@+# \n=→’…é中\u0338\ud800", "--", "getUser", "x" * 130, "\x1b[31m"]
    for _ in range(3000):
        text = "".join(chance.choices(pieces, k=chance.randint(0, 8)))
        assert terms.terms(text) == {term for token in terms.tokens(text) for term in terms.expand(token)}


def test_no_text_that_masking_changes_is_plain():
    samples = [re.sub("[«»]", "", pattern.sample) for pattern in (*TOKENS, *CONTEXTS)]
    samples += [f"{text[:9]}\x1b[1m{text[9:]}" for text in samples]
    for text in [*samples, "a <PRIVATE>plan", "CREATE USER ann IDENTIFIED BY 'k3ttle-on';"]:
        assert mask(text) == mask_as_format_1(text) == text or not is_plain(text)
    assert is_plain("The kettle is on.")
