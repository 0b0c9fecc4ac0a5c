"""Finding the parts of a Markdown text."""

import random

import pytest

from stillroom_palace.transfer.markdown import blocks
from stillroom_palace.transfer.reading.outline import parts

LINES = (
    *("# Title", "Title", "===", "---", "", "", "- item", "  - inner", "• pasted", "1. first", "    code"),
    *("```", "~~~", "> quoted", "<div>", "[name]: https://example.com", "| a | b |", "a\rb", "plain words"),
)


def test_every_line_with_words_is_in_exactly_one_part():
    chance = random.Random(1)
    for _ in range(500):
        lines = chance.choices(LINES, k=chance.randint(1, 12))
        covered = [n for part in parts(lines) for n in range(part.start, part.end)]
        assert covered == sorted(set(covered))
        assert {n for n, line in enumerate(lines) if any(map(str.isalpha, line))} <= set(covered), lines


def test_a_heading_in_code_is_none_and_a_ruled_off_paragraph_is_no_heading():
    lines = ["# Setup", "```sh", "# install", "```", "", "Two lines", "of text", "---"]
    assert [part.shape for part in parts(lines)] == ["heading", "code", "paragraph"]


def test_front_matter_that_is_not_quite_yaml_is_read_as_typed():
    written = [
        "Wing: @acme/web",
        "room: 'bob''s' # a comment",
        "superseded_by: [[new]]",
        "date: null",
        "a: b: c",
    ]
    assert blocks.fields_of(written) == {"wing": "@acme/web", "room": "bob's", "superseded_by": "[[new]]"}


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *((text, text) for text in ("#general", "issue #12", "!urgent", "&co", "|")),
        ("[[new]] # a comment", "[[new]]"),
        ("# a comment", None),
        ('"null"', "null"),
        (r'"\ud83c\udf75 tea"', "🍵 tea"),
        (r'"C:\docs"', r"C:\docs"),
        (r'"\UFFFFFFFF"', r"\UFFFFFFFF"),
    ],
)
def test_a_field_loses_no_word_to_yamls_own_signs(written, meant):
    assert blocks.fields_of([f"room: {written}"]).get("room") == meant


def cut(lines):
    return [(block.titles, block.lines) for block in blocks.blocks(enumerate(lines), whole=False)]


def test_a_deep_list_does_not_swallow_what_follows_it():
    deep = [f"{'  ' * depth}- step" for depth in range(30)]
    assert cut([*deep, "- last", "# Next", "- one"]) == [
        ([], ["step", *deep[1:]]),
        ([], ["last"]),
        (["Next"], ["one"]),
    ]


def test_only_a_lists_own_marker_is_taken_off():
    lines = ["•\xa0one", "•\ttwo", "", "3. three", "", "2024. We moved."]
    assert [own for _, own in cut(lines)] == [["one"], ["two"], ["three"], ["2024. We moved."]]
