"""Which wing a project has now."""

from collections.abc import Iterator

from stillroom.render.text import Result, counted, renders


@renders("wing-merge")
def wing_merge(result: Result) -> Iterator[str]:
    yield f"Moved {counted(result['drawers'], 'drawer')} from {result['source']} into {result['into']}."


@renders("wing-use")
def wing_use(result: Result) -> Iterator[str]:
    yield f"{result['folder']} now uses the {'new ' if result['is_new'] else ''}wing {result['wing']}."
    if result["previous"] not in (None, result["wing"]):
        yield f"What it stored before stays in {result['previous']}. `stillroom wing-merge` moves a whole wing."
