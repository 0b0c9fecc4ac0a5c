"""The question file, and the comparison with an earlier run."""

import pytest

from stillroom.local.diagnosis import comparison, question_file
from stillroom_events.errors import StillroomError
from stillroom_events.operations.diagnosis import Questions, Scorecard
from stillroom_events.readings import category, share

QUESTIONS = """\
version: 2
questions:
  - &first
    id: 1
    text: Où est le café?
    expected_sources: [no, 1.10, 2024-01-31, 0x1F, 12:30]
    min_hops: 2
    sme_category: cat_1
  - {<<: *first, id: two, expected_sources: alone, min_hops: }
  - {id: unanswerable, text: Who knows, expected_sources: []}
"""
BOMB = "a0: &a0 {k: v}\n" + "".join(f"a{n}: &a{n} {{<<: [{f'*a{n - 1},' * 9}]}}\n" for n in range(1, 30))
ONE = "questions:\n- id: q7\n  text: Why?\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_stay_as_they_were_typed(encoding):
    (first, second), [warning] = question_file.parse(QUESTIONS.replace("\n", "\r\n").encode(encoding))
    assert (first.id, first.text, first.min_hops) == ("1", "Où est le café?", 2)
    assert first.expected_sources == ["no", "1.10", "2024-01-31", "0x1F", "12:30"]
    assert (second.text, second.expected_sources, second.min_hops) == (first.text, ["alone"], 1)
    assert "left out" in warning


@pytest.mark.parametrize(
    "content, message",
    [
        ("", "needs a list under `questions`"),
        ("questions: [just text]", "question 1 needs"),
        (ONE, r"question 1 \(q7\): `expected_sources`"),
        (ONE + "  expected_sources:\n  - Step 1: begin", r"\(q7\).*quotes"),
        (ONE + "  expected_sources: ['  ']", r"\(q7\): `expected_sources`"),
        (ONE + "  expected_sources: a\n  min_hops: many", r"\(q7\): `min_hops`"),
        (ONE + "  expected_sources: a\n  id: q8", "line 5: `id` is given twice"),
        (
            ONE + "  expected_sources: a\n- {id: q7, text: b, expected_sources: c}",
            "question 2 has the id 'q7'",
        ),
        (ONE + "  expected_sources: !!python/object/apply:os.getpid []", "line 4: it is not valid YAML"),
        (ONE + "  min_hops: !!int many", "does not fit"),
        ("questions:\n\t- id: a", "line 2"),
        ("questions: \0", "control characters"),
        ("questions: &loop [*loop]", "too large"),
        pytest.param(BOMB, "too large", id="bomb"),
        pytest.param("- " * 2000, "nested too deeply", id="deep"),
    ],
)
def test_a_bad_file_gets_one_clear_line(content, message):
    with pytest.raises(StillroomError, match=message) as refusal:
        question_file.parse(content.encode())
    assert "\n" not in str(refusal.value)


def card(found, digest=None, **changes):
    def one(name, reading):
        return category(name, [share(reading, "", found, 60, reason="", sampled=True, threshold=0.5)])

    usual = {"measured_at": "2026-01-01T00:00:00+00:00", "version": "1", "palace_id": "p", "wing": None}
    usual |= {"drawers": 9, "max_chars": 4000, "sample": 60, "anchor": 9, "model": None}
    questions = Questions(source="derived", count=0, digest=digest, note="")
    categories = [one("lookup", "found"), one("archive", "as_of")]
    return Scorecard(**usual | changes, questions=questions, categories=categories)


@pytest.mark.parametrize(
    "now, verdicts",
    [
        (card(40), ["same", "same"]),
        (card(43), ["within noise", "within noise"]),
        (card(58, version="2"), ["better", "better"]),
        (card(10), ["worse", "worse"]),
        (card(58, digest="other"), ["not comparable", "better"]),
        (card(58, wing="shop"), ["not comparable", "not comparable"]),
        (card(58, palace_id="q"), ["not comparable", "not comparable"]),
    ],
)
def test_a_comparison_tells_change_from_noise_and_from_another_test(now, verdicts):
    comparison.compare(now, comparison.parse(card(40).model_dump_json().encode("utf-16")))
    earlier = [each.readings[0].earlier for each in now.categories]
    assert [each.verdict for each in earlier] == verdicts and earlier[0].value == 0.667
    assert bool(now.compared_with.differences) == ("not comparable" in verdicts)


@pytest.mark.parametrize(
    "content",
    ["", "[]", '{"error": "no worker"}', card(1).model_dump_json().replace("0.017", "NaN"), "[" * 100_000],
    ids=range(5),
)
def test_only_a_scorecard_can_be_compared_with(content):
    with pytest.raises(StillroomError, match="not the output of `stillroom diagnose --json`"):
        comparison.parse(content.encode())
