"""The passes that interpret what has been filed. Each works in short steps, and can start again from nothing."""

from stillroom_palace.curation import statements
from stillroom_palace.palace import Palace

PASSES = (statements.catch_up,)


def catch_up(palace: Palace) -> bool:
    """Take one step of the first pass that has work left, and return whether any has more."""
    return any(step(palace) for step in PASSES)
