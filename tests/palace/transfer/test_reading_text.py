"""Splitting passages and reading JSON Lines lose nothing."""

import json
import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from stillroom_palace.model import passages
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.transfer.reading import jsonl
from stillroom_palace.transfer.reading.base import PENDING


@given(st.text(st.sampled_from("ab .\n#,。\r") | st.characters(), min_size=1), st.integers(1, 30))
def test_passages_fit_the_limit_and_join_back(text, limit):
    parts = passages.split(text, limit)
    assert "".join(parts) == text
    assert all(0 < len(part) <= limit for part in parts)


def test_a_paragraph_break_is_preferred_to_a_later_sentence_end():
    text = "The first paragraph.\n\nThe second. It goes on for a while."
    assert passages.split(text, 40)[0] == "The first paragraph.\n\n"


@given(
    st.lists(st.dictionaries(st.text(max_size=3), st.text(max_size=5), max_size=2), max_size=5),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
    st.lists(st.integers(0, 150), max_size=8),
)
def test_a_file_read_as_it_grows_gives_each_row_once_with_its_line(rows, ending, encoding, cuts):
    whole = "".join(json.dumps(row, ensure_ascii=False) + ending for row in rows).encode(encoding)
    cursor, read = Cursor(), []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.jsonl")
        for cut in [*sorted(cuts), len(whole)]:
            path.write_bytes(whole[:cut])
            read += [(cursor.line, row) for row in jsonl.rows(path, cursor) if row is not PENDING]
    assert read == [(1 + number * ending.count("\n"), row) for number, row in enumerate(rows)]
