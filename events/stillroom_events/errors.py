"""The errors that a user is meant to read."""


class StillroomError(Exception):
    """A failure whose message is one line that names the cause."""


class WorkerUnavailable(StillroomError):
    """The worker could not be started, or did not answer in time."""


class WorkerStalled(WorkerUnavailable):
    """The worker's process is there, but shows no sign of life."""
