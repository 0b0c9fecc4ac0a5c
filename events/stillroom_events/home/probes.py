"""Trial sessions, which leave no trace. They are known by their id, and a capture is answered in a file."""

from stillroom_events.home import Home, file_name

SESSION_PREFIX = "stillroom-doctor-"
FOUND = "found"


def answer_path(home: Home, session_id: str) -> str:
    return home.join("run", f"{file_name(session_id)}.answer")


def answer(home: Home, session_id: str, outcome: str) -> None:
    try:
        with open(answer_path(home, session_id), "r+", encoding="utf-8") as file:
            file.write(outcome)
    except FileNotFoundError:
        pass  # The doctor has given up, and nobody would remove a new file.
