"""The palace, laid out."""

from collections.abc import Iterator

from stillroom.cli.render.text import Result, counted


def rooms(result: Result) -> Iterator[str]:
    for wing, sizes in result["wings"].items():
        yield f"{wing}: {counted(sum(sizes.values()), 'drawer')}"
        yield from (f"    {room}: {size:,}" for room, size in sizes.items())
    if not result["wings"]:
        yield "There are no rooms."
