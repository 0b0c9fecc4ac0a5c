"""Secrets that are known by the format of the file, statement or sentence that holds them."""

from __future__ import annotations

from stillroom_events.masking.lines import PREFIX
from stillroom_events.masking.names import compiled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterator

    from stillroom_events.masking.patterns import Span

_LINE = rf"(?m)^{PREFIX}"
_WORD = r"""["'`]?((?!\[masked:)[^\s"'`]{3,200}?)["'`]?"""
_ODD = r"""(?=\S{0,40}[\d!@#$%^&*])"""
_ENDS = r"(?=[.,;)]?(?:\s|$))"
_KEY = r"(?=[\w-]{0,40}\d)([\w-]{20,200}+)"
_FIELD = r"""\\?["']?(?<!\w)(?:%s)\\?["']? {0,20}[:=] ?\\?["']([^"'\s\\]{%d,4000}+)"""

# The kind, words of which the text must hold one, and a regex whose group is the secret. Case is ignored.
_FORMATS = (
    (
        "seed-phrase",
        (
            "mnemonic",
            "seed phrase",
            "seed_phrase",
            "seedphrase",
            "recovery phrase",
            "recovery_phrase",
            "seed=",
            "seed words",
        ),
        r"""(?:mnemonic|(?:seed|recovery)[ _]?(?:phrase|words)|seed(?==))\w{0,20}(?:["']? ?[:=(]| is:?| )"""
        r"""\s{0,9}\\?["'`]?"""
        r"(?-i:((?:(?!(?:the|and|for|with|was|are) )[a-z]{3,8} ){11,23}[a-z]{3,8}))\b",
    ),
    (
        "password",
        (":5432:", ":5433:", ":6432:", ":*:"),
        _LINE + r"[\w.*/-]{1,200}:(?:[56]43\d|\*):[\w*-]{1,63}:[\w*.@-]{1,63}:(\S{1,200})\r?$",
    ),
    (
        "password",
        ("psk", "presharedkey", "preshared_key"),
        r"(?:(?<![a-z])psk|preshared_?key)(?: ?[:=] ?(?=[\"'])|=| = (?=\S{43}=)|[: ] ?(?=[a-z]*\d))"
        r"""["']?((?<=")[^"\n]{8,64}(?=")|[^\s"'(]{8,64}+(?!\())""",
    ),
    (
        "secret",
        ("secret access key", "secret_access_key,"),
        r"(?:AKIA|ASIA)[A-Z\d]{16}\"?[,\t;]\"?([A-Za-z\d/+]{40})",
    ),
    ("password", ("user name,password",), r"user name,password[^\n]{0,200}\n[^,\n]{1,80},([^,\s]{4,200})"),
    ("secret", ('"kty', "kty:", "'kty"), _FIELD % ("d|p|q|dp|dq|qi|k", 16)),
    ("password", ("random_password", "bcrypt_hash"), _FIELD % ("result|bcrypt_hash", 4)),
    (
        "password",
        ("identified ",),
        r"""(?:(?:user|grant) [^\n;]{1,200}? identified|(?-i:IDENTIFIED))(?: with \w{1,40})? by (?!password|random)"""
        r"""["']?((?<=')[^'\n]{1,200}|(?<=")[^"\n]{1,200}|\w{1,200}(?=;))""",
    ),
    ("password", ("jdbc:oracle:",), r"jdbc:oracle:\w{1,9}:\w{1,60}/([^\s@]{1,200})@"),
    (
        "secret",
        ("infura.io", "alchemy", "quiknode", "ankr.com", "chainstack", "getblock", "blastapi", "rpc."),
        r"(?:https?|wss?)://[\w.-]{0,80}(?:infura|alchemy|quiknode|ankr|chainstack|getblock|blastapi|\brpc\b)[\w.-]{0,80}"
        r"/(?:[a-z\d_-]{1,19}/){0,2}(?!0x)" + _KEY,
    ),
    (
        "password",
        (
            "in with ",
            "in as ",
            "in using ",
            "log in to ",
            "login: ",
            "login is ",
            "creds",
            "credentials:",
            "credentials are",
        ),
        r"\b(?:(?:log|sign)(?:ged|ed|ging)? ?in(?: to \S{1,60})?(?: with| as| using| is|:)|cred(?:ential)?s(?: are|:)) "
        r"""["'`]?[\w.@+-]{1,60}["'`]?(?: / |(?<=admin)[/:]|(?<=root)[/:])""" + _ODD + _WORD + _ENDS,
    ),
    (
        "password",
        (
            " as the pass",
            " as my pass",
            " as pass",
            " as your pass",
            " for the pass",
            " is the pass",
            " is my pass",
        ),
        r"(?<!\S)(?:"
        + _ODD
        + r"""|(?=["'`]))"""
        + _WORD
        + r" (?:as|for|is) (?:the |my |your )?pass(?:word|phrase)\b(?! (?:hash|field))",
    ),
    ("api-key", ("sq0csp-",), r"(sq0csp-[\w\\-]{43})"),
    ("api-key", ("-us1", "-us2", "mailchimp"), r"\b([a-f\d]{32}-us\d{1,2})\b"),
    ("api-key", (":aa",), r"\b\d{8,10}:(AA[\w-]{33})"),
    ("api-key", ("akcp",), r"\b(?-i:(AKCp[A-Za-z\d]{10,200}))"),
    ("api-key", ("discord",), r"\b(?-i:([MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,40}))"),
)
_DATA = rf"""{_LINE}([ \t]*)"?(?:string)?data"?: ?\{{?\r?$"""
_DATUM = rf"""\n{PREFIX}([ \t]*)"?[\w.-]+"?: +["']?([^\s"'|>][^\r\n"']*|[|>][^\n]*)[^\n]*"""


