"""What a third party's source imports. These names are public, and `docs/reference.md` has an example."""

from stillroom_events.errors import StillroomError
from stillroom_palace.model.entries import Content, Kind, Origin, Skip
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.transfer.reading.base import PENDING, Record, RewrittenSource, Source
from stillroom_palace.transfer.reading.jsonl import rows as json_lines
from stillroom_palace.transfer.reading.tools import describe_call, describe_result

__all__ = [
    "PENDING",
    "Content",
    "Cursor",
    "Kind",
    "Origin",
    "Record",
    "RewrittenSource",
    "Skip",
    "Source",
    "StillroomError",
    "describe_call",
    "describe_result",
    "json_lines",
]
