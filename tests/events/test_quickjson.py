"""The hooks' JSON agrees with the standard library's."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stillroom_events import quickjson

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@given(values, st.booleans())
def test_each_reads_what_the_other_writes(value, escaped):
    line = quickjson.dumps(value)
    assert line.isascii() and b"\n" not in line
    assert json.loads(line) == value
    assert quickjson.loads(json.dumps(value, ensure_ascii=escaped, indent=1).encode()) == value


@given(st.dictionaries(st.text(), values), st.integers(0))
def test_a_cut_or_continued_object_is_refused(value, cut):
    whole = quickjson.dumps(value)
    for broken in (whole[: cut % len(whole)], whole + b"{}"):
        with pytest.raises(ValueError):
            quickjson.loads(broken)


def test_half_an_emoji_survives():
    assert quickjson.loads(quickjson.dumps("\ud83d")) == "\ud83d"
