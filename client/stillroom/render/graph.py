"""Facts, walks, tunnels and diaries."""

from collections.abc import Iterator
from textwrap import indent

from stillroom.render.text import Result, counted, one_line, renders, when
from stillroom_events import times

_MORE = "There are more; raise --limit to see them."


def _fact(fact: Result) -> Iterator[str]:
    since = times.day(fact["valid_from"]) if fact["valid_from"] else "undated   "
    yield one_line(f"{since} {fact['subject']} → {fact['predicate']} → {fact['object']}")
    notes = [
        fact["valid_to"] and f"ended {times.day(fact['valid_to'])}",
        fact["superseded_by"] and f"superseded by {fact['superseded_by']}",
        fact["context"],
        fact["wing"] and f"wing {fact['wing']}",
        fact["drawer_id"] and f"drawer {fact['drawer_id']}",
    ]
    yield " " * 11 + one_line(", ".join([*filter(None, notes), fact["origin"]]))


@renders("kg-add")
def kg_add(result: Result) -> Iterator[str]:
    yield "Already known:" if result["already_stored"] else "Added:"
    yield from _fact(result["fact"])


@renders("kg-query", "kg-map", "kg-timeline", "kg-invalidate")
def kg_query(result: Result) -> Iterator[str]:
    for fact in result["facts"]:
        yield from _fact(fact)
    yield f"{counted(len(result['facts']), 'fact')}. {_MORE * result['truncated']}".strip()


@renders("kg-stats")
def kg_stats(result: Result) -> Iterator[str]:
    yield "Entities: {entities:,}. Facts: {facts:,}, of which {current_facts:,} hold now.".format(**result)
    for name in ("types", "predicates", "origins"):
        if result[name]:
            yield f"{name.title()}: " + ", ".join(f"{key} {count:,}" for key, count in result[name].items())


@renders("kg-export")
def kg_export(result: Result) -> Iterator[str]:
    for link in result["links"]:
        yield "\t".join(
            link[key] or "" for key in ("subject", "predicate", "object", "valid_from", "valid_to")
        )
    if result["truncated"]:
        yield "There are more; raise --limit."


@renders("kg-alias")
def kg_alias(result: Result) -> Iterator[str]:
    entity = result["entity"]
    yield f"Aliases of {entity['id']}: {', '.join(entity['aliases']) or 'none'}."


@renders("traverse")
def traverse(result: Result) -> Iterator[str]:
    def below(parent: str | None, hops: int) -> Iterator[str]:
        for node in result["nodes"]:
            if (node["parent"], node["hops"]) == (parent, hops):
                yield "  " * hops + one_line(node["name"]) + (f" ({node['via']})" if node["via"] else "")
                yield from below(node["name"], hops + 1)

    yield from below(None, 0)
    if not result["nodes"]:
        yield "There is no entity or room of that name."
    if result["truncated"]:
        yield _MORE


@renders("tunnels", "tunnel-add")
def tunnels(result: Result) -> Iterator[str]:
    for tunnel in result["tunnels"]:
        room, wings = tunnel["room"], tunnel["wings"]
        if tunnel["to_room"]:
            label = f": {tunnel['label']}" if tunnel["label"] else ""
            yield f"{wings[0]}/{room} ↔ {wings[1]}/{tunnel['to_room']}{label}"
        else:
            yield f"{room}: {', '.join(wings)}"
    if not result["tunnels"]:
        yield "There are no tunnels."
    if result["truncated"]:
        yield _MORE


@renders("diary-read", "diary-write")
def diary_read(result: Result) -> Iterator[str]:
    for entry in result["entries"]:
        yield f"{when(entry['written_at'])}  {entry['agent']}, on {entry['topic']}"
        yield indent(entry["entry"], "    ")
    if not result["entries"]:
        yield "There are no diary entries."


@renders("fact-set")
def fact_set(result: Result) -> Iterator[str]:
    yield f"{result['key']} = {result['value']}"


@renders("fact-get")
def fact_get(result: Result) -> Iterator[str]:
    yield result["value"]


@renders("fact-list")
def fact_list(result: Result) -> Iterator[str]:
    several_wings = len({fact["wing"] for fact in result["facts"]}) > 1
    for fact in result["facts"]:
        yield f"{fact['key']} = {one_line(fact['value'])}" + f"  ({fact['wing']})" * several_wings
    if not result["facts"]:
        yield "No key has a value."
