"""What a prompt is reminded of, through the library and with the real model."""

from datetime import UTC, datetime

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


def test_a_reply_that_repeats_a_replaced_decision_does_not_come(library):
    slow, reply = (
        "The checkout page is super slow",
        "Orders are stored in MongoDB, so I added a compound index.",
    )
    library.session("We decided to use MongoDB for orders.", on="2025-01-01").session(slow, assistant(reply))
    assert reminded(library.embed(), "why is the checkout page so slow?") == [slow, reply]
    library.session("We decided to switch orders from MongoDB to PostgreSQL.", on="2025-02-01").embed()
    while derived.catch_up(library.palace):
        pass
    assert reminded(library, "why is the checkout page so slow?") == [slow]


def test_a_reply_that_the_session_gave_since_its_compaction_does_not_come(library):
    library.session(SLOW, name="own", on="2025-01-15")
    library.session(assistant(CAUSE), *(output(f"step {n}") for n in range(50)), name="own", on="2025-01-17")
    known = InContext("own", datetime(2025, 1, 16, tzinfo=UTC).timestamp(), [])
    found = by_topic.recollect(library.embed().palace, "shop", WHY_SLOW, known, 800, library.model)
    assert [memory.text for memory in found.memories] == [SLOW]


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
    assert answer in reminded(library, "Do we run the tests with make?")


def test_a_loose_match_counts_for_less_in_a_large_wing(library):
    for wing in ("small", "large"):
        library.sessions([topic.distractor for topic in corpus.TOPICS] + [CAUSE], wing=wing)
    library.session(*(output(f"build step {number} done") for number in range(3000)), wing="large").embed()
    loose = "reorder the layers of the wedding cake"
    assert recollect(library, loose, "large").confidence < recollect(library, loose, "small").confidence / 2
    assert recollect(library, "why did the layer cache never hit?", "large").confidence > 0.9
