"""What a relay tells the server about its caller, in place of a folder and files that the server could read.

Machines are updated one at a time, so this is a lasting contract. A new field needs a default, and an older server
ignores it. A change that an older server must not ignore needs a new `CALLER_FORMAT`.
"""

from typing import Any

from pydantic import BaseModel, Field, field_validator

from stillroom_events.home.project import ELSEWHERE, NO_PROJECT
from stillroom_events.settings import PER_CALL

HEADER = "X-Stillroom-Caller"
CALLER_FORMAT = 1
# The others name the caller's folders, or concern its files.
SENT_SETTINGS = PER_CALL - {"exclude", "setup_if_missing", "handoff_on_end"}


class SessionMarks(BaseModel):
    """What a session's hooks have marked on their own machine. Each is a Unix time, or 0 for never."""

    compacted_at: float = Field(default=0, allow_inf_nan=False)
    forked_at: float = Field(default=0, allow_inf_nan=False)


class DistantCaller(BaseModel):
    format: int = CALLER_FORMAT
    # A stand-in for the project's folder, from `wings.portable`.
    project: str
    settings: dict[str, bool | int | float | str] = {}
    marks: SessionMarks = SessionMarks()
    # The caller came to the relay with a read-only key.
    read_only: bool = False

    @field_validator("format")
    @classmethod
    def _is_known(cls, number: int) -> int:
        if number > CALLER_FORMAT:
            raise ValueError("the relay is newer; update Stillroom on the palace's machine")
        return number

    @field_validator("project")
    @classmethod
    def _names_no_folder_here(cls, project: str) -> str:
        if project != NO_PROJECT and not project.startswith(ELSEWHERE):
            raise ValueError("it must be a stand-in for a folder, and no path")
        return project

    @field_validator("settings")
    @classmethod
    def _only_the_callers_own(cls, settings: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in settings.items() if key in SENT_SETTINGS}
