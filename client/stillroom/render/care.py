"""Checking, mending and copying."""

from collections.abc import Iterator

from stillroom.render.text import Result, counted, renders


@renders("doctor", "verify")
def doctor(result: Result) -> Iterator[str]:
    for check in result["checks"]:
        yield f"{_verdict(check):<6}{check['name'].replace('_', ' '):<15}{check['detail']}"
        if check["remedy"]:
            yield f"{'':<21}→ {check['remedy']}"
    if result.get("recovery"):
        yield from _recovery(result["recovery"])
    yield (
        "\nAll is well."
        if result["ok"]
        else "\nSomething is wrong. `stillroom doctor --fix` makes the repairs that can lose nothing."
    )


def _recovery(done: Result) -> Iterator[str]:
    yield (
        f"\nRecovered {counted(done['read'], 'drawer')} from the damaged file, {done['from_snapshot']:,} from"
        f" a snapshot and {done['from_transcripts']:,} from transcripts."
    )
    if done["read_again"]:
        yield f"Read {counted(len(done['read_again']), 'transcript')} again, for what left no trace."
    yield from (f"Lost: {loss}" for loss in done["lost"])
    if tables := ", ".join(done["damaged_tables"]):
        since = f" that are newer than the snapshot of {done['snapshot_at']}" if done["snapshot_at"] else ""
        yield f"Damaged tables: {tables}. Only their rows{since} can be missing."
    else:
        yield "Every table was read in full."
    yield f"The damaged file is in {done['kept_aside']}."


def _verdict(check: Result) -> str:
    if not check["ok"]:
        return "FAIL" if check["remedy"] else "-"
    return "fixed" if check["fixed"] else "note" if check["remedy"] else "ok"


@renders("rebuild")
def rebuild(result: Result) -> Iterator[str]:
    yield f"Rebuilt from {counted(result['drawers'], 'drawer')} and {counted(result['vectors'], 'vector')}."


@renders("backup")
def backup(result: Result) -> Iterator[str]:
    yield f"Backed up {_contents(result)} to {result['path']} ({result['bytes'] / 1e6:,.1f} MB), and verified it."


@renders("restore")
def restore(result: Result) -> Iterator[str]:
    yield f"Restored {_contents(result)}."
    if result["kept_aside"]:
        yield f"What it replaced is in {result['kept_aside']}."


def _contents(result: Result) -> str:
    jobs = f" and {counted(result['jobs'], 'waiting job')}" if result["jobs"] else ""
    return counted(result["drawers"], "drawer") + jobs
