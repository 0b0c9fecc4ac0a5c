"""Reminders in the middle of a session. The worker decides; a hook only asks, and never waits long."""

from __future__ import annotations

from stillroom_events.errors import StillroomError
from stillroom_events.home import write_atomically
from stillroom_hooks.session import Session

_LONGEST_TEXT = 20_000
_SUBJECT_FIELDS = ("file_path", "notebook_path", "command", "path")
# Trigger: its setting, and the fewest characters worth asking about.
_TRIGGERS = {
    "prompt_submit": ("interject_on_prompt", 20),
    "tool_pre": ("interject_on_tool", 4),
    "orchestrator_complete": ("interject_on_completion", 50),
}


def interject(session: Session, trigger: str, text: str) -> str:
    """Return the text to inject, which is usually empty."""
    setting, shortest = _TRIGGERS[trigger]
    if session.excluded:
        reason = "excluded"
    elif not session.config.flag(setting):
        reason = "disabled"
    # Counted in bytes, since a few characters of Chinese say as much as a line of English.
    elif len(text.strip().encode(errors="replace")) < shortest:
        reason = "too_short"
    else:
        return _ask(session, trigger, text)
    session.skipped("interject", reason, trigger=trigger)
    return ""


def before_tool(session: Session, arguments: object) -> str:
    fields = arguments if isinstance(arguments, dict) else {}
    subject = next((fields[name] for name in _SUBJECT_FIELDS if isinstance(fields.get(name), str)), None)
    return "" if subject is None else interject(session, "tool_pre", subject)


def on_completion(session: Session, reply: str, *, forced: bool) -> str:
    if forced:
        session.skipped("interject", "guard_flag", trigger="orchestrator_complete")
        return ""
    return interject(session, "orchestrator_complete", reply)


def note_compaction(session: Session) -> None:
    """Record that the model has lost its context, so that it can be reminded of anything again."""
    if not session.excluded:
        try:
            write_atomically(session.home.context_file(session.id, "compacted"), b"")
        except OSError:
            session.skipped("interject", "compaction_not_recorded")


def note_fork(session: Session) -> None:
    """Record that the model has a context which the worker cannot know before it has read the transcript."""
    try:
        write_atomically(session.home.context_file(session.id, "forked"), b"")
    except OSError:
        session.skipped("interject", "fork_not_recorded")


def _ask(session: Session, trigger: str, text: str) -> str:
    # The worker refuses half a surrogate pair, which hosts produce by cutting text.
    arguments = {"trigger": trigger, "text": text[:_LONGEST_TEXT].encode(errors="replace").decode()}
    try:
        meanwhile = _load_capture if trigger == "prompt_submit" else lambda: None
        return str(session.ask("interject", arguments, meanwhile=meanwhile)["text"])
    except StillroomError as error:
        session.skipped("interject", "mempalace_unavailable", trigger=trigger, detail=str(error))
        return ""


def _load_capture() -> None:
    """The prompt is captured next, and loading that code takes a good part of the time that the worker does."""
    from stillroom_hooks.actions import capture, masking  # noqa: F401
