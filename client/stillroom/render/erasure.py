"""What was erased, or would be."""

from collections.abc import Iterator

from stillroom.render.text import Result, counted, one_line, renders, when


@renders("forget", "prune")
def forget(result: Result) -> Iterator[str]:
    return _account(result, "Erased" if result["done"] else "This would erase")


@renders("redact")
def redact(result: Result) -> Iterator[str]:
    return _account(result, "Masked secrets in" if result["done"] else "This would mask secrets in")


def _account(result: Result, verb: str) -> Iterator[str]:
    if not (result["drawers"] or result["records"]):
        yield "No drawer matches."
        return
    sessions = f" of {counted(result['sessions'], 'session')}" if result["sessions"] else ""
    yield f"{verb} {counted(result['drawers'], 'drawer')}{sessions}."
    if result["session_id"]:
        yield f"Session: {result['session_id']}"
    if result["drawer_ids"]:
        yield f"Named: {' '.join(f'[{drawer_id}]' for drawer_id in result['drawer_ids'])}"
    yield from (f"{count:>9,} in {wing}" for wing, count in result["wings"].items())
    yield from (f"{count:>9,} more among the {kind}" for kind, count in result["records"].items())
    yield from (f"    {one_line(text)}" for text in result["record_samples"])
    for sample in result["samples"]:
        yield f"{when(sample['authored_at'])}  {sample['wing']}  [{sample['drawer_id']}]"
        yield f"    {one_line(sample['text'])}"
    yield f"Out of reach: {'; '.join(result['out_of_reach'])}."
