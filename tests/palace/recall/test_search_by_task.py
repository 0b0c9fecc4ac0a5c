"""A passage is found by the task that it came of."""

import pytest

from stillroom_palace.model.entries import Content, Kind
from stillroom_palace.recall.search import narrowing, search
from tests.palace.recall.library import assistant, output

ASKED = "what did we do to speed up the voucher page?"
REQUEST, OUTCOME = "Speed up the voucher page", "Totals now come from one SQL join."


def call(command):
    return Content("tool", Kind.CALL, command, room="bash")


def work(steps):
    return [
        step for n in range(steps) for step in (assistant(f"Step {n}."), call(f"ls {n}"), output(f"f{n}"))
    ]


def credit(library, stage="task", **options):
    return {hit.text: hit.why[stage] for hit in library.search(ASKED, explain=True, **options).results}


@pytest.mark.parametrize("is_wide", [False, True])
def test_an_outcome_is_found_by_its_request_alone(library, monkeypatch, is_wide):
    if is_wide:
        monkeypatch.setattr(narrowing, "WIDE", 10)
    unrelated = "Let me open the imprint page."
    library.session(
        *(REQUEST, *work(6), assistant(OUTCOME)),
        *("Translate the imprint into German", *work(6), assistant(unrelated), call("ls"), output("f")),
    )
    found = credit(library)
    assert max(found, key=found.get) == OUTCOME and found[unrelated] == 0


def test_assent_begins_no_task(library):
    library.session(
        REQUEST, assistant("Shall I change it?"), "yes please, go ahead", *work(2), assistant(OUTCOME)
    )
    assert credit(library)[OUTCOME] > 0


def test_a_filter_does_not_make_an_outcome_of_a_step(library):
    library.session(REQUEST, assistant("The page is slow."), *work(1), assistant("The page is quick."))
    whole, cut = credit(library, "answer"), credit(library, "answer", before="2025-01-15T12:00:03Z")
    assert whole["The page is quick."] > whole["The page is slow."] == cut["The page is slow."]


def test_a_result_is_not_found_by_another_tools_call(library):
    todo = Content("tool", Kind.TODO, "[x] lunch"), Content("tool", Kind.RECEIPT, "Todos modified")
    library.session("Run the suite again", call("pytest tests/voucher"), output("3 passed"), *todo)
    texts = library.texts("pytest voucher")
    assert "3 passed" in texts and "Todos modified" not in texts


def test_tool_output_is_found_by_the_request_that_it_came_of(library):
    for feature, passed in (("invoice export", 41), ("voucher redemption", 57), ("address lookup", 63)):
        steps = (
            assistant("On it."),
            assistant("Now the suite."),
            call("make check"),
            output(f"{passed} tests passed"),
            assistant("All done."),
        )
        library.session(f"Rewrite the {feature}", *steps, name="one long day")
    texts = library.embed().texts("how many tests passed after the voucher redemption rewrite?")
    assert next(text for text in texts if text.endswith("passed")) == "57 tests passed"


def test_thinking_that_is_filed_late_does_not_hide_an_outcome(library):
    library.session(REQUEST, *work(2), assistant(OUTCOME), Content("assistant", Kind.THINKING, "Hm."))
    assert OUTCOME in library.texts(ASKED)


def test_a_short_request_in_chinese_finds_its_outcome(library):
    library.session(
        "Translate the imprint", assistant("Done."), "加快优惠券页面", *work(2), assistant(OUTCOME)
    )
    assert OUTCOME in library.texts("优惠券页面")


def test_a_figure_in_a_project_file_is_not_taken_for_a_measurement(library):
    passage = "Failed uploads are retried with backoff. Requires Node 18."
    library.session(Content("file", Kind.FILE, passage))
    [hit] = library.search("how many times are failed uploads retried?", explain=True).results
    assert hit.why["answer"] == 0


def test_narrowing_a_wide_scope_does_not_change_how_well_a_session_matches(library, monkeypatch):
    library.session(REQUEST, *work(12), assistant(OUTCOME)).session(
        "Translate the imprint", *work(12)
    ).embed()
    whole = credit(library, "session")
    monkeypatch.setattr(narrowing, "WIDE", 10)
    monkeypatch.setattr(narrowing, "_BY_MEANING", 1)
    monkeypatch.setattr(search, "_DEEPEST", 1)
    assert credit(library, "session", limit=1)[REQUEST] == whole[REQUEST]
