"""The passes that interpret what has been filed. Each works in short steps, and can start again from nothing."""

from stillroom_palace.knowledge import redating
from stillroom_palace.knowledge.curation import passes
from stillroom_palace.knowledge.graph import activity, choices
from stillroom_palace.knowledge.lessons import recurring
from stillroom_palace.palace import Palace
from stillroom_palace.store.tables import uses as tables

GRAPH_PASSES = (passes.read_new, choices.catch_up, activity.catch_up)
PASSES = (redating.catch_up, passes.while_scouts_read, *GRAPH_PASSES, passes.catch_up, recurring.catch_up)


def catch_up(palace: Palace, *, importing: bool = False) -> bool:
    """Take one step of the first pass that has work left, and return whether any has more.

    Lessons wait for an import's end, since each search for them covers a whole wing.
    """
    if importing:
        any(step(palace) for step in PASSES if step is not recurring.catch_up)
        return True
    return any(step(palace) for step in PASSES)


def start_again(palace: Palace) -> None:
    """Have every pass drop its work and redo it. What users and agents stated stays, and so do the vectors."""
    with palace.database.writing() as db:
        tables.start_again(db)
