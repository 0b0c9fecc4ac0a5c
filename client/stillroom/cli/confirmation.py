"""Asking before an erasure or an install, once its preview has been shown."""

import sys
from typing import Any


def given(name: str, preview: dict[str, Any]) -> bool:
    erases = name != "install"
    if erases and not (preview["drawers"] or preview["records"]):
        return False
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        print("There is no terminal to ask in. Nothing was changed. Add --yes to go ahead.")
        return False
    print(f"{'This cannot be undone. ' if erases else ''}Go ahead? [y/N] ", end="", flush=True)
    agreed = sys.stdin.readline().strip().lower() in ("y", "yes")
    if not agreed:
        print("Nothing was changed.")
    return agreed
