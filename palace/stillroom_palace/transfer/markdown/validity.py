"""The front matter's `valid_until` and `superseded_by`, by which a person says that a text has ended."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from stillroom_palace.transfer.markdown import blocks
from stillroom_palace.transfer.reading import written_dates

FIELDS = ("superseded_by", "valid_until")
# The key under which an entry's comment repeats what the export put into these fields.
AS_EXPORTED = "validity"
_UNSET = {f"{name}: null" for name in FIELDS}
_NOBODY = re.compile(
    r"|no|na|nil|null|false|tb[acd]|todo|unknown|empty|blank|nobody|(?:still )?(?:current|active|valid)"
    r"|(?:none|nothing|n/a|n\.a|not (?:yet|applicable|superseded|replaced))(?:[,;:.]?\s.*)?"
)
_TEMPLATE = re.compile(r"<[^<>]*>|\{\{[^{}]*\}\}")


def has_ended(fields: Mapping[str, str]) -> bool:
    ends_at = written_dates.within(fields.get("valid_until", ""))
    return _names_something(fields.get("superseded_by", "")) or (
        ends_at is not None and ends_at < time.time()
    )


def edits(front_matter: list[str], as_exported: object) -> dict[str, str]:
    """Return the fields that a person has set in an exported drawer file."""
    if _UNSET.issubset(front_matter):
        return {}
    fields = blocks.fields_of(front_matter)
    ours = as_exported if isinstance(as_exported, dict) else {}
    return {
        name: fields[name] for name in FIELDS if name in fields and not _is_same(fields[name], ours.get(name))
    }


def edits_in(file: Path) -> dict[str, str]:
    """The palace holds only that an entry has ended, so the next export takes the words from the last."""
    if file.is_symlink() or not file.is_file():
        return {}
    with suppress(OSError, UnicodeDecodeError), file.open(encoding="utf-8-sig") as text:
        head, body = blocks.front_matter(enumerate(line.removesuffix("\n") for line in text))
        if edits(head, None):
            for block in blocks.blocks(body, whole=True):
                if block.data and block.data.get("type") == "entry":
                    return edits(head, block.data.get(AS_EXPORTED))
    return {}


def _is_same(written: str, exported: object) -> bool:
    # An editor of front matter may write a time in its own way.
    return written == exported or (isinstance(exported, str) and written[:10] == exported[:10])


def _names_something(value: str) -> bool:
    words = re.search(r"[^\W_](?:.*[^\W_])?", value.casefold())
    return not (_TEMPLATE.fullmatch(value) or _NOBODY.fullmatch(words[0] if words else ""))
