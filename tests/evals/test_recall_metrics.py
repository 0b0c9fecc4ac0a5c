"""The recall measurement scores what it says, and hides the labels from the product."""

import gzip
import json

import pytest

from evals.recall import sets
from evals.recall.corpus import HELD_OUT, TUNING, Question
from evals.recall.metrics import BUDGET, Passage, cut_to_budget, estimate, evidence_share, session_recall
from evals.recall.report import by_kind, by_split
from evals.recall.scoring import Answer, score
from stillroom import StillroomError


class Fixed:
    def __init__(self, *passages):
        self.answer = Answer(list(passages), 0.0)

    def ranked(self, question):
        return self.answer

    within_budget = ranked


def scores(set_name, system, **labels):
    question = Question("q", "why?", "fix", HELD_OUT, **labels)
    return {
        metric: found[question] for metric, found in score("x", system, set_name, [question]).scores.items()
    }


def from_sessions(names):
    return [Passage("", name) for name in names]


def test_a_session_takes_one_place_however_many_passages_it_has():
    passages = from_sessions([*"aaaaab", None, "c"])
    assert session_recall(passages, ["c", "z"], 3) == 0.5
    assert session_recall(passages, ["c", "z"], 2) == 0


def test_two_evidence_turns_in_one_session_are_one_gold_session():
    assert session_recall(from_sessions("a"), ["a", "a", "b"], 10) == 0.5


def test_evidence_counts_only_when_whole():
    passages = [Passage("we chose Post", "a"), Passage("gres. Redis stays.", "b")]
    assert evidence_share(passages, ["chose Postgres", "Redis stays"]) == 0.5


def test_the_last_passage_is_cut_at_the_budget():
    passages = [Passage("abc", "a"), Passage("def", "b"), Passage("ghi", "c")]
    assert cut_to_budget(passages, 5) == [Passage("abc", "a"), Passage("de", "b")]
    assert cut_to_budget(passages, 3) == [Passage("abc", "a")]


def test_locomo_wants_every_turn_and_coding_any_string():
    system = Fixed(Passage("one", "a"))
    assert scores("locomo", system, evidence=("one", "two"), sessions=("a",)) == {"R@10": 1, "grounded": 0.5}
    assert scores("coding", system, evidence=("one", "two")) == {"grounded": 1}


@pytest.mark.parametrize(("gold", "any_found", "all_found"), [("ae", 1, 1), ("af", 1, 0), ("f", 0, 0)])
def test_longmemeval_looks_at_five_sessions(gold, any_found, all_found):
    found = scores("longmemeval", Fixed(*from_sessions("abcdef")), sessions=tuple(gold))
    assert found == {"any@5": any_found, "all@5": all_found}


def test_a_system_that_overspends_is_refused():
    full = Passage("x" * BUDGET, "a")
    assert scores("coding", Fixed(full), evidence=("x",)) == {"grounded": 1}
    with pytest.raises(StillroomError, match="budget"):
        scores("coding", Fixed(full, Passage("x", "a")), evidence=("x",))


def test_a_prompt_that_should_recall_nothing_is_not_scored_as_a_search():
    assert scores("coding", Fixed()) == {}


def test_the_interval_repeats_and_matches_the_binomial_one():
    found = estimate([0.0, 1.0] * 200)
    assert found == estimate([0.0, 1.0] * 200)
    assert (found.low, found.mean, found.high) == pytest.approx((0.451, 0.5, 0.549), abs=0.006)


def test_means_are_broken_down_by_split_and_kind():
    labelled = [("fix", TUNING, 1.0), ("fix", HELD_OUT, 0.0), ("task", HELD_OUT, 0.5)]
    found = {Question(str(n), "", kind, split): value for n, (kind, split, value) in enumerate(labelled)}
    assert {name: e.mean for name, e in by_split(found).items()} == {"all": 0.5, TUNING: 1, HELD_OUT: 0.25}
    assert {name: e.n for name, e in by_kind(found).items()} == {"fix": 2, "task": 1}


def written(folder):
    return "".join(f"{path.relative_to(folder)}\n{path.read_text()}" for path in folder.rglob("*.jsonl"))


def test_locomo_transcripts_hold_dated_turns_and_no_annotation(tmp_path):
    conversation = {
        "speaker_a": "A",
        "session_1_date_time": "1:56 pm on 8 May, 2023",
        "session_1": [
            {"speaker": "A", "dia_id": "D1:1", "text": "Look. ", "blip_caption": "LABEL"},
            {"speaker": "B", "dia_id": "D1:2", "text": "A kiln!"},
        ],
    }
    asked = [{"question": "?", "category": 4, "evidence": ids} for ids in (["D1:1; D1:2", "D9:9"], [])]
    items = [
        {"sample_id": name, "conversation": conversation, "qa": asked, "observation": "LABEL"}
        for name in "xyz"
    ]
    (tmp_path / "locomo").mkdir()
    (tmp_path / "locomo/set.json").write_text(json.dumps(items))
    questions = sets.locomo(tmp_path, tmp_path / "out", None).questions
    assert [question.split for question in questions] == [TUNING, TUNING, HELD_OUT]
    assert questions[0].evidence == ("A: Look.", "B: A kiln!")
    text = written(tmp_path / "out")
    assert "B: A kiln!" in text and "2023-05-08T13:56" in text and "LABEL" not in text


def test_longmemeval_transcripts_do_not_give_the_gold_away(tmp_path):
    item = {
        "question": "?",
        "question_type": "multi-session",
        "question_date": "2023/12/21 (Thu) 21:31",
        "answer_session_ids": ["answer_1"],
        "haystack_session_ids": ["answer_1", "other", "other"],
        "haystack_dates": ["2023/08/11 (Fri) 15:58"] * 3,
        "haystack_sessions": [[{"role": "user", "content": text, "has_answer": True}] for text in "abb"],
    }
    (tmp_path / "longmemeval").mkdir()
    lines = "".join(json.dumps({**item, "question_id": name}) + "\n" for name in "xy")
    (tmp_path / "longmemeval/set.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    first, second = sets.longmemeval(tmp_path, out := tmp_path / "out", None).questions
    assert (first.split, second.split) == (TUNING, HELD_OUT)
    assert first.asked_at.startswith("2023-12-21T21:31")
    assert "answer" not in written(out)
    rows = [json.loads(line) for path in out.rglob("*.jsonl") for line in path.read_text().splitlines()]
    assert len({row["uuid"] for row in rows}) == 6
    assert [row["message"]["content"] for row in rows if row["sessionId"] in first.sessions] == ["a"]
