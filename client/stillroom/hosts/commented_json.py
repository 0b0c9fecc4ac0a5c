"""JSON with comments and trailing commas: read, and changed in place so that the comments stay."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*+,|(,)(?=\s*+[\]}}])")
_SPACE = re.compile(r"\s*")
_REMOVED = object()


def plain(text: str) -> str:
    """Return standard JSON in which everything has kept its place."""
    return _blanked(_TRAILING_COMMA, _blanked(_COMMENT, text))


def edited(text: str, value: object, indent: str) -> str:
    """Return `text` changed to hold `value`. Its lines must end in line feeds alone."""
    document = _Document(text, indent)
    start = document.skip(0)
    old, end = document.value(start)
    return text[:start] + document.rewritten(start, end, old, value, "") + text[end:]


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: re.sub(r"[^\n]", " ", found[1]) if found[1] else found[0], text)


@dataclass(frozen=True)
class _Member:
    """One of an object's or an array's, with its places in the text."""

    key: str | None
    value: Any
    start: int
    value_start: int
    end: int
    comma: int | None


class _Document:
    def __init__(self, text: str, indent: str) -> None:
        self._text, self._indent = text, indent
        self._uncommented, self._plain = _blanked(_COMMENT, text), plain(text)

    def skip(self, at: int) -> int:
        space = _SPACE.match(self._uncommented, at)
        return space.end() if space else at

    def value(self, at: int) -> tuple[Any, int]:
        return json.JSONDecoder().raw_decode(self._plain, at)

    def rewritten(self, start: int, end: int, old: object, new: Any, margin: str) -> str:
        if old == new:
            return self._text[start:end]
        if type(old) is not type(new) or not isinstance(old, dict | list):
            return self._comments(start, end, margin) + self._dumped(new, margin)
        members, inner = list(self._members(start, end)), margin + self._indent
        fates, added = _fates(members, new)
        trailing = bool(members) and members[-1].comma is not None
        left = len(added) + sum(fate is not _REMOVED for fate in fates)
        text, at = self._text[start], start + 1
        for member, fate in zip(members, fates, strict=True):
            text += self._text[at : member.start]
            at = member.end if member.comma is None else member.comma + 1
            if fate is _REMOVED:
                text += self._comments(member.start, at, inner)
                # Its line goes with it, unless what follows would then join a comment.
                text = text.rstrip() if self._text.startswith("\n", at) else text
                continue
            left -= 1
            text += self._text[member.start : member.value_start]
            text += self.rewritten(member.value_start, member.end, member.value, fate, inner)
            text += self._text[member.end : member.comma or member.end] + ("," if left or trailing else "")
        text += self._text[at : end - 1]
        if added:
            closing = text[len(text.rstrip()) :]
            lines = (f"\n{inner}{label}{self._dumped(value, inner)}" for label, value in added)
            text = text.rstrip() + ",".join(lines) + ("," if trailing else "")
            text += closing if "\n" in closing else f"\n{margin}"
        return text + self._text[end - 1]

    def _members(self, start: int, end: int) -> Iterator[_Member]:
        at = self.skip(start + 1)
        while at < end - 1:
            key, value_start = None, at
            if self._text[start] == "{":
                key, key_end = self.value(at)
                value_start = self.skip(self.skip(key_end) + 1)
            value, value_end = self.value(value_start)
            following = self.skip(value_end)
            comma = following if self._text[following] == "," else None
            yield _Member(key, value, at, value_start, value_end, comma)
            at = self.skip(following + 1) if comma else following

    def _comments(self, start: int, end: int, margin: str) -> str:
        return "".join(f"{found}\n{margin}" for found in _COMMENT.findall(self._text, start, end) if found)

    def _dumped(self, value: object, margin: str) -> str:
        return json.dumps(value, indent=self._indent, ensure_ascii=False).replace("\n", f"\n{margin}")


def _fates(members: list[_Member], new: Any) -> tuple[list[object], list[tuple[str, object]]]:
    """Return what each member becomes, and what is appended, each with the text before its value."""
    if isinstance(new, dict):
        known = {member.key for member in members}
        added = [(f"{json.dumps(key, ensure_ascii=False)}: ", new[key]) for key in new if key not in known]
        return [new.get(member.key, _REMOVED) for member in members], added
    fates, rest = [], list(new)
    for number, member in enumerate(members):
        later = (other.value for other in members[number + 1 :])
        stays = rest and (member.value == rest[0] or rest[0] not in later)
        fates.append(rest.pop(0) if stays else _REMOVED)
    return fates, [("", value) for value in rest]
