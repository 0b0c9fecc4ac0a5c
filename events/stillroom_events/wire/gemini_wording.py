"""What Gemini CLI wraps around prompts and tools' results, taken off alike by its hook and by its reader."""

SHELL = "run_shell_command"
# It is put in the model's mouth after a summary, which is put in the user's.
THANKS_FOR_SUMMARY = "Got it. Thanks for the additional context!"
_INJECTED, _INJECTED_END = "<hook_context>", "</hook_context>"
_UNTRUSTED, _UNTRUSTED_END = "<untrusted_context", "</untrusted_context>"
_ATTACHED_FILES = "--- Content from referenced files ---"
_CUT = "Output too large. Showing first "
# The lines that may follow a command's output, last first.
_TRAILER = ("Process Group PGID", "Background PIDs", "Signal", "Exit Code")


def typed(prompt: str) -> str:
    """Return a prompt without what hooks and `@file` have added."""
    if prompt.startswith(_INJECTED) and _INJECTED_END in prompt:
        prompt = prompt.partition(_INJECTED_END)[2].lstrip("\n")
    return _before_injection(prompt).partition(_ATTACHED_FILES)[0].rstrip("\n")


def result(tool: str, text: str) -> tuple[str, bool]:
    """Return a tool's own output, and whether it is that of a command that failed."""
    text = _before_injection(text)
    if text.startswith(_CUT):
        text = text.partition("\n")[2]
    if text.startswith(_UNTRUSTED) and text.endswith(f"\n{_UNTRUSTED_END}"):
        text = text.removesuffix(f"\n{_UNTRUSTED_END}").partition("\n")[2]
        text = text.replace("&lt;/untrusted_context&gt;", _UNTRUSTED_END)
    return _of_command(text) if tool == SHELL else (text, False)


def _before_injection(text: str) -> str:
    """The host escapes the tags inside an injection, our fence too, so the last opening is its own."""
    before, opening, _ = text.rpartition(_INJECTED)
    return before.removesuffix("\n\n") if opening and text.endswith(_INJECTED_END) else text


def _of_command(text: str) -> tuple[str, bool]:
    """A command that ran is a success to Gemini CLI, whatever its exit code."""
    facts = {}
    for name in _TRAILER:
        before, _, last = text.rpartition("\n")
        if last.startswith(f"{name}: "):
            text, facts[name] = before, last.removeprefix(f"{name}: ")
    # Early versions repeat the command, and write every line of the trailer.
    if text.startswith("Command: ") and "\nOutput: " in text:
        text = text[text.index("\nOutput: ") + 1 :].removesuffix("\nError: (none)")
    output = "" if text == "Output: (empty)" else text.removeprefix("Output: ")
    for name, wording in (("Exit Code", "Exit code"), ("Signal", "Ended by signal")):
        if facts.get(name, "0") not in ("0", "(none)"):
            return f"{wording} {facts[name]}\n{output}".rstrip(), True
    return output, False
