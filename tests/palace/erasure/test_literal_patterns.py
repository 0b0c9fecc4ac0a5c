"""A literal pattern finds text as it is shown, and names the stored characters that it stands for."""

import json
import random

import pytest

from stillroom_palace.erasure.literal import LiteralPattern

RED, OFF = "\x1b[01;31m\x1b[K", "\x1b[m\x1b[K"


def escaped(text):
    return json.dumps(text)[1:-1]


@pytest.mark.parametrize(
    ("pattern", "spelling"),
    [
        ("Jane Doe", f"Jane{OFF} Doe"),
        ("Jane Doe", f"Ja{RED}ne{OFF}\n   D{RED}oe"),
        ("Jane Doe", escaped(f"Jane{OFF}\nDoe")),
        ("Jane Doe", "Ja\xadne\u200b\xa0Doe"),
        ("Jane Doe", "Ja\x07ne Doe"),
        ("Jane Doe", "Ｊａｎｅ\u3000Ｄｏｅ"),
        ("O'Brien", "O’Brien"),
        ("O’Brien", "o'brien"),
        ("O'Brien", escaped("O’Brien")),
        ('say "hi"', escaped('say "hi"')),
        ("Smith-Jones", "Smith\u2011Jones"),
        ("José Núñez", escaped("JOSÉ NÚÑEZ")),
        ("José Núñez", escaped(escaped("Jose\u0301 Núñez"))),
        ("José", f"Jos\\u00{RED}E9"),
        ("𠮷田", escaped("𠮷田")),
        ("한국", "\u1112\u1161\u11ab\u1100\u116e\u11a8"),
        ("ꮳꮃꭹ", "ᏣᎳᎩ"),
        ("ガス", "ｶﾞｽ"),
        ("office strasse", "oﬃce Straße"),
        (r"C:\new\table", r"C:\new\table"),
        (r"C:\new\table", escaped(r"C:\new\table")),
        ("a.example/jane", r"a.example\/jane"),
        (r"Jos\u00e9", r"Jos\u00e9"),
        ("01;31m", "01;31m"),
    ],
)
def test_each_spelling_is_found_exactly_where_it_is_stored(pattern, spelling):
    before = f"{RED[5:]}ﬁ … \\u00e9\\n e\u0301{OFF} \\ud83d " * 20
    literal, text = LiteralPattern(pattern), f"{before}{spelling}{OFF} ß"
    assert not literal.rules_out(text) and not literal.rules_out(spelling)
    assert literal.spans(text) == [(len(before), len(before) + len(spelling))]


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        ("Jane Doe", f"Jane{OFF}Doe"),
        ("Jane Doe", "Jane and Doe"),
        (" Jane ", "Mary-Jane Doe"),
        ("cafe", escaped("café")),
        ("café", "cafe"),
        ("하", "한"),
        ("O'Brien", "OBrien"),
        (r"a\n", "a\nb a b"),
        ("\u200b", "plain"),
        ("a.c", "abc"),
    ],
)
def test_other_text_is_not_found(pattern, text):
    assert LiteralPattern(pattern).spans(text) == []


def test_any_run_of_whole_letters_is_found_in_its_own_text():
    letters = [*"aZ \n\\un0é’ßİΣ한ㅋㅠ…\u200b😀", "e\u0301", "\\u00e9", "ｶﾞ", RED]
    chance = random.Random(1)
    for _ in range(500):
        parts = ["".join(chance.choices(letters, k=count)) for count in (chance.randrange(200), 5, 5)]
        pattern = f"<{parts[1]}>"
        literal, text = LiteralPattern(pattern), f"{parts[0]}{pattern} {parts[2]}"
        assert not literal.rules_out(text)
        assert literal.spans(text) == [(len(parts[0]), len(parts[0]) + len(pattern))]
