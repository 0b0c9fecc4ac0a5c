"""What Copilot CLI's hooks, installer and reader must agree on."""

import os

SHELLS = ("bash", "powershell")


def folder() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("COPILOT_HOME") or "~/.copilot"))


def outcome(tool: str, result: str) -> tuple[str, bool]:
    """Return a tool's output, and whether it failed. A command that failed counts as a success, with a last line."""
    output, _, last = result.rpartition("\n")
    code = last.rpartition(" with exit code ")[2].removesuffix(">")
    if not (tool.endswith(SHELLS) and last.startswith("<") and code.removeprefix("-").isdecimal()):
        return result, False
    return (output, False) if code == "0" else (f"Exit code {code}\n{output}".rstrip(), True)
