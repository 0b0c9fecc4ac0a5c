"""A wing's other names, which are translated as a call arrives: those that it had, and MemPalace's spelling."""

from typing import Any

from stillroom_events import operations
from stillroom_palace.store import former_wings
from stillroom_palace.transfer.mempalace.drawers import WING_PREFIX, meant_wing
from stillroom_workers.writer.handlers.call import Call


def translated(call: Call, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    # What is erased must be named exactly.
    if not isinstance(wing := arguments.get("wing"), str) or operations.named(name).access == "destructive":
        return arguments
    with call.palace.database.reading() as db:
        wing = wing.strip()
        wing = meant_wing(db, wing) if wing.startswith(WING_PREFIX) else wing
        return {**arguments, "wing": former_wings.current(db, wing)}
