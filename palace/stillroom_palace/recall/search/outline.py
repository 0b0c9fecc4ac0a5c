"""Where tasks begin and end, told from the catalog alone, since a search cannot read every prompt."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stillroom_palace.index.catalog import KINDS, ROLES, Columns, Selection
from stillroom_palace.model.entries import RESULT_KINDS, Kind

# In characters. So few words only steer the task at hand, and so do a few more in answer to a question.
_STEERS, _ANSWERS = 15, 40
# A long request names its subject at its start.
_OPENING_PARTS = 2
_IS_RESULT = np.array([kind in RESULT_KINDS for kind in Kind])


@dataclass(frozen=True)
class Outline:
    """Arrays indexed by drawer number. Parallel calls, and parallel subagents, may be taken for each other."""

    # The first drawer of the task that it belongs to.
    task: NDArray[np.intp]
    # It is the start of that task's request, or of what steered it: in Chinese, a whole request is as short.
    requests: NDArray[np.bool_]
    # It is of a reply with which the agent ended its turn.
    closes: NDArray[np.bool_]
    # For a result, the last drawer of its call. Otherwise 0.
    call: NDArray[np.intp]

    @classmethod
    def flat(cls, size: int) -> "Outline":
        return cls(
            np.arange(size), np.zeros(size, np.bool_), np.zeros(size, np.bool_), np.zeros(size, np.intp)
        )

    @classmethod
    def of(cls, everything: Columns, sessions: NDArray[np.int32]) -> "Outline":
        """Outline these sessions whole: what a filter leaves out still ends a task."""
        wanted = np.zeros(everything.session.max() + 1, np.bool_)
        wanted[sessions] = True
        drawers = np.flatnonzero(wanted[everything.session] & (everything.chars > 0))
        threads = threads_of(Selection(everything, drawers))
        order = np.argsort(threads, kind="stable")
        walk, outline = drawers[order], cls.flat(len(everything.chars))
        columns, begins = Selection(everything, walk), np.diff(threads[order], prepend=-1) != 0
        by_tool, by_agent = columns.role == ROLES["tool"], columns.role == ROLES["assistant"]
        is_first, is_message = (columns.part == 0) | begins, columns.kind == KINDS[Kind.MESSAGE]
        # A plan that opens a session, and a subagent's instructions, stand in for the user's words.
        asks = ((columns.role == ROLES["user"]) & (columns.kind != KINDS[Kind.FEEDBACK])) | (
            by_agent & np.isin(columns.kind, (KINDS[Kind.PLAN], KINDS[Kind.DELEGATION]))
        )
        steers = is_message & (columns.chars <= np.where(np.roll(columns.asks, 1), _ANSWERS, _STEERS))
        opens = begins | (asks & is_first & ~steers)
        outline.task[walk] = walk[last_marked(opens)]
        outline.requests[walk] = asks & (columns.part < _OPENING_PARTS)
        # A hook may file the reply before the transcript shows the thinking that led to it.
        steps = begins | (is_first & (columns.kind != KINDS[Kind.THINKING]))
        ends_turn = np.append((asks | begins)[steps][1:], True)
        outline.closes[walk] = by_agent & is_message & ends_turn[np.cumsum(steps) - 1]
        is_result = _IS_RESULT[columns.kind]
        is_call = by_tool & ~is_result
        call = last_marked(begins | asks | is_call)
        outline.call[walk] = walk[call] * (is_result & is_call[call])
        return outline


def threads_of(columns: Columns) -> NDArray[np.integer]:
    """Number the conversations: a session's subagents have one of their own."""
    return np.asarray(columns.session * 2 + columns.by_subagent)


def last_marked(marked: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Return the position of the last mark at or before each position, or -1."""
    return np.maximum.accumulate(np.where(marked, np.arange(len(marked)), -1))
