"""The garden, its summaries, and how drawers stand."""

from collections.abc import Iterator
from itertools import groupby

from stillroom.render.text import Result, counted, one_line, renders
from stillroom_events import times

_ROOMS_SHOWN = 12


@renders("garden")
def garden(result: Result) -> Iterator[str]:
    yield result["diary_entry"]
    for cluster in result["clusters"]:
        category = f", mostly {cluster['dominant_category']}" if cluster["dominant_category"] else ""
        yield f"{cluster['size']:>5}  {cluster['label']}  ({cluster['wing']}{category})  {cluster['id']}"


@renders("closet")
def closet(result: Result) -> Iterator[str]:
    for wing, excerpts in groupby(result["excerpts"], key=lambda excerpt: excerpt["wing"]):
        yield wing
        for excerpt in excerpts:
            yield f"  {times.day(excerpt['authored_at'])}  {_quoted(excerpt)}"
    if not result["excerpts"]:
        yield "The closet is empty. `stillroom garden` fills it."
    if rooms := result["rooms"]:
        rest = f" and {len(rooms) - _ROOMS_SHOWN:,} more" if len(rooms) > _ROOMS_SHOWN else ""
        yield f"\nRooms with a closet: {', '.join(rooms[:_ROOMS_SHOWN])}{rest}."


@renders("timeline")
def timeline(result: Result) -> Iterator[str]:
    items = result["items"]
    several = len({item["wing"] for item in items}) > 1
    for day, of_day in groupby(items, key=lambda item: times.day(item["authored_at"])):
        yield day
        for item in of_day:
            wing = f"{item['wing']}  " if several else ""
            replaced = f" superseded by [{item['superseded_by']}]" if item["superseded_by"] else ""
            replaced = replaced or " (outdated)" * item["outdated"]
            session = f"  session {item['session_id']}" if item["session_id"] else ""
            yield f"  {times.time_of_day(item['authored_at'])}  {wing}{_quoted(item)}{replaced}{session}"
    if result["more"]:
        yield "There is more: raise `--limit`, or give `--before`."
    elif not items:
        yield "Nothing is on record."


@renders("decay")
def decay(result: Result) -> Iterator[str]:
    yield from (f"{result[state]:>9,} {state}" for state in ("fresh", "fading", "faded", "pinned"))
    yield f"{counted(result['uses_lapsed'], 'use count')} expired. Nothing was deleted."


@renders("rate", "pin", "unpin")
def rate(result: Result) -> Iterator[str]:
    rating = f"rated {result['rating'].replace('-', ' ')}" if result["rating"] else "not rated"
    yield f"{result['drawer_id']} is {rating}, and {'pinned' if result['pinned'] else 'not pinned'}."


def _quoted(excerpt: Result) -> str:
    speaker = "assistant: " if excerpt["role"] == "assistant" else ""
    return f"{excerpt['kind']:8}  {speaker}{one_line(excerpt['text'])}  [{excerpt['drawer_id']}]"
