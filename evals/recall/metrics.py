"""What is scored for one question, and how sure a mean over questions is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

BUDGET = 4000
MOST_SESSIONS = 10
_RESAMPLES = 2000


@dataclass(frozen=True)
class Passage:
    text: str
    session: str | None


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float
    n: int

    def __str__(self) -> str:
        return f"{self.mean:.3f} [{self.low:.3f}, {self.high:.3f}]"


def first_sessions(passages: Iterable[Passage], count: int) -> list[str]:
    return list(dict.fromkeys(passage.session for passage in passages if passage.session))[:count]


def session_recall(passages: Iterable[Passage], gold: Iterable[str], count: int) -> float:
    """The share of the gold sessions among the first `count` distinct sessions."""
    wanted = set(gold)
    return len(wanted.intersection(first_sessions(passages, count))) / len(wanted)


def evidence_share(passages: Sequence[Passage], evidence: Sequence[str]) -> float:
    """The share of the evidence that appears whole. The halves of a string in two passages do not count."""
    return sum(any(text in passage.text for passage in passages) for text in evidence) / len(evidence)


def cut_to_budget(passages: Iterable[Passage], budget: int = BUDGET) -> list[Passage]:
    """For systems without a budget of their own: passages in order, the last one cut short."""
    kept = []
    for passage in passages:
        if budget <= 0:
            break
        kept.append(Passage(passage.text[:budget], passage.session))
        budget -= len(passage.text)
    return kept


def estimate(values: Sequence[float]) -> Estimate:
    """The mean with a 95% percentile bootstrap interval, seeded so that a run can be repeated."""
    means = np.random.default_rng(0).choice(values, (_RESAMPLES, len(values))).mean(axis=1)
    low, high = np.percentile(means, [2.5, 97.5])
    return Estimate(float(np.mean(values)), float(low), float(high), len(values))
