"""What the doctor learns of hooks: when a host last ran one, and how a trial session fared.

A trial session leaves no trace. It is known by its id, and its capture is answered in a file.
"""

import os

from stillroom_events.home import Home, file_name

SESSION_PREFIX = "stillroom-doctor-"
FOUND = "found"


def fired_path(home: Home, host: str) -> str:
    """The file is empty from an install until the host runs a hook. Its time is that of the later."""
    return home.join("run", f"{host}.fired")


def note_fired(home: Home, host: str, session_id: str) -> None:
    if not session_id.startswith(SESSION_PREFIX):
        try:
            with open(os.open(fired_path(home, host), os.O_WRONLY), "wb", buffering=0) as file:
                file.write(b"1")
        except OSError:
            pass  # No install made it, so the doctor does not ask.


def answer_path(home: Home, session_id: str) -> str:
    return home.join("run", f"{file_name(session_id)}.answer")


def answer(home: Home, session_id: str, outcome: str) -> None:
    try:
        with open(answer_path(home, session_id), "r+", encoding="utf-8") as file:
            file.write(outcome)
    except FileNotFoundError:
        pass  # The doctor has given up, and nobody would remove a new file.
