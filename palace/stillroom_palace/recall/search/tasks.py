"""How well the task around each drawer matches. People recall a result by the work that it was part of."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stillroom_palace.recall.search.scope import Scope
from stillroom_palace.recall.search.signals import Scores


@dataclass(frozen=True)
class Tasks:
    """Arrays with one element a drawer in scope."""

    # Tells the tasks apart, counting from 0.
    number: NDArray[np.intp]
    # The query's words that the request holds, as bits.
    asked: NDArray[np.int64]
    # The best match in the task's dialogue.
    peak: Scores
    # It is of a reply that ended a turn, and if so how well the request matches.
    closes: NDArray[np.bool_]
    outcome: Scores

    @classmethod
    def match(cls, scope: Scope, held: NDArray[np.int64], strength: Scores) -> "Tasks":
        outline, drawers, spoken = scope.outline, scope.drawers, scope.is_dialogue
        tasks, task = np.unique(outline.task[drawers], return_inverse=True)
        requests, closes = outline.requests[drawers], outline.closes[drawers]
        asked, request, peak = np.zeros(len(tasks), np.int64), np.zeros(len(tasks)), np.zeros(len(tasks))
        np.bitwise_or.at(asked, task[requests], held[requests])
        np.maximum.at(request, task[requests], strength[requests])
        np.maximum.at(peak, task[spoken], strength[spoken])
        return cls(task, asked[task], peak[task], closes, closes * request[task])
