"""Whether a user's sentence lays down a rule or only shapes the task at hand, by weights fitted to its words.

"Always" and "never" do not tell: in a talk about a design they mostly describe what is being built, and most rules
have neither. `python -m evals.curation.fit` writes the weights. After a change, raise `wording.VERSION`.
"""

import json
import re
from functools import cache
from itertools import pairwise
from pathlib import Path

from stillroom_palace.knowledge.language.spelling import regular
from stillroom_palace.knowledge.language.technologies import EVERYDAY, NAMES
from stillroom_palace.knowledge.language.wording import without_mentions
from stillroom_palace.model.terms import expand

WEIGHTS = Path(__file__).with_suffix(".json")
# The log odds that make a rule of a sentence: with a word such as "never", worded as an order, and with no such sign.
PLAUSIBLE, LIKELY, SURE = -0.5, 1.0, 2.75
_TOKEN = re.compile(r"\w+|[,?:]")
_LENGTH_STEP, _LENGTH_STEPS = 50, 5


def odds(sentence: str) -> float:
    """Return the log odds that it is a rule."""
    weights, found = _weights(), features(sentence)
    return weights[""] + scale(found) * sum(filter(None, map(weights.get, found)))


def features(sentence: str) -> set[str]:
    """Return its stems, their pairs, its length, and whether it names a tool."""
    said = _TOKEN.findall(without_mentions(regular(sentence)).replace("'", ""))
    stems = [expand(word)[0] if word.isalpha() else word if word in ",?:" else "x" for word in said]
    found = {*stems, *map(" ".join, pairwise(["^", *stems, "$"]))}
    found.add(f"<{min(len(sentence) // _LENGTH_STEP, _LENGTH_STEPS)}>")
    return found | {"<tool>" for word in said if word in NAMES and word not in EVERYDAY}


def scale(found: set[str]) -> float:
    """A long sentence says more, but not in proportion."""
    return float(len(found) ** -0.25)


@cache
def _weights() -> dict[str, float]:
    return dict(json.loads(WEIGHTS.read_bytes()))
