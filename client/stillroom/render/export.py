"""What an export wrote."""

from collections.abc import Iterator

from stillroom.render.text import Result, counted, renders


@renders("export")
def export(result: Result) -> Iterator[str]:
    yield f"Exported {counted(result['drawers'], 'drawer')} to {result['directory']}."
    kept = f", {len(result['files_kept']):,} not updated" if result["files_kept"] else ""
    yield (
        f"{counted(result['files_written'], 'file')} written, {result['files_unchanged']:,} unchanged,"
        f" {result['files_removed']:,} removed{kept}."
    )
