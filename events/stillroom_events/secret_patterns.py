"""What a secret looks like: by its shape, by the syntax around it, or by the name it is assigned to.

A pattern's regex is tried only where one of its triggers begins. To keep masking linear, a regex either
gives up within a bounded distance or matches all it has read, so that the scan resumes beyond it.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from re import Match, Pattern

    Span = tuple[int, int, str]
    Judge = Callable[[str, Match[str], str], Span | None]

_compiled: dict[str, Pattern[str]] = {}


def compiled(regex: str) -> Pattern[str]:
    """Compile on first use: most hook calls never need `re`, which costs half a Python start."""
    if regex not in _compiled:
        import re

        _compiled[regex] = re.compile(regex, re.ASCII)
    return _compiled[regex]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Names

PASSWORD, CREDENTIAL, AMBIGUOUS = "password", "credential", "ambiguous"
_PASSWORD_ENDINGS = ("password", "passwd", "passphrase", "passcode")
_CREDENTIAL_ENDINGS = ("secret", "apikey", "secretkey", "accesskey", "authtoken", "accesstoken", "apitoken")
_AMBIGUOUS_WORDS = _words("key keys token tokens secrets passwords auth credential credentials pat salt")
_SECRET_QUALIFIERS = _words(
    "access account admin api app auth bearer bot client encryption hmac jwt license master oauth private "
    "refresh secret service shared signing subscription"
)
_PLAIN_QUALIFIERS = _words(
    "cache continuation foreign has hot idempotency is max min next no num object page partition primary "
    "pub public publishable require routing row s3 show sort storage use"
)
_VARIANTS = _words(
    "b64 base base64 confirmation dev hex live local new old prod production staging test value"
)
_DESCRIPTIONS = _words(
    "algorithm arn count dir endpoint env field file fingerprint format hash header host id ids label length "
    "limit method mode name path pattern prefix provider re regex sha sha256 size ttl type uri url user "
    "username var version"
)


def secrecy(name: str) -> str | None:
    """How strongly a variable or field name says that its value is a secret."""
    lowered = name.lower()
    if len(name) > 100 or not any(trigger in lowered for trigger in _NAME_TRIGGERS):
        return None
    words = [word.lower() for word in compiled(r"[A-Z]+\d*(?![a-z])|[A-Z]?[a-z]+\d*|\d+").findall(name)]
    while words and (words[-1] in _VARIANTS or words[-1].isdigit()):
        words.pop()
    if not words or words[-1] in _DESCRIPTIONS or (lowered in ("pwd", "oldpwd") and name.isupper()):
        return None
    last, before = words[-1].rstrip("0123456789"), words[-2] if len(words) > 1 else ""
    if last.endswith(_PASSWORD_ENDINGS):
        return PASSWORD
    if last.endswith(_CREDENTIAL_ENDINGS):
        return CREDENTIAL
    if before in _PLAIN_QUALIFIERS:
        return None
    if last in ("pass", "pwd", "pw"):
        return (
            PASSWORD
            if last != "pass" or before in ("db", "smtp") or (before and name.isupper())
            else AMBIGUOUS
        )
    if last in ("key", "token") and before in _SECRET_QUALIFIERS:
        return CREDENTIAL
    if last in _AMBIGUOUS_WORDS:
        return AMBIGUOUS
    if name.isupper() and not {"key", "token", "secret", "password"}.isdisjoint(words):
        return AMBIGUOUS
    return None


# Values

_NOT_VALUES = _words(
    "any await bearer bool boolean bytes default empty env false hidden include inherit input int integer "
    "lambda masked missing new nil no none not null number object off omit on optional pass password "
    "redacted required result same-origin secret self str string text this todo token true undefined "
    "unknown unset value varchar yes"
)
_REFERENCE = (
    r"\$(?:[{(]|[A-Z_][A-Z_\d]*$|[a-z_:]+$|\d$|env:)|\{\{|[#%]?\{[^{}]*\}$|%(?:s$|\(|\w+%$)|<.*>$|<[\w-]+$"
    r"|(?:~|\.\.?|\$\w+)/|/[a-z_.-]+(?:/[\w.@-]+)*/?$|/(?:Users|home|etc|run|tmp|var)/|[A-Z]:\\|[a-z]+://"
)
_CODE = r"[&*!@(\[{-]*[A-Za-z_][\w.:?!>-]*[(\[<]|[&*!]*[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)+!?$|[(\[{]"
_ENV_CODE = r"(?:args|config|env|import|os|process|self|settings|this)\.[A-Za-z_]"
_ENV_CODE += r"|[A-Za-z_][\w.]*[(\[].*[)\]\"',(]$|[(\[{]$"
_NOTATION = r"[#*(\[\\]|0x[\dA-Fa-f]{1,16}$|[A-Z][a-z]+\["
# Unquoted code that is not a call: the end of an argument list, a constant, a private name or a type.
_FRAGMENT = r"\w+[)\]}](?:$|[.\[)])|[A-Z]+(?:_[A-Z\d]+)+$|_\w+$|[A-Z]\w*(?:Key|Secret|Token)(?:[A-Z][a-z]+)*$"
_IDENTIFIER = r"(?:[A-Za-z]+\d{0,3}[_./:-])+[A-Za-z]*\d{0,4}$|[A-Z]?[a-z]{2,}(?:[A-Z][a-z]{2,})+\d{0,3}$"
_DIGEST = (
    r"(?:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{40}|[\da-f]{64})$|sha\d+[:-]|toolu_|call_|msg_"
)


def _is_stand_in(value: str) -> bool:
    """Whether the value only points at a secret: a variable, a path, a placeholder or our own marker."""
    lowered = value.lower()
    return (
        not lowered.strip("*x.•…-_ \\|>#?=")
        or lowered.startswith(("[masked:", "[redacted", "your_", "your-", "your "))
        or lowered.endswith(("...", "…", "_here", "-here"))
        or compiled(_REFERENCE).match(value) is not None
    )


def _is_mixed(value: str) -> bool:
    """Whether letters mix with digits or symbols, as they do in no ordinary word."""
    return any(map(str.isalpha, value)) and not set("0123456789!@#$%^&*+").isdisjoint(value.rstrip("!*"))


def is_secret(name: str, strength: str, value: str) -> bool:
    """Judge a literal value by how secret its name sounds: the vaguer the name, the odder it must look."""
    value = value[:256]
    if len(value) < 3 or _is_stand_in(value):
        return False
    lowered = value.lower()
    if lowered in _NOT_VALUES:
        return name.isupper() and value in ("password", "secret", "pass") and strength != AMBIGUOUS
    if strength != AMBIGUOUS:
        if " " in value:
            return name.isupper() or (strength == PASSWORD and "password" not in lowered)
        names_itself = lowered.replace("_", "").replace("-", "") == name.lower().replace("_", "")
        names_variable = value.isupper() and "_" in value and secrecy(value) is not None
        return not names_itself and not names_variable
    if " " in value or not value.isascii() or len(value) < 6 or value.replace(".", "").isdigit():
        return False
    if compiled(_NOTATION).match(value) or (name.lower().endswith("pat") and not value.isalnum()):
        return False
    if name.isupper() and "_" in name:
        return (
            _is_mixed(value)
            or (value.isalpha() and value.islower() and len(value) >= 8)
            or _is_scrambled(value)
        )
    if compiled(_IDENTIFIER).match(value):
        return False
    if name.lower().rstrip("0123456789") in ("key", "keys"):
        return (
            len(value) >= 20 and value.isalnum() and _is_mixed(value) and not compiled(_DIGEST).match(value)
        )
    if compiled(_DIGEST).match(value) and not name.lower().endswith("token"):
        return False
    return len(value) >= 8 and (_is_mixed(value) or _is_scrambled(value))


def _is_scrambled(value: str) -> bool:
    return len(value) >= 16 and value not in (value.lower(), value.upper()) and "." not in value


def kind_of(strength: str) -> str:
    return "password" if strength == PASSWORD else "secret"


# Judges: each turns a match into the span to mask, or declines.


def _whole(text: str, match: Match[str], kind: str) -> Span | None:
    start, end = match.span(match.lastindex or 0)
    return None if _is_stand_in(text[start:end]) else (start, end, kind)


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


_PROSE = _NOT_VALUES | _words("and are argument as flag for from if in instead is option or the to when with")


def _credential(text: str, match: Match[str], kind: str) -> Span | None:
    start, end = match.span(1)
    value = text[start:end]
    is_odd = (
        _is_mixed(value)
        or (value.endswith("=") and len(value) % 8 in (0, 4) and len(value) > 4)
        or (value.isalpha() and not value[1:].islower())
    )
    has_scheme = match[0].startswith("authorization") and text[start - 2].isalpha() and text[start - 1] == " "
    if compiled(_CODE).match(value) and not has_scheme:
        return None
    return _argument(text, match, kind) if is_odd or has_scheme else None


def _spoken(text: str, match: Match[str], kind: str) -> Span | None:
    """`the password is Xy7!abc`, but not `the password is wrong`."""
    start, end = match.span(match.lastindex or 0)
    quoted = match.lastindex == 1
    value = text[start:end] if quoted else text[start:end].rstrip(".,;:)?")
    if len(value) < (4 if kind == "password" else 8) or value.lower() in _PROSE or _is_stand_in(value):
        return None
    if compiled(_CODE).match(value) or compiled(r"\d+[+-]|(?i:sha|aes|utf|base|argon|rsa)-?\d").match(value):
        return None
    if kind == "password":
        found = quoted or _is_mixed(value.strip("*")) or value.isdigit()
    else:
        found = _is_mixed(value.strip("*")) and not compiled(_IDENTIFIER).match(value)
    return (start, start + len(value), kind) if found else None


def _url_password(text: str, match: Match[str], kind: str) -> Span | None:
    # `host:8080/@scope` is a port and a path.
    return None if compiled(r"\d{1,5}[/?#,\"']").match(match[1]) else _whole(text, match, kind)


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
    cursor = text.rfind("\n", max(0, end - 40), end)
    while cursor > 0:
        previous = text.rfind("\n", max(0, cursor - 200), cursor)
        found = compiled(r"\s*(?:\d+[→\t:]\s*)?([A-Za-z\d+/=]+)\r?$").match(text, previous + 1, cursor)
        if not found or (start != end and len(found[1]) < 40):
            break
        start, cursor = found.start(1), previous
    return (start, match.end(), kind) if end - start > 40 else None


# What may lie between a key's lines: quotes, escapes, and the line prefixes of file readers, diff and grep.
_PEM_GAP = (
    r"(?:[\s\"',>#*]|\\{1,4}[nrt\n]|\d{1,7}(?:[→\t:|]|\\t)|(?<=\n)[+-](?!----[^-])|\+\s"
    r"|(?<=\n)[\w./-]{1,80}[:-]\d{1,7}[:-]){0,200}+"
)
_PEM_LINE = (
    _PEM_GAP + r"(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,100}|[A-Za-z\d+/=]{16,}"
    r"|[A-Za-z\d+/]{0,15}=+(?![^\s\\])|[A-Za-z\d+/]{4,15}\Z)"
)
_PEM_FOOTER = rf"(?:{_PEM_GAP}[\w+/=.]++){{0,4}}{_PEM_GAP}-----END [A-Z\d ]{{1,40}}-----"
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_QUOTED = {
    '"': r'"{1,3}((?:[^"\\\n]|\\.)*+)("?)',
    "'": r"'{1,3}((?:[^'\\\n]|\\.)*+)('?)",
    "`": r"`([^`\n]*)(`?)",
    "\\": r'\\+"((?:[^"\\\n]|\\[^"\n])*+)(\\?)',
}


def _assignment(text: str, match: Match[str], kind: str) -> Span | None:
    lead = text[max(0, match.start() - 80) : match.start()]
    before = lead.rstrip(_NAME_CHARACTERS)
    name = (lead[len(before) :] + text[match.start() : match.end(1)]).lstrip("-")
    if before.endswith("\\") and name[0] in "nrt":
        name = name[1:]
    strength = PASSWORD if name == "PWD" and before.endswith(";") else secrecy(name)
    start = match.end()
    if strength is None or (before.endswith(("${", "/")) and match[2] == ":"):
        return None
    quoted = compiled(_QUOTED[text[start]]).match(text, start) if text[start] in _QUOTED else None
    if quoted is None:
        return _bare_value(text, start, name, strength, match[2], before)
    value = quoted[1]
    # In `input("Password: ")` the quote closes a string instead of opening one.
    if value[:1] in " ,)" or not (quoted[2] or (name.isupper() and match[2] == "=")):
        return None
    return (*quoted.span(1), kind_of(strength)) if is_secret(name, strength, value) else None


def _bare_value(text: str, start: int, name: str, strength: str, sign: str, before: str) -> Span | None:
    """Without quotes, a value may be code or prose, so it must look like neither."""
    is_env = sign in ("=", ":-") and name.isupper()
    opener = before.rstrip(" ")[-1:]
    stop = "&" if before.endswith(("?", "&", "#")) else ";" if opener == ";" else ""
    stop += "" if is_env and opener not in ('"', "'", "`", "{") else "\"'`"
    character = rf"(?:[^\s\\{stop}]|\\(?![nr\"]))"
    found = compiled(character + "{1,200}").match(text, start)
    if found is None:
        return None
    value = found[0].rstrip(",;" if is_env and not opener.strip() else ",;)}]'\"`")
    value = value if is_env else value.rstrip(".:")
    end = start + len(value)
    if is_env and name.endswith(("_KEY", "_TOKEN")) and len(value) >= 8:
        strength = CREDENTIAL
    if not is_secret(name, strength, value) or compiled(_ENV_CODE if is_env else _CODE).match(
        found[0] if is_env else value
    ):
        return None
    if not is_env:
        ends_line = compiled(r"[ \t]*(?:[\r\n#]|\\n|\Z)| \w+=").match(text, end, end + 40) is not None
        in_setting = (
            ends_line and opener not in ("(", ",", ".", "=") and (sign == "=" or not opener.isalpha())
        )
        in_setting = in_setting or (
            sign == "=" and (before.endswith(("?", "&", ";")) or text.endswith("--" + name + sign, 0, start))
        )
        if not _is_literal(name, value, ":" if sign.strip() == ":" else sign, in_setting):
            return None
    if len(found[0]) == 200 and (rest := compiled(character + "++").match(text, start)):
        end = rest.end()
    return start, end, kind_of(strength)


def _is_literal(name: str, value: str, sign: str, in_setting: bool) -> bool:
    """`password: swordfish` is a setting; `password: SecretStr` and `password = new_password` are code."""
    if compiled(_FRAGMENT).match(value):
        return False
    if not compiled(r"[&*]*(?:[A-Za-z_]+|[a-z]+\d?(?:_[a-z]+\d?)+)$").match(value):
        return in_setting or _is_mixed(value) or value.isdigit()
    if not in_setting or value[0] in "&*":
        return False
    if name.isupper() and value.islower() and sign == ":":
        return True
    if (secrecy(value) is not None and not value.islower()) or ("_" in value and sign != "="):
        return False
    return sign == "=" or value.islower() or (value.istitle() and len(value) > 7)


class SecretPattern:
    """One way to spot a secret. In `sample`, the part between « and » is what must be masked."""

    __slots__ = ("judge", "kind", "needs", "regex", "sample", "triggers")

    def __init__(
        self, kind: str, triggers: str, regex: str, sample: str, judge: Judge = _whole, needs: str = ""
    ) -> None:
        self.kind = kind
        self.triggers = tuple(triggers.split("|"))
        self.regex = regex
        self.sample = sample
        self.judge = judge
        self.needs = needs  # A second literal, for a trigger too common to justify compiling.


def _vendor(kind: str, prefixes: str, body: str, sample_body: str = "a1B2" * 12) -> SecretPattern:
    regex = "(?:" + prefixes.replace(".", r"\.") + ")" + body
    return SecretPattern(kind, prefixes, regex, f"use «{prefixes.split('|')[0]}{sample_body}» here", _token)


_ALNUM = "[A-Za-z0-9]"
_URL_SAFE = r"[\w-]"

# Case-sensitive. Each starts a word of at least SHORTEST_TOKEN letters, digits, `_`, `-` and `.`.
SHORTEST_TOKEN = 20
TOKENS = (
    _vendor("aws-key-id", "AKIA|ASIA|ABIA|ACCA", r"[A-Z0-9]{16}\b", "A1B2" * 4),
    _vendor("github-token", "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", r"\w{20,}"),
    _vendor("gitlab-token", "glpat-|gldt-|glrt-|glptt-|glcbt-", r"[\w-]{20,}(?:\.\w{2}\.\w{9})?"),
    _vendor("anthropic-key", "sk-ant-", _URL_SAFE + "{16,}"),
    _vendor("openai-key", "sk-", _URL_SAFE + "{20,}"),
    _vendor("slack-token", "xoxb-|xoxp-|xoxa-|xoxs-|xoxr-|xoxe-|xoxc-|xapp-", _URL_SAFE + "{15,}"),
    _vendor("stripe-key", "sk_live_|sk_test_|rk_live_|rk_test_|whsec_", _ALNUM + "{14,}"),
    _vendor("google-key", "AIza|GOCSPX-", _URL_SAFE + "{28,}"),
    _vendor("google-token", "ya29.", r"[\w.-]{20,}"),
    _vendor("npm-token", "npm_", _ALNUM + "{36,}"),
    _vendor("pypi-token", "pypi-Ag", _URL_SAFE + "{30,}"),
    _vendor("huggingface-token", "hf_", _ALNUM + "{30,}"),
    _vendor("sendgrid-key", "SG.", r"[\w-]{16,32}\.[\w-]{16,}", "a1" * 11 + "." + "B2" * 21),
    _vendor("twilio-key", "SK", r"[0-9a-f]{32}\b", "a1b2" * 8),
    _vendor("digitalocean-token", "dop_v1_|doo_v1_", _ALNUM + "{40,}"),
    _vendor("shopify-token", "shpat_|shpss_|shpca_", _ALNUM + "{32,}"),
    _vendor("docker-token", "dckr_pat_", _URL_SAFE + "{20,}"),
    _vendor("vault-token", "hvs.|hvb.", _URL_SAFE + "{24,}"),
    _vendor("age-key", "AGE-SECRET-KEY-", _ALNUM + "{40,}"),
    _vendor("api-key", "gsk_|xai-|pplx-|r8_|lin_api_|ntn_|sbp_|nfp_|dapi", _ALNUM + "{32,}"),
    _vendor("api-key", "sb_secret_|tskey-|sntrys_|glsa_|ATATT3|PMAK-|lsv2_", r"[\w=-]{24,}"),
    SecretPattern(
        "jwt",
        "eyJ",
        r"eyJ[\w-]{10,}+((?:\.[\w-]*+){1,3}\.[\w-]++|\.eyJ[\w-]++)?",
        "got «ey" + "JhbGciOiJIUzI1NiJ9.ey" + "JzdWIiOiIxIn0.c2lnbmF0dXJl».",
        _jwt,
    ),
)

_PEM_SAMPLE = "-----BEGIN RSA PRIV" + "ATE KEY-----\n" + "MIIE" * 16
_PEM_END = "\n-----END RSA PRIV" + "ATE KEY-----"
_PEM_LABEL = r"[a-z\d ]{0,20}private key(?: block)?-----"
_ARGUMENT = r"""(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|([^\s"'`|<>-][^\s"'`]*+))"""
_SAME_COMMAND = r"(?:[^\n|;&]|\\\n){0,300}?"
_SPOKEN = (
    r"(?: (?:for|to|of|on)(?: [\w.@'-]{1,40}){1,4}?)?"
    r"(?: is| was|'s| to| should be)(?: now| set to| still)?:? "
    r"""(?:["'`“]([^\s"'`]{1,200})["'`]|(\S{1,200}))"""
)
_NAME_TRIGGERS = ("key", "token", "secret", "pass", "pw", "auth", "credential", "_pat", "salt")

# Matched against lower-cased text.
CONTEXTS = (
    SecretPattern(
        "private-key", "-----begin ", "-----begin " + _PEM_LABEL, f"«{_PEM_SAMPLE}{_PEM_END}»", _private_key
    ),
    SecretPattern(
        "private-key",
        "-----end ",
        "-----end " + _PEM_LABEL,
        f"$ tail\n«{'MIIE' * 16}{_PEM_END}»",
        _private_key_tail,
    ),
    SecretPattern(
        "password",
        "://",
        r"""://[^\s:/\[\]"'<>]{0,100}+:((?:(?!://)[^\s@"]){0,2000}+"""
        r"""(?:@(?:[^\s@/"',]{0,100}+|(?!localhost)\w{1,20}/[^\s@/"',]{1,40}+)(?=@)){0,5})@(?=[\w\[$/{])""",
        "postgres://app:«p@ss/w#rd»@db.internal:5432/orders",
        _url_password,
        needs="@",
    ),
    SecretPattern(
        "webhook",
        "hooks.slack.com/|/api/webhooks/",
        r"(?:hooks.slack.com/\w{1,12}/|/api/webhooks/\d{15,22}/)([\w/-]{20,})",
        "https://hooks.slack.com/services/«T01/B02/" + "a1B2" * 6 + "»",
    ),
    SecretPattern(
        "authorization",
        "authorization",
        r"""authorization[\\"'\]]{0,3} ?(?:[:=]|,(?= ?["']b)) {0,4}[\\"'`]{0,3}"""
        r"""(?:(?:bearer|basic|token|bot|apikey|key) )?"""
        r"([\w.~+/=:|-]{4,}+)(?![(\[])",
        "Authorization: Basic «dXNlcjpw" + "YXNz»",
        _credential,
    ),
    SecretPattern(
        "authorization", "bearer ", r"bearer ([\w.~+/=|-]{11,}+)", "Bearer «a1B2c3" + "d4E5f6»", _credential
    ),
    SecretPattern(
        "cookie",
        "cookie:|cookie\"|cookie'|cookie\\",
        r"""cookie[\\"']{0,3}: {0,4}[\\"']{0,3}"""
        r"""([\w.-]{1,80}=(?:[^\s"'`\\]|(?<=;) |(?<==)"[^\s"]{1,999}")++)""",
        "-H 'Cookie: «sid=a1B2c3; theme=dark»' -v",
    ),
    SecretPattern(
        "password",
        "--pass|-password |--requirepass",
        r"(?<!\w)--pass(?:word|wd|phrase)? +"
        + _ARGUMENT
        + r"|(?<=\w)-password +(?=\S{0,30}\d)"
        + _ARGUMENT
        + "|--requirepass +"
        + _ARGUMENT,
        "login --password «swordfish» --verbose",
        _argument,
    ),
    SecretPattern(
        "secret",
        "--token |--api-key |--secret |--client-secret ",
        r"--[a-z-]{5,13} (?=\S{0,30}\d)" + _ARGUMENT,
        "deploy --token «a1B2c3d4» now",
        _argument,
    ),
    SecretPattern(
        "password",
        "curl ",
        "curl" + _SAME_COMMAND + r""" (?:-[a-z]{0,4}u ?|--user[ =])["']?[^\s:"']{0,100}:([^\s"'`]++)""",
        "curl -s -u admin:«hunter2» https://example.com",
    ),
    SecretPattern(
        "password",
        "mysql|mariadb",
        r"(?:mysql|mariadb)[a-z]{0,6}(?= )" + _SAME_COMMAND + r" -p(?!\d{1,5}(?:[\s:]|$))" + _ARGUMENT,
        "mysql -u root -p«hunter2» orders",
    ),
    SecretPattern(
        "password",
        "sshpass |docker login |redis-cli ",
        f"(?:sshpass -p ?|docker login{_SAME_COMMAND} -p |redis-cli{_SAME_COMMAND} -a ){_ARGUMENT}",
        "sshpass -p «hunter2» ssh host",
    ),
    SecretPattern(
        "password",
        "identified by '|password '",
        r"(?:(?:(?<=['\"`] )|(?<=\w )(?=[^\n;]{1,200}';))identified by"
        r"|(?:(?<=with )|(?<=login )|(?<=encrypted ))password) '([^'\n]{1,200})'",
        "CREATE USER app WITH PASSWORD '«swordfish»';",
    ),
    SecretPattern(
        "password",
        "password>|machine ",
        r"password>([^\s<]{1,200})</|machine \S{1,99}\s{1,9}login \S{1,99}\s{1,9}password (\S++)",
        "<password>«swordfish»</password>",
    ),
    SecretPattern(
        "secret",
        "&sig=|signature=",
        r"&?sig(?:nature)?=(?=[^\s&]{0,29}\d)([\w%+/=-]{30,})",
        "?sv=1&sig=«" + "a1B2" * 9 + "»",
    ),
    SecretPattern(
        "password",
        "password |password's|passphrase |passcode ",
        "pass(?:word|phrase|code)" + _SPOKEN,
        "the password is «Xy7!abc».",
        _spoken,
    ),
    SecretPattern(
        "password",
        "password ",
        r"""password (?:["'`]([^\s"'`]{0,99}\d[^\s"'`]{0,99})["'`]|(?=[a-z!@]{1,40}\d)([^\s"'`]{6,200}))""",
        "log in with password «Xy7!abc» today",
        _spoken,
    ),
    SecretPattern(
        "secret",
        "api key |access key |secret is|secret was|secret key |secret for|token is|token was|token for",
        r"(?:api key|access key|secret(?: key)?|token)" + _SPOKEN,
        "my API key is «a1B2c3d4e5», thanks",
        _spoken,
    ),
    SecretPattern(
        "secret",
        "|".join(_NAME_TRIGGERS),
        r"""([\w-]{2,48}+)(?:\\?["']\]?|\*\*)?"""
        r"""((?:: ?[a-z&]{3,9} ?|[ \t]{0,40})(?::=|=>|\??=(?![=~]))[ \t]{0,40}+"""
        r"""|:-(?=[^\s}]{1,200}\})|[ \t]?:(?!:)(?:\*\*)?[ \t]{0,40}+"""
        r"""|\r?\n[ \t]{1,40}value: )(?=\S)""",
        "MY_SERVICE_KEY=«abc123def456»\r\n",
        _assignment,
    ),
)
