"""What a prompt is reminded of, through the library and with the real model."""

import pytest

from stillroom_palace import derived
from stillroom_palace.interject import by_topic
from stillroom_palace.interject.memories import InContext
from tests.recall import corpus
from tests.recall.library import assistant, output

SLOW = "The docker build is super slow"
CAUSE = "COPY came before npm ci, so the layer cache never hit. I reordered them."
WHY_SLOW = "why is the docker build so slow?"


def recollect(library, prompt, wing="shop", max_chars=800):
    return by_topic.recollect(library.palace, wing, prompt, InContext(None, 0, []), max_chars, library.model)


def reminded(library, prompt, **options):
    found = recollect(library, prompt, **options)
    return [memory.text for memory in found.memories] if found else []


def test_an_old_complaint_brings_the_reply_that_closed_its_turn(library):
    later = ("Now add a footer to the invoice", assistant("The footer shows the VAT number and our address."))
    library.session(SLOW, assistant("I'll take a look."), output("ok"), assistant(CAUSE), *later).embed()
    assert reminded(library, WHY_SLOW) == [SLOW, CAUSE]
    assert sum(map(len, reminded(library, WHY_SLOW, max_chars=100))) <= 100


def test_a_reply_takes_the_place_of_a_second_asking(library):
    for asked in (SLOW, "Our docker build has got really slow"):
        library.session(asked, assistant("I'll take a look."), assistant(CAUSE))
    assert CAUSE in reminded(library.embed(), WHY_SLOW)


def test_a_request_that_was_only_acknowledged_or_never_answered_comes_alone(library):
    library.session(SLOW, assistant("Understood."), wing="acknowledged")
    library.session(
        SLOW, "Never mind, fix the footer", assistant(CAUSE.replace("npm", "yarn")), wing="cut-off"
    )
    for wing in ("acknowledged", "cut-off"):
        assert reminded(library.embed(), WHY_SLOW, wing=wing) == [SLOW]


@pytest.mark.parametrize(
    "prompt",
    [
        "Run the tests and fix whatever fails",
        "looks good, continue with the next step",
        "commit this and push it",
    ],
)
def test_a_routine_prompt_is_not_told_how_it_went_last_time(library, prompt):
    library.session("Please run the tests and fix anything that fails", assistant("All 112 tests pass now."))
    library.session("Looks good, please continue with the following step", assistant("On to the CSV parser."))
    library.session("Commit this and push it to the remote", assistant("Committed as 9ab12cd and pushed."))
    assert reminded(library.embed(), prompt) == []


def test_a_routine_prompt_still_brings_a_rule_and_a_question_its_answer(library):
    rule, answer = "We decided to run the tests with nox.", "To run the tests, call make verify."
    library.session(rule, on="2025-01-01").session("Tidy up", assistant(answer)).embed()
    while derived.catch_up(library.palace):
        pass
    assert reminded(library, "Please run all of the tests again") == [rule]
    assert answer in reminded(library, "How do we run the tests?")


def test_a_loose_match_counts_for_less_in_a_large_wing(library):
    for wing in ("small", "large"):
        library.sessions([topic.distractor for topic in corpus.TOPICS] + [CAUSE], wing=wing)
    library.session(*(output(f"build step {number} done") for number in range(3000)), wing="large").embed()
    loose = "reorder the layers of the wedding cake"
    assert recollect(library, loose, "large").confidence < recollect(library, loose, "small").confidence / 2
    assert recollect(library, "why did the layer cache never hit?", "large").confidence > 0.9
