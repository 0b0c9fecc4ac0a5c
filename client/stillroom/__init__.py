"""Local-first, verbatim memory for coding agents. The names exported here are the whole Python API."""

from stillroom.client import Client
from stillroom_events import __version__
from stillroom_events.errors import StillroomError, WorkerUnavailable

__all__ = ["Client", "StillroomError", "WorkerUnavailable", "__version__"]
