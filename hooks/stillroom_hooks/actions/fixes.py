"""After a command fails: ask whether this error has had a fix."""

from __future__ import annotations

from stillroom_events.errors import StillroomError
from stillroom_events.wire.captures import Happening
from stillroom_hooks.session import Session

TRIGGER = "tool_failure"
_EACH_END = 20_000
_ERROR_WORDS = (
    *("error: ", "error[", "error ts", "exception: ", "fatal: ", "panic: ", "panicked at", "npm err"),
    *("command not found", "no such file", "permission denied", "connection refused", "no module named"),
)
# What these print is a file's text, in which an error is only mentioned.
_READERS = ("cat ", "grep ", "rg ", "head ", "tail ", "sed ", "find ", "git log", "git diff", "git show")


def may_hide_failure(arguments: object, output: str) -> bool:
    """Tell whether a command that exited with 0 is worth asking about. Every capture of one pays for this test."""
    command = arguments.get("command") if isinstance(arguments, dict) else None
    if not isinstance(command, str) or "|" not in command:
        return False
    if command.partition("|")[0].rpartition("&&")[2].lstrip().startswith(_READERS):
        return False
    ending = output[-_EACH_END:].lower()
    return any(words in ending for words in _ERROR_WORDS)


def remedy(session: Session, command: Happening, agent_id: str | None) -> str:
    """Return the text to inject after a shell command, which is usually empty."""
    if not (command.failed or may_hide_failure(command.input, command.text)):
        return ""
    error = command.text
    if session.excluded or not session.config.flag("interject_on_tool"):
        session.skipped("interject", "excluded" if session.excluded else "disabled", trigger=TRIGGER)
        return ""
    if len(error) > 2 * _EACH_END:
        error = f"{error[:_EACH_END]}\n{error[-_EACH_END:]}"
    # The worker refuses half a surrogate pair, which hosts produce by cutting text.
    error = error.encode(errors="replace").decode()
    try:
        answer = session.ask("known-fix", {"error": error, "agent": agent_id})
    except StillroomError as problem:
        session.skipped("interject", "mempalace_unavailable", trigger=TRIGGER, detail=str(problem))
        return ""
    return str(answer["text"])
