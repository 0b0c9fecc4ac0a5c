"""What an edit changed, read back from its call: a replacement, a whole file or a patch."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from stillroom_palace.store.queries import record

# Where hosts keep plans and scratch files, which are no part of the work.
HOSTS_OWN = re.compile(r"[/\\]\.(?:claude|codex|cursor|gemini)[/\\](?:plans|projects|tmp)[/\\]")
_FIELD = re.compile(
    r"\n(?:(?P<old>old_?(?:string|str|text))|(?P<new>new_?(?:string|str|text|source))"
    r"|(?P<whole>contents?|file_text)):(?: |\n|\Z)",
    re.I,
)
_OPTIONS = re.compile(r"(?:\n(?:replace_?all|allow_multiple|expected_replacements): \w+)+\Z", re.I)
_PATCHED = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.MULTILINE)


class Change(NamedTuple):
    path: str
    # None if the whole file was written.
    old: str | None
    new: str


def paths(db: sqlite3.Connection, edit: sqlite3.Row) -> list[str]:
    if _is_patch(edit):
        return list(dict.fromkeys(change.path for change in of(db, edit)))
    return [edit["target"]] if edit["target"] else []


def files(db: sqlite3.Connection, edits: Iterable[sqlite3.Row]) -> list[str]:
    return list(dict.fromkeys(path for edit in edits for path in paths(db, edit)))


def of(db: sqlite3.Connection, edit: sqlite3.Row) -> list[Change]:
    text = record.text(db, edit["entry"])
    if _is_patch(edit) and (patched := list(_patched(text))):
        return patched
    if not edit["target"]:
        return []
    # A tool of unknown shape is shown as it was called.
    replaced = replacements(edit["target"], text, several=edit["tool"].lower() == "multiedit")
    return list(replaced) or [Change(edit["target"], "", text.partition("\n")[2])]


def _is_patch(edit: sqlite3.Row) -> bool:
    return (edit["tool"] or "").lower().endswith("patch")


def replacements(path: str, text: str, *, several: bool) -> Iterator[Change]:
    """A file's own lines may look like fields, so only the field that is due next counts as one."""
    marks: list[re.Match[str]] = []
    for mark in _FIELD.finditer(text):
        if mark["whole"] and not marks:
            yield Change(path, None, text[mark.end() :])
            return
        is_due = mark.lastgroup != marks[-1].lastgroup if marks else True
        if is_due and not mark["whole"] and (several or len(marks) < 2):
            marks.append(mark)
    ends = [*(mark.start() for mark in marks[1:]), len(text)]
    values = [
        (m.lastgroup, _OPTIONS.sub("", text[m.end() : end])) for m, end in zip(marks, ends, strict=False)
    ]
    for at in range(0, len(values), 2):
        pair = dict(values[at : at + 2])
        yield Change(path, pair.get("old", ""), pair.get("new", ""))


def _patched(text: str) -> Iterator[Change]:
    _, *sections = _PATCHED.split(text)
    for action, path, body in zip(sections[::3], sections[1::3], sections[2::3], strict=True):
        for hunk in [hunk for hunk in re.split(r"(?m)^@@.*$", body) if hunk.strip()] or [""]:
            lines = hunk.split("\n")
            old, new = (
                "\n".join(line[1:] for line in lines if line.startswith((" ", sign))) for sign in "-+"
            )
            yield Change(path.strip(), None if action == "Add" else old, new)


def added(change: Change) -> set[str]:
    """Return the lines that it brought, without their indentation."""
    new, old = ({line.strip() for line in text.split("\n")} for text in (change.new, change.old or ""))
    return new - old - {""}
