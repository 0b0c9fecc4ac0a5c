"""What the palace recalled."""

from collections.abc import Iterator

from stillroom.render.text import Result, counted, drawer_lines, renders


@renders("search")
def search(result: Result) -> Iterator[str]:
    if result["weak_match"] and result["results"]:
        yield "Nothing matches well. These are the closest, and may not answer the question.\n"
    for rank, hit in enumerate(result["results"], 1):
        yield from drawer_lines(hit, f"{rank}. ")
        if hit["why"]:
            parts = ", ".join(f"{stage} {part:+.2f}" for stage, part in hit["why"].items() if part)
            yield f"    Score {hit['score']:.2f}, matched via {hit['matched_via']}: {parts}\n"
    yield f"{counted(len(result['results']), 'result')} from {counted(result['available_in_scope'], 'drawer')}."


@renders("get")
def get(result: Result) -> Iterator[str]:
    for drawer in [*result["before"], result["drawer"], *result["after"]]:
        yield from drawer_lines(drawer, "> " if drawer is result["drawer"] else "  ")


@renders("wake-up")
def wake_up(result: Result) -> Iterator[str]:
    if result["text"]:
        yield result["text"]
    elif result["warnings"]:
        yield "A session here would get no briefing."
    else:
        yield "Nothing is remembered about this project yet."


@renders("interject")
def interject(result: Result) -> Iterator[str]:
    score = "" if result["top_score"] is None else f" (confidence {result['top_score']:.2f})"
    yield result["text"] or f"No reminder: {result['reason'].replace('_', ' ')}{score}."
    if not result["text"] and result["candidate_ids"]:
        yield f"Closest: {', '.join(result['candidate_ids'])}"
