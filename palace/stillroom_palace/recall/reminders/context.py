"""What a session's model has been told since its last compaction."""

from pydantic import BaseModel

from stillroom_events.wire.callers import SessionMarks


class Context(BaseModel):
    marks: SessionMarks = SessionMarks()
    shown: list[str] = []
    # The sessions that it is a fork of, whose `shown` it has taken over.
    parents: list[str] = []
    # Prompts that must still pass before the next reminder.
    cooldown: int = 0
