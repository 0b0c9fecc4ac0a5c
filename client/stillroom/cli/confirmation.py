"""Asking before an erasure, once its preview has been shown."""

import sys
from typing import Any


def given(preview: dict[str, Any]) -> bool:
    if not (preview["drawers"] or preview["records"]):
        return False
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        print("Nothing was changed. Add --yes to go ahead.")
        return False
    print("This cannot be undone. Go ahead? [y/N] ", end="", flush=True)
    agreed = sys.stdin.readline().strip().lower() in ("y", "yes")
    if not agreed:
        print("Nothing was changed.")
    return agreed
