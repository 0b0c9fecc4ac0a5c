"""Delegation to the curator agent, for users who opted in. Without it, sessions stay on the curator's list."""

from __future__ import annotations

from stillroom_events import deadlines, log
from stillroom_events.errors import StillroomError
from stillroom_events.home import write_atomically
from stillroom_events.wire import channel
from stillroom_hooks.session import Session

# It quotes nothing from the palace: recalled text must never arrive as an instruction.
INSTRUCTION = (
    "Curate the sessions that await you in this project: store their decisions, correct the graph, "
    "settle contradictions, update the handoff, and clear each session from your list."
)
TURNS_BETWEEN = 10
# Less dialogue than this is not worth a model's run.
_FEWEST_CHARS = 80


def is_wanted(session: Session) -> bool:
    return not session.excluded and session.config.flag("curator_delegated")


def is_due(session: Session) -> bool:
    """Tell whether enough awaits the curator in this project."""
    try:
        listed = channel.call(
            session.home,
            "curator-list",
            {"project": session.project},
            settings=session.config.overrides,
            start_s=0,
            silence_s=deadlines.ANSWER_S,
        )
    except StillroomError as error:
        note_skipped(session, "mempalace_unavailable", detail=str(error))
        return False
    return bool(sum(waiting["chars"] for waiting in listed["sessions"]) >= _FEWEST_CHARS)


def note_skipped(session: Session, reason: str, **data: str) -> None:
    session.emit("coordination", "curator_skipped", ok=False, reason=reason, **data)


def note_delegated(session: Session) -> None:
    session.emit("coordination", "curator_delegated", prompt_preview=log.preview(INSTRUCTION))


def after_turn(session: Session, agent: str) -> str:
    """For a host that cannot delegate at a session's end: return the request to do so now, or nothing.

    It comes once early in a session, which covers the end of the one before, and then every few turns.
    """
    if not is_wanted(session):
        return ""
    path = session.home.context_file(session.id, "curator")
    turns = _turns_since_delegation(path) + 1
    due = turns >= TURNS_BETWEEN and is_due(session)
    # Written before asking: if it cannot be, nothing is asked, rather than again after every turn.
    write_atomically(path, b"%d" % (0 if due else turns))
    if not due:
        return ""
    note_delegated(session)
    return (
        f"The user has switched on Stillroom's curator. Start the `{agent}` subagent once, with this prompt, "
        f"and do nothing else: {INSTRUCTION}"
    )


def _turns_since_delegation(path: str) -> int:
    try:
        with open(path, "rb") as file:
            return int(file.read())
    except (FileNotFoundError, ValueError):
        return TURNS_BETWEEN
