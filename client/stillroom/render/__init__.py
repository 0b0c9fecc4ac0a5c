"""Results as a person reads them. Each module here mirrors the module that declares its operations."""

from collections.abc import Callable, Iterable
from importlib import import_module

from stillroom.render.text import Result, printable


def renderer(area: str, name: str) -> Callable[[Result], Iterable[str]]:
    found: Callable[[Result], Iterable[str]] = getattr(
        import_module(f"{__name__}.{area}"), name.replace("-", "_")
    )
    return found


def render(area: str, name: str, result: Result) -> str:
    return printable("\n".join(renderer(area, name)(result)))
