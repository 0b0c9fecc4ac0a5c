"""Asking one system a set's questions."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from tqdm import tqdm

from evals.recall.corpus import Question
from evals.recall.metrics import BUDGET, Passage, evidence_share, session_recall
from stillroom import StillroomError


@dataclass(frozen=True)
class Answer:
    passages: list[Passage]
    seconds: float


class System(Protocol):
    def ranked(self, question: Question) -> Answer:
        """Return a ranking that is deep enough for the session metrics."""
        ...

    def within_budget(self, question: Question) -> Answer:
        """Return what a model would get to read."""
        ...


@dataclass
class Row:
    """One system's scores, by metric and then by question, and its latency for each question."""

    system: str
    scores: dict[str, dict[Question, float]] = field(default_factory=dict)
    seconds: list[float] = field(default_factory=list)

    def add(self, metric: str, question: Question, value: float) -> None:
        self.scores.setdefault(metric, {})[question] = float(value)

    @property
    def median_ms(self) -> float:
        return 1000 * statistics.median(self.seconds)


def score(name: str, system: System, set_name: str, questions: Sequence[Question]) -> Row:
    """The latency is that of the search with a budget, in the sets that have one."""
    row = Row(name)
    for question in tqdm(
        [q for q in questions if q.answerable], f"{set_name}: {name}", leave=False, disable=None
    ):
        if set_name == "longmemeval":
            answer = system.ranked(question)
            found = session_recall(answer.passages, question.sessions, 5)
            row.add("any@5", question, found > 0)
            row.add("all@5", question, found == 1)
        else:
            if question.sessions:
                row.add(
                    "R@10", question, session_recall(system.ranked(question).passages, question.sessions, 10)
                )
            answer = system.within_budget(question)
            if (length := sum(len(passage.text) for passage in answer.passages)) > BUDGET:
                raise StillroomError(
                    f"{name} gave {length} characters for {question.id}; the budget is {BUDGET}"
                )
            share = evidence_share(answer.passages, question.evidence)
            # A coding item's strings are alternatives.
            row.add("grounded", question, share if set_name == "locomo" else share > 0)
        row.seconds.append(answer.seconds)
    return row
