"""A session on a terminal: its Markdown in colour, in the user's pager."""

import os
import re
import shutil
import signal
import subprocess

_STYLES = (("# ", "1;4"), ("## ", "1;33"), ("### User", "1;32"), ("### ", "1;36"), ("* ", "2"))


def coloured(markdown: str) -> str:
    return "\n".join(map(_styled, markdown.split("\n")))


def _styled(line: str) -> str:
    if line.startswith("> "):
        return f"  {line[2:]}"
    style = next((style for mark, style in _STYLES if line.startswith(mark)), None)
    if line.startswith(("#", "- Commit")):
        line = re.sub(r"\\(.)", r"\1", line.lstrip("# "))
    is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return f"\x1b[{style}m{line}\x1b[0m" if style and not is_plain else line


def page(text: str) -> None:
    pager = os.environ.get("PAGER", "less" if shutil.which("less") else "")
    if not pager:
        print(text, flush=True)
        return
    # As git does: a short text is not paged, colours pass, and Ctrl-C is the pager's.
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        paged = subprocess.run(
            pager,
            shell=True,
            input=f"{text}\n".encode(errors="replace"),
            env={"LESS": "FRX", **os.environ},
            check=False,
        )
    finally:
        signal.signal(signal.SIGINT, before)
    if paged.returncode == 127:
        print(text, flush=True)