def _group_by_stem(*stems: str) -> dict[str, list[tuple[str, int]]]:
    """Words that share a stem cost one scan between them when the stem is absent."""
    groups: dict[str, list[tuple[str, int]]] = {}
    for number, (_, words, _) in enumerate(_FORMATS):
        for word in words:
            groups.setdefault(next(filter(word.__contains__, stems), word), []).append((word, number))
    return groups


_WORDS = _group_by_stem(
    "seed", "recovery", "pass", "432:", "preshared", "secret", "kty", "cred", "login", "-us"
)
_KUBERNETES = ("kind: secret", '"kind": "secret"')
FORMAT_WORDS = (*_WORDS, *(word for _, words, _ in _FORMATS for word in words), *_KUBERNETES)


def in_formats(text: str, lowered: Container[str]) -> Iterator[Span]:
    named = {number for stem in _WORDS if stem in lowered for word, number in _WORDS[stem] if word in lowered}
    for number in sorted(named):
        kind, _, regex = _FORMATS[number]
        flags = "(?im)" if "(?m)" in regex else "(?i)"
        for found in compiled(flags + regex.replace("(?m)", "")).finditer(text):
            if _is_value(found[1]):
                yield *found.span(1), kind
    if _KUBERNETES[0] in lowered or _KUBERNETES[1] in lowered:
        yield from _kubernetes_data(text)


def _is_value(value: str) -> bool:
    from stillroom_events.masking.values import is_stand_in

    return not is_stand_in(value)


def _kubernetes_data(text: str) -> Iterator[Span]:
    """A Secret's values, and not those of a ConfigMap in the same file."""
    start = 0
    for end in [
        *(cut.end() for cut in compiled(rf'{_LINE}(?:---|[ -]*"?apiVersion"?:)').finditer(text)),
        len(text),
    ]:
        if compiled(r'kind"?: "?Secret\b').search(text, start, end):
            for data in compiled(_DATA).finditer(text, start, end):
                at = data.end()
                while (datum := compiled(_DATUM).match(text, at, end)) and len(datum[1]) > len(data[1]):
                    at = datum.end()
                    if datum[2][0] not in "|>" and _is_value(datum[2]):
                        yield *datum.span(2), "secret"
        start = end
