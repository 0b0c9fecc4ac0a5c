import pytest

from stillroom_events.wire.amplifier_messages import typed
from stillroom_hooks.hosts.amplifier.messages import Reader

ASKED, REDACTED = "Ship it on 2026-03-01.", "Ship it on [REDACTED:PII]."
REPLY = {"role": "assistant", "content": "Will do."}


def block(text):
    return f'<context_file paths="@NOTES.md">\n{text}\n</context_file>\n\n'


def test_a_prompt_that_another_hook_rewrote_is_filed_once_as_it_was_typed():
    reader = Reader()
    said = reader.at_prompt([], REDACTED) + reader.read([{"role": "user", "content": ASKED}, REPLY])
    assert [one.text for one in said] == [ASKED, "Will do."]


def test_a_prompt_that_is_never_seen_in_the_context_is_filed_from_its_event():
    reader = Reader()
    assert [one.text for one in reader.at_prompt([], ASKED) + reader.read([REPLY])] == [ASKED, "Will do."]


@pytest.mark.parametrize("file", ["Notes", "It ends with </context_file>.", f"So:\n{block('inner')}More"])
def test_mentioned_files_are_left_out_whatever_they_hold(file):
    words = f"Why does this appear?\n{block('quoted')}"
    assert typed(block(file) + block("Second") + words) == words
