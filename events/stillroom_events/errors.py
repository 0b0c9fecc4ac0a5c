"""The errors that a user is meant to read."""


class StillroomError(Exception):
    """A failure whose message is one line that names the cause."""

    # It crosses the worker's socket with the message, and decides the status of an HTTP reply.
    kind = "failed"


class NotFound(StillroomError):
    """What the caller named does not exist."""

    kind = "not_found"


class InternalError(StillroomError):
    """The fault is Stillroom's, not the caller's."""

    kind = "internal"


class Unavailable(StillroomError):
    """The palace cannot be reached for now, and the call can be sent again."""

    kind = "unavailable"


class WorkerUnavailable(Unavailable):
    """The worker could not be started, or did not answer in time."""


class WorkerStalled(WorkerUnavailable):
    """The worker's process is there, but shows no sign of life."""


def of_kind(kind: str | None, message: str) -> StillroomError:
    """Make again an error that another process raised."""
    known = {error.kind: error for error in (NotFound, InternalError, Unavailable)}
    return known.get(kind or "", StillroomError)(message)
