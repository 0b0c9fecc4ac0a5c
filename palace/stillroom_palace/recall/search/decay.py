"""How drawers fade. Freshness is computed when it is needed, so it is right even if no pass ever runs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stillroom_palace.model.entries import Kind

DAY_S = 86_400.0
DECISION_HALF_LIFE_DAYS = 365
HALF_LIFE_DAYS = {
    Kind.NOTE: DECISION_HALF_LIFE_DAYS,
    Kind.FILE: 180,
    Kind.PLAN: 60,
    Kind.FEEDBACK: 60,
    Kind.MESSAGE: 30,
    Kind.EDIT: 30,
    Kind.ERROR: 14,
    Kind.THINKING: 14,
    Kind.DELEGATION: 14,
}
NOISE_HALF_LIFE_DAYS = 7
_BY_KIND_CODE = np.array([HALF_LIFE_DAYS.get(kind, NOISE_HALF_LIFE_DAYS) for kind in Kind], np.float64)


def freshness(
    kind_codes: NDArray[np.integer[Any]],
    is_decision: NDArray[Any],
    authored_at: NDArray[np.float64],
    used_at: NDArray[np.float64],
    pinned: NDArray[Any],
    now: float,
) -> NDArray[np.float64]:
    """Return 1 for what is new, just used or pinned, halving with each half-life since.

    `used_at` is 0 for a drawer never used. A use after `now` has not happened yet, and does not count.
    """
    since = np.maximum(authored_at, np.where(used_at <= now, used_at, 0))
    half_life = np.where(is_decision, DECISION_HALF_LIFE_DAYS, _BY_KIND_CODE[kind_codes]) * DAY_S
    return np.where(pinned, 1.0, np.exp2(-np.maximum(now - since, 0) / half_life))
