"""What was filed."""

from collections.abc import Iterator

from stillroom.render.text import Result, counted, renders


@renders("remember")
def remember(result: Result) -> Iterator[str]:
    verb = "Already stored" if result["already_stored"] else "Stored"
    yield f"{verb} in {result['wing']}/{result['room']} as {result['drawer_id']}."


@renders("mine")
def mine(result: Result) -> Iterator[str]:
    for found in result["found"]:
        size = f"{counted(found['files'], 'file')}, {found['bytes'] / 1e6:,.1f} MB"
        yield f"Found {found['format']} in {found['folder']}: {size}."
    yield f"Read {counted(result['records'], 'record')} in {counted(result['files'], 'file')}."
    stored = "would be stored" if result["dry_run"] else "stored"
    drawers = f", in {counted(result['drawers_added'], 'new drawer')}" if result["drawers_added"] else ""
    yield f"{result['stored']:>9,} {stored}{drawers}"
    for reason, count in result["skipped"].items():
        yield f"{count:>9,} skipped: {reason.replace('_', ' ')}"
    if result["pending"]:
        yield f"{result['pending']:>9,} pending: still being written"
    for reason, count in result["skipped_files"].items():
        yield f"Passed over {counted(count, 'file')}: {reason.replace('_', ' ')}."
    if result["verified"] is not None:
        yield f"Verified {counted(result['verified'], 'drawer')} against MemPalace."
    for failed in result["failed_files"]:
        yield f"Failed: {failed['path']}: {failed['reason']}"
    if result["dry_run"]:
        yield "This was a dry run: nothing was changed."
