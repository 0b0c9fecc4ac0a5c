"""Judges: each turns a pattern's match into the span to mask, or declines."""

from __future__ import annotations

from stillroom_events.masking.assignments import assignment
from stillroom_events.masking.lines import PLACE, PREFIX
from stillroom_events.masking.names import compiled, kind_of, secrecy, word_set
from stillroom_events.masking.records import element, record
from stillroom_events.masking.values import CODE, IDENTIFIER, NOT_VALUES, is_mixed, is_secret, is_stand_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from re import Match

    from stillroom_events.masking.patterns import Span


def _whole(text: str, match: Match[str], kind: str) -> Span | None:
    start, end = match.span(match.lastindex or 0)
    return None if is_stand_in(text[start:end]) else (start, end, kind)


def _token(text: str, match: Match[str], kind: str) -> Span | None:
    """A prefix followed by plain words, such as `sk-learn-pipeline-example`, is a name."""
    body = match[0][4:]
    is_name = body.islower() and not any(map(str.isdigit, body)) and ("-" in body or "_" in body)
    return None if is_name else (*match.span(), kind)


def _jwt(text: str, match: Match[str], kind: str) -> Span | None:
    return (*match.span(), kind) if match[1] else None


def _argument(text: str, match: Match[str], kind: str) -> Span | None:
    start, end = match.span(match.lastindex or 0)
    value = text[start:end]
    is_prose = value.lower().rstrip(".,:") in _PROSE or value in ("PASSWORD", "TOKEN", "SECRET", "KEY")
    is_metavar = value.isupper() and "_" in value and secrecy(value) is not None
    return None if is_prose or is_metavar else _whole(text, match, kind)


def _sudo(text: str, match: Match[str], kind: str) -> Span | None:
    """Patterns match in lower case, and `sudo -s` reads no password."""
    return _argument(text, match, kind) if text.endswith("-S ", 0, match.end()) else None


_PROSE = NOT_VALUES | word_set(
    "and are argument as flag for from if in instead is option or the to when with"
)


def _named(text: str, match: Match[str]) -> Span | None:
    """Judge the last group by the name in the first, which a registry's address may precede."""
    name = text[match.start(1) : match.end(1)].rpartition(":")[2]
    start, end = match.span(match.lastindex or 0)
    strength = secrecy(name)
    return (
        (start, end, kind_of(strength)) if strength and is_secret(name, strength, text[start:end]) else None
    )


def _operand(text: str, match: Match[str], kind: str) -> Span | None:
    """`config set password swordfish`, but not `config set password fails on Windows`."""
    span = _argument(text, match, kind)
    return span if span and (_stands_out(text, span) or _ends_command(text, span)) else None


def _setting(text: str, match: Match[str], kind: str) -> Span | None:
    return _operand(text, match, kind) and _named(text, match)


def _directive(text: str, match: Match[str], kind: str) -> Span | None:
    """`requirepass swordfish` as a line of its own, but not `set the requirepass directive`."""
    span = _argument(text, match, kind)
    if span is None or text[span[0]] in "=:(":
        return None
    before = text[max(0, match.start() - 11) : match.start()].lower()
    in_sentence = before.removesuffix(" ")[-1:].isalpha() and before != "config set "
    return span if _stands_out(text, span) or (not in_sentence and _ends_command(text, span)) else None


def _stands_out(text: str, span: Span) -> bool:
    value = text[span[0] : span[1]]
    return text[span[0] - 1] in "\"'" or is_mixed(value) or value.isdigit()


def _ends_command(text: str, span: Span) -> bool:
    ending = compiled(r"""(?<![.,:?)])(?:[ \t]{0,40}(?:[\r\n;&|#]|\\n|\Z)|["'`]| --?[a-z])""")
    return ending.match(text, span[1]) is not None


def _literal(text: str, match: Match[str], kind: str) -> Span | None:
    """The string after a variable's name, unless it is a further name or a description."""
    value = text[slice(*match.span(match.lastindex or 0))]
    is_name = compiled(r"[A-Z]+$|[A-Z][A-Z\d]*(?:_[A-Z\d]+)+$").match(value)
    return None if is_name or (" " in value and not is_mixed(value)) else _named(text, match)


def _credential(text: str, match: Match[str], kind: str) -> Span | None:
    start, end = match.span(1)
    value = text[start:end]
    is_odd = (
        is_mixed(value)
        or (value.endswith("=") and len(value) % 8 in (0, 4) and len(value) > 4)
        or (value.isalpha() and not value[1:].islower())
    )
    has_scheme = match[0].startswith("authorization") and text[start - 2].isalpha() and text[start - 1] == " "
    if compiled(CODE).match(value) and not has_scheme:
        return None
    return _argument(text, match, kind) if is_odd or has_scheme else None


