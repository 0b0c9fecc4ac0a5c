"""Finding the value in `name = value`, in any of the ways that code and settings spell it."""

from __future__ import annotations

from stillroom_events.masking.lines import BLANK
from stillroom_events.masking.literals import value_at
from stillroom_events.masking.names import AMBIGUOUS, PASSWORD, compiled, kind_of, secrecy
from stillroom_events.masking.records import nested_value
from stillroom_events.masking.values import CODE, is_mixed, is_secret

TYPE_CHECKING = False
if TYPE_CHECKING:
    from re import Match

    from stillroom_events.masking.patterns import Span

_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_LINE_END = r"([{(]|[|>][+-]?)?[ \t]{0,9}(?:[\r\n]|\Z)|\{"
_ALONE = rf"""{BLANK}{{1,80}}+(["']?)([^\s"']{{1,2000}}+)\1[,;)]{{0,2}}(?:[\r\n]|\Z)"""


def assignment(text: str, match: Match[str], kind: str) -> Span | None:
    lead = text[max(0, match.start() - 80) : match.start()]
    before = lead.rstrip(_NAME_CHARACTERS)
    name = (lead[len(before) :] + text[match.start() : match.end(1)]).lstrip("-")
    if before.endswith("\\") and name[0] in "nrt":
        name = name[1:]
    if before.endswith(".") and (place := compiled(r"[a-z]+-\d+-(?=.)").match(name)):
        before, name = "", name[place.end() :]  # As in grep's `app.yaml-12-password`.
    strength = PASSWORD if name == "PWD" and before.endswith(";") else secrecy(name)
    start, sign = match.end(), match[2]
    if strength is None or (before.endswith(("${", "/")) and sign == ":"):
        return None
    if (line_end := compiled(_LINE_END).match(text, start)) is None:
        return value_at(text, start, name, strength, sign, before)
    if strength != AMBIGUOUS and (span := nested_value(text, match.start(), start, name, strength)):
        return span
    if line_end[0].startswith("{"):
        return value_at(text, start, name, strength, sign, before)
    return _value_below(text, line_end, name, strength)


def _value_below(text: str, line_end: Match[str], name: str, strength: str) -> Span | None:
    """A word alone on the next line: a string that a formatter moved there, or a YAML block."""
    found = compiled(_ALONE).match(text, line_end.start() + len(line_end[1] or ""))
    if found is None or not is_secret(name, strength, found[2]) or compiled(CODE).match(found[2]):
        return None
    is_block = line_end[0].startswith(("|", ">"))
    return (*found.span(2), kind_of(strength)) if is_block or (found[1] and is_mixed(found[2])) else None
