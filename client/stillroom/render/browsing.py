"""The palace, laid out."""

from collections.abc import Iterator

from stillroom.render.text import Result, counted, drawer_lines, renders


@renders("rooms")
def rooms(result: Result) -> Iterator[str]:
    for wing, sizes in result["wings"].items():
        yield f"{wing}: {counted(sum(sizes.values()), 'drawer')}"
        yield from (f"    {room}: {size:,}" for room, size in sizes.items())
    if not result["wings"]:
        yield "There are no rooms."


@renders("activity")
def activity(result: Result) -> Iterator[str]:
    yield from [f"{day} {size:>9,}" for day, size in result["days"].items()] or ["There are no drawers."]


@renders("drawers")
def drawers(result: Result) -> Iterator[str]:
    for drawer in result["drawers"]:
        marks = filter(None, ["pinned" if drawer["pinned"] else None, drawer["rating"]])
        yield from drawer_lines(drawer, "".join(f"({mark}) " for mark in marks))
    shown, offset = len(result["drawers"]), result["offset"]
    place = f"{offset + 1:,} to {offset + shown:,}" if shown else "None"
    yield f"{place} of {counted(result['total'], 'drawer')}."
