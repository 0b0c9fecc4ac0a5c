"""Finding a secret whose name and value are two fields of a record, as in `{name: API_KEY, value: x}`."""

from __future__ import annotations

from stillroom_events.masking.lines import MARK, PLACE
from stillroom_events.masking.literals import value_at
from stillroom_events.masking.names import compiled, kind_of, secrecy
from stillroom_events.masking.values import CODE, is_mixed, is_secret

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from re import Match

    from stillroom_events.masking.patterns import Span

_REACH, _DEEPEST = 600, 3
_SIGN = r"""\\?["']?[ \t]{0,20}+(?P<sign>=>|[:=])[ \t]{0,20}+"""
_VALUE = rf"""\\?["']?(?<![\w.-])(?i:(?:parameter)?value|default){_SIGN}(?=\S)"""
_FIELD = (
    rf"{_VALUE}|(?P<open>\{{)|(?P<close>\}})|(?P<line>\n\0*+(?P<indent>[ \t]*+)(?=[^\r\n]))"
    r"""|(?P<end>[<>]|\\?["']?(?<![\w.-])(?i:name|(?:parameter)?key)\\?["']? {0,20}+[:=])"""
    r"""|\\"[^"\n]*+"|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'|\$\{[^}\n]{0,80}+\}"""
)
_VALUE_FIRST = (
    rf"(?:\{{|- |<\w{{1,20}} )[\s\0]*+{_VALUE}"
    r"""(?P<value>\\?"[^"\n]*+"|'[^'\n]*+'|[^\s,]++),?[\s\0]++\\?["']?\Z"""
)
_ELEMENT_TEXT = r"""["']?(?:>|</\w{1,20}>)(?:[\s\0]*+<(?:value|string)>)?([^\s<]++)</"""


def record(text: str, match: Match[str], kind: str) -> Span | None:
    """The match is the field that holds the name."""
    name, end = text[match.start(1) : match.end(1)], match.end()
    strength = secrecy(name)
    if strength is None:
        return None
    if element := compiled(_ELEMENT_TEXT).match(_unprefixed(text[match.end(1) : end + _REACH])):
        start = match.end(1) + element.start(1)
        return _element_text(start, element[1], name, strength)
    if match[0].startswith("variable"):
        return nested_value(text, match.start(), end, name, strength)
    lead = _lead(text, match.start())
    if first := compiled(_VALUE_FIRST).search(lead):
        start = match.start() - len(lead) + first.start("value")
        return _first_secret(text, iter([(start, first["sign"])]), name, strength)
    return _first_secret(text, _values(text, end, _indent(lead)), name, strength)


def element(text: str, match: Match[str], kind: str) -> Span | None:
    """`<ApiKey>x</ApiKey>`, where the closing tag gives the name."""
    name = text[match.start(2) : match.end(2)]
    strength = secrecy(name)
    value = text[match.start(1) : match.end(1)]
    return _element_text(match.start(1), value, name, strength) if strength else None


def nested_value(text: str, named_at: int, start: int, name: str, strength: str) -> Span | None:
    """The value or default in the braces, or the indented lines, that follow a name."""
    if brace := compiled(r" ?\{").match(text, start):
        return _first_secret(text, _values(text, brace.end(), None), name, strength)
    return _first_secret(text, _values(text, start, _indent(_lead(text, named_at)) + 1), name, strength)


def _element_text(start: int, value: str, name: str, strength: str) -> Span | None:
    """A plain word in an element is more often a label than a secret."""
    found = is_mixed(value) and is_secret(name, strength, value) and not compiled(CODE).match(value)
    return (start, start + len(value), kind_of(strength)) if found else None


def _first_secret(text: str, values: Iterator[tuple[int, str]], name: str, strength: str) -> Span | None:
    # A diff shows two values. The second is reached in the next pass, when the first is a marker.
    for _, (start, sign) in zip(range(2), values, strict=False):
        # A bare word after `=` is an argument in code.
        span = value_at(text, start, name, strength, sign, "" if sign == ":" else "(")
        if span and (name.isupper() or " " not in text[span[0] : span[1]]):
            return span
    return None


def _values(text: str, start: int, indent: int | None) -> Iterator[tuple[int, str]]:
    """Where each value begins, and its sign, up to the record's closing brace or a line indented less."""
    depth = 0
    for field in compiled(_FIELD).finditer(_unprefixed(text[start : start + _REACH])):
        depth += bool(field["open"]) - bool(field["close"])
        is_outside = field["line"] and indent is not None and len(field["indent"]) < indent
        if not 0 <= depth <= _DEEPEST or is_outside or (field["end"] and not depth and indent is not None):
            return
        if field["sign"] and not depth:
            yield start + field.end(), field["sign"]


def _lead(text: str, end: int) -> str:
    return _unprefixed(("\n" if end < 300 else "") + text[max(0, end - 300) : end])


def _indent(lead: str) -> int:
    """How far the last line is indented, counting the dash of a list item."""
    line = lead.rpartition("\n")[2].lstrip("\0")
    return len(line) - len(line.lstrip(" \t").removeprefix("- "))


def _unprefixed(lines: str) -> str:
    """Offsets stay true: a line's place becomes NULs, and a diff's mark the blank of an unchanged line."""
    return compiled(rf"\n({PLACE}?)({MARK}?)").sub(
        lambda prefix: "\n" + "\0" * len(prefix[1]) + " " * len(prefix[2]), lines
    )
