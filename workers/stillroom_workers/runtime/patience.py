"""Long work for a caller who would take silence for a hang."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

T = TypeVar("T")


def patiently(work: Callable[[], T], show_life: Callable[[], None], every_s: float) -> T:
    with ThreadPoolExecutor(1, "patient") as pool:
        running = pool.submit(work)
        while wait([running], every_s).not_done:
            show_life()
        return running.result()
