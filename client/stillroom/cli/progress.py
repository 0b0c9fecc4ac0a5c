"""A progress bar for long operations, shown only to a terminal."""

import sys
from typing import Any


class ProgressBar:
    def __init__(self) -> None:
        self._bar: Any = None

    def update(self, progress: dict[str, Any]) -> None:
        if not sys.stderr.isatty() or not progress.get("total"):
            return
        if self._bar is None:
            from tqdm import tqdm

            self._bar = tqdm(unit=progress["unit"], unit_scale=progress["unit"] == "B", leave=False)
        self._bar.total = progress["total"]
        self._bar.update(progress["done"] - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
