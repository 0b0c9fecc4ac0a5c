"""The categories, and how important each makes a drawer."""

from enum import StrEnum


class Category(StrEnum):
    DECISION = "decision"
    ARCHITECTURE = "architecture"
    BLOCKER = "blocker"
    RESOLVED_BLOCKER = "resolved_blocker"
    DEPENDENCY = "dependency"
    PATTERN = "pattern"
    LESSON_LEARNED = "lesson_learned"


UNCATEGORISED = 0.40
DUPLICATE = 0.15
_BOOST = 0.10
_USER_EXPLICIT = 0.15
_BASE_AND_CAP = {
    Category.DECISION: (0.75, 1.0),
    Category.ARCHITECTURE: (0.70, 1.0),
    Category.BLOCKER: (0.65, 0.9),
    Category.RESOLVED_BLOCKER: (0.55, 0.8),
    Category.DEPENDENCY: (0.50, 0.8),
    Category.PATTERN: (0.50, 0.8),
    Category.LESSON_LEARNED: (0.45, 0.7),
}


def importance(category: Category | None, *, boosted: bool = False, user_explicit: bool = False) -> float:
    if category is None:
        return UNCATEGORISED
    base, cap = _BASE_AND_CAP[category]
    explicit = user_explicit and category is Category.DECISION
    return round(min(base + _BOOST * boosted + _USER_EXPLICIT * explicit, cap), 2)
