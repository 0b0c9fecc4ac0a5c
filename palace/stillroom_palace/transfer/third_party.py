"""The boundary around a plugin's reader: whatever it gets wrong fails one path, with the cause."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from stillroom_events.errors import StillroomError
from stillroom_events.masking import mask
from stillroom_palace.model.entries import Content, Origin, Skip
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.transfer.reading.base import Item, Record, Source
from stillroom_palace.transfer.reading.jsonl import LAST_MOMENT


def checked(plugin: type[Source]) -> type[Source]:
    class Checked(plugin):  # type: ignore[valid-type,misc]
        def read(self, path: Path, cursor: Cursor) -> Generator[Item]:
            with _blaming(plugin):
                for item in super().read(path, cursor):
                    _check(item)
                    yield item

        def stamp(self, path: Path) -> str | None:
            with _blaming(plugin):
                stamp: str | None = super().stamp(path)
                return stamp

    return Checked


class _Misfit(Exception):
    """What a reader yielded breaks the contract. The value is never quoted, as it may hold a secret."""


@contextmanager
def _blaming(plugin: type[Source]) -> Iterator[None]:
    try:
        yield
    except (StillroomError, OSError):
        raise
    except _Misfit as misfit:
        raise StillroomError(f"the source {plugin.name} gave {misfit}") from None
    except (Exception, SystemExit) as error:  # noqa: BLE001 - a third party's code
        cause = mask(str(error)).partition("\n")[0][:200]
        raise StillroomError(f"the source {plugin.name} failed: {type(error).__name__}: {cause}") from None


def _check(item: object) -> None:
    if not isinstance(item, Record):
        _require(item, Skip, "a Record or a Skip")
        return
    _require(item.origin, Origin, "an Origin")
    if not 0 <= item.origin.authored_at < LAST_MOMENT:
        raise _Misfit("a bad `Origin.authored_at`: it must be in Unix seconds")
    if not isinstance(item.contents, list | tuple):
        raise _Misfit(f"a {type(item.contents).__name__} in place of a list of contents")
    for content in item.contents:
        _require(content, Skip if isinstance(content, Skip) else Content, "a Content or a Skip")


def _require(value: object, kind: type, expected: str) -> None:
    if not isinstance(value, kind):
        raise _Misfit(f"a {type(value).__name__} in place of {expected}")
    try:
        _validator(kind).validate_python((value,))
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        raise _Misfit(f"a bad `{kind.__name__}.{problem['loc'][-1]}`: {problem['msg']}") from None


@cache
def _validator(kind: Any) -> TypeAdapter[Any]:
    # In a tuple, because pydantic takes no configuration for a bare dataclass.
    return TypeAdapter(tuple[kind], config=ConfigDict(strict=True, revalidate_instances="always"))