def _spoken(text: str, match: Match[str], kind: str) -> Span | None:
    """`the password is Xy7!abc`, but not `the password is wrong`."""
    start, end = match.span(match.lastindex or 0)
    quoted = match.lastindex == 1
    value = text[start:end] if quoted else text[start:end].rstrip(".,;:)?")
    if len(value) < (4 if kind == "password" else 8) or value.lower() in _PROSE or is_stand_in(value):
        return None
    if compiled(CODE).match(value) or compiled(r"\d+[+-]|(?i:sha|aes|utf|base|argon|rsa)-?\d").match(value):
        return None
    if kind == "password":
        found = quoted or is_mixed(value.strip("*")) or value.isdigit()
    else:
        found = is_mixed(value.strip("*")) and not compiled(IDENTIFIER).match(value)
    return (start, start + len(value), kind) if found else None


def _url_password(text: str, match: Match[str], kind: str) -> Span | None:
    if match[1] == "x-oauth-basic":  # The user name is the secret.
        return None
    # `host:8080/@scope` is a port and a path.
    return None if compiled(r"\d{1,5}[/?#,\"']").match(match[1]) else _whole(text, match, kind)


def _dsn(text: str, match: Match[str], kind: str) -> Span | None:
    """The password before `@tcp(`, in an address that has no scheme to announce it."""
    lead = text[max(0, match.start() - 200) : match.start()]
    found = compiled(r"""(?s:.*)(?<![^\s"'`=/(→+])[\w.-]++:([^\s"'`]++)\Z""").match(lead)
    if found is None or is_stand_in(found[1]) or "[masked:" in found[1]:
        return None
    return match.start() - len(found[1]), match.start(), kind


def _encoded_key(text: str, match: Match[str], kind: str) -> Span | None:
    """A PEM block in base64, as Kubernetes keeps it. A certificate is no secret."""
    from binascii import a2b_base64

    head = match[0][:56].rstrip("=")
    if b"PRIVATE" not in a2b_base64(head[: len(head) // 4 * 4]):
        return None
    end, line = match.end(), compiled(rf"\r?\n{PREFIX} {{0,40}}[A-Za-z\d+/]{{4,76}}+=*(?![^\r\n])")
    width = len(match[0])
    while width >= 64 and text[end - 1] != "=" and len(match[0]) <= 76 and (found := line.match(text, end)):
        end, width = found.end(), len(found[0])
    return match.start(), end, kind


def _private_key(text: str, match: Match[str], kind: str) -> Span | None:
    """Mask a PEM block line by line, so that a truncated one does not take the rest of the text along."""
    end, line = match.end(), compiled(_PEM_LINE)
    while found := line.match(text, end):
        end = found.end()
    if found := compiled(_PEM_FOOTER).match(text, end):
        end = found.end()
    return None if end == match.end() else (match.start(), end, kind)


def _private_key_tail(text: str, match: Match[str], kind: str) -> Span | None:
    """The end of a key whose header was cut off, as `tail` prints it."""
    start = end = match.start()
    cursor = text.rfind("\n", max(0, end - 200), end)
    while cursor > 0:
        previous = text.rfind("\n", max(0, cursor - 300), cursor)
        found = compiled(rf"{PREFIX}\s*+([A-Za-z\d+/=]+)\r?$").match(text, previous + 1, cursor)
        if not found or (start != end and len(found[1]) < 40):
            break
        start, cursor = found.start(1), previous
    return (start, match.end(), kind) if end - start > 40 else None


# What may lie between a key's lines: quotes, escapes, and the line prefixes of file readers, diff and grep.
_PEM_GAP = (
    rf"(?:(?<=\n){PLACE}|"
    r"[\s\"',>#*]|\\{1,4}[nrt\n]|\d{1,7}(?:[→\t:|]|\\t)|(?<=\n)[+-](?!----[^-])|\+\s){0,200}+"
)
_PEM_LINE = (
    _PEM_GAP + r"(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,100}|[A-Za-z\d+/=]{16,}"
    r"|[A-Za-z\d+/]{0,15}=+(?![^\s\\])|[A-Za-z\d+/]{4,15}\Z)"
)
_PEM_FOOTER = rf"(?:{_PEM_GAP}[\w+/=.]++){{0,4}}{_PEM_GAP}-----END [A-Z\d ]{{1,40}}-----"


JUDGES: dict[str, Callable[[str, Match[str], str], Span | None]] = {
    "whole": _whole,
    "token": _token,
    "jwt": _jwt,
    "argument": _argument,
    "sudo": _sudo,
    "operand": _operand,
    "setting": _setting,
    "directive": _directive,
    "literal": _literal,
    "credential": _credential,
    "spoken": _spoken,
    "url_password": _url_password,
    "private_key": _private_key,
    "private_key_tail": _private_key_tail,
    "encoded_key": _encoded_key,
    "dsn": _dsn,
    "record": record,
    "element": element,
    "assignment": assignment,
}
