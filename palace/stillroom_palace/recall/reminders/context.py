"""What a session's model has been told since its last compaction."""

from pydantic import BaseModel


class SessionMarks(BaseModel):
    """What a session's hooks have marked. Each is a Unix time, or 0 for never."""

    compacted_at: float = 0
    forked_at: float = 0


class Context(BaseModel):
    marks: SessionMarks = SessionMarks()
    shown: list[str] = []
    # The sessions that it is a fork of, whose `shown` it has taken over.
    parents: list[str] = []
    # Prompts that must still pass before the next reminder.
    cooldown: int = 0
