"""What curation found, and the conflicts that it leaves to the user."""

from collections.abc import Iterator

from stillroom.render.text import Result, counted, one_line, renders, when


@renders("curate")
def curate(result: Result) -> Iterator[str]:
    yield f"{counted(result['drawers'], 'drawer')} curated."
    for category, count in result["categories"].items():
        yield f"{count:>9,} {'without a category' if category == 'none' else category}"
    yield f"Duplicates: {result['duplicates']:,}. Related: {result['related']:,}. Superseded: {result['superseded']:,}."


@renders("check")
def check(result: Result) -> Iterator[str]:
    for conflict in result["conflicts"]:
        yield f"Conflict {conflict['conflict_id']} in {conflict['wing']}"
        for side in (conflict["earlier"], conflict["later"]):
            text = one_line(side["text"])
            yield f"    {when(side['authored_at'])}  {side['role']}  [{side['drawer_id']}]  “{text}”"
        yield ""
    if result["conflicts"]:
        yield "Settle one with `stillroom settle ID --keep DRAWER_ID`, or `--both` if both hold."
    else:
        yield "No conflicts found."


@renders("settle")
def settle(result: Result) -> Iterator[str]:
    if result["superseded"]:
        yield f"Kept {result['kept'][0]}; {result['superseded']} is marked as superseded."
    else:
        yield f"Kept both {' and '.join(result['kept'])}."
