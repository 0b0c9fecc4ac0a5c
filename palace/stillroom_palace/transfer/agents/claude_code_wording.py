"""What to file of a prompt, which Claude Code may have written in the user's name."""

import re

from stillroom_palace.model.entries import Content, Kind, Skip, storable
from stillroom_palace.model.host_wording import is_plan, is_shell, typed
from stillroom_palace.transfer.reading.tools import LONGEST_TARGET, RECALLED, prints_memory

_SHELL_TAG = re.compile(r"</?bash-(?:input|stdout|stderr)>")


def user_text(text: str, *, to_subagent: bool = False) -> Content | Skip:
    if isinstance(words := typed(text), Skip):
        return words
    if is_shell(words):
        kind = Kind.CALL if words.lstrip().startswith("<bash-input>") else Kind.OUTPUT
        plain = _SHELL_TAG.sub("", words.replace("</bash-stdout><bash-stderr>", "\n"))
        if kind is Kind.CALL and prints_memory(plain):
            return RECALLED
        command = storable(plain).strip()[:LONGEST_TARGET] if kind is Kind.CALL else None
        return Content("tool", kind, plain, "bash", "Bash", command, is_result=kind is Kind.OUTPUT)
    if to_subagent:
        return Skip("host_boilerplate") if words == "Warmup" else Content("assistant", Kind.DELEGATION, words)
    if is_plan(words):
        return approved_plan(words)
    return Content("user", Kind.MESSAGE, words)


def approved_plan(text: str) -> Content:
    """When the user approves a plan and clears the context, the host opens the next session with that plan."""
    return Content("assistant", Kind.PLAN, text, in_users_name=True)
