"""Telling a user's words from what a host writes in the user's name."""

import re

from stillroom_palace.model.entries import Skip

_WRAPPERS = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics")
_NOT_THE_USER = {
    "<task-notification": "task_notification",
    "<teammate-message": "task_notification",
    "<agent-message": "task_notification",
    "<cross-session-message": "task_notification",
    "[SYSTEM NOTIFICATION": "task_notification",
    "<local-command-": "host_boilerplate",
    "<user-prompt-submit-hook": "host_boilerplate",
    "[Request interrupted by user": "host_boilerplate",
    "Caveat: The messages below were generated": "host_boilerplate",
    "Base directory for this skill:": "host_boilerplate",
    "Stop hook feedback:": "host_boilerplate",
    "This session is being continued from a previous conversation": "compaction_summary",
}
# Hooks see a prompt's words alone, so these are needed even where a transcript has a mark.
_PLAN_OPENING, _PLAN_CLOSING = "Implement the following plan:", "from before exiting plan mode"
_HOSTS_COMMAND = re.compile(
    r"/(?:clear|compact|config|context|cost|exit|help|login|logout|mcp|model|new|quit|resume|rewind|status|usage)?"
)


def is_users(prompt: str) -> bool:
    return isinstance(words := typed(prompt), str) and not (is_shell(words) or is_plan(words))


def typed(text: str) -> str | Skip:
    words = without_wrappers(text)
    opening = words.lstrip()
    if text.strip() and not opening:
        return Skip("host_boilerplate")
    if reason := next((reason for start, reason in _NOT_THE_USER.items() if opening.startswith(start)), None):
        return Skip(reason)
    if opening.startswith("<command-"):
        # Spelled as typed, a command matches the hook's copy. One that prompts the model opens with its message.
        arguments = _inside("command-args", words).strip()
        is_request = arguments or opening.startswith("<command-message>")
        words = f"{_inside('command-name', words)} {arguments}".strip() if is_request else "/"
    if _HOSTS_COMMAND.fullmatch(words.strip()):
        return Skip("slash_command")
    return words


def is_shell(words: str) -> bool:
    """Tell whether this is a command that the user ran with `!`, or its output."""
    return words.lstrip().startswith("<bash-")


def is_plan(words: str) -> bool:
    return words.lstrip().startswith(_PLAN_OPENING) and _PLAN_CLOSING in words


def without_wrappers(text: str) -> str:
    """Remove the host's notices before and after a text. One in the middle is quoted, and stays."""
    start, end = 0, len(text)
    while True:
        before = (start, end)
        for tag in _WRAPPERS:
            opening, closing = f"<{tag}>", f"</{tag}>"
            if text.startswith(opening, start) and (close := text.find(closing, start, end)) >= 0:
                start = _past_newlines(text, close + len(closing), end)
            last = _before_newlines(text, start, end)
            if (
                text.endswith(closing, start, last)
                and (opened := text.rfind(f"\n{opening}", start, last)) >= 0
            ):
                end = _before_newlines(text, start, opened)
        if before == (start, end):
            return text[start:end]


def _past_newlines(text: str, start: int, end: int) -> int:
    while start < end and text[start] == "\n":
        start += 1
    return start


def _before_newlines(text: str, start: int, end: int) -> int:
    while end > start and text[end - 1] == "\n":
        end -= 1
    return end


def _inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]
