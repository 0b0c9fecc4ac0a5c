"""The handler that writes the palace out."""

import os
from pathlib import Path

from stillroom_events.operations.export import EXPORT, Export, Exported
from stillroom_palace.knowledge import derived
from stillroom_palace.transfer import exporting
from stillroom_workers.writer.handlers.call import Call, handles
from stillroom_workers.writer.upkeep import Uses


@handles(EXPORT)
def export(call: Call, request: Export, uses: Uses) -> Exported:
    def report(done: int, total: int) -> None:
        call.report({"done": done, "total": total, "unit": "entries"})

    root = Path(call.cwd, os.path.expanduser(request.directory)).resolve()
    uses.store()
    # An entry's hall follows from curation, which lags behind an import.
    while request.format == "markdown" and derived.catch_up(call.palace):
        report(0, 0)
    return exporting.export(call.palace, root, request.format, request.wing, report)
