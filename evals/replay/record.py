"""The record of a finished run, from which every figure and page is made."""

from pydantic import BaseModel


class Moment(BaseModel):
    """Something that happened in a session, with what its hook injected."""

    kind: str
    id: str
    at: float
    text: str = ""
    # Of a failed shell call.
    command: str = ""
    injected: str = ""


class Played(BaseModel):
    id: str
    branch: str
    filed_only: bool
    moments: list[Moment] = []


class Run(BaseModel):
    project: str
    sessions: list[Played]
    warnings: list[str] = []

    @property
    def measured(self) -> list[Played]:
        return [session for session in self.sessions if not session.filed_only]
