"""What a variable's or field's name says about its value."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from re import Pattern

_compiled: dict[str, Pattern[str]] = {}


def compiled(regex: str) -> Pattern[str]:
    """Compile on first use: most hook calls never need `re`, which costs half a Python start."""
    if regex not in _compiled:
        import re

        _compiled[regex] = re.compile(regex, re.ASCII)
    return _compiled[regex]


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


NAME_TRIGGERS = ("key", "token", "secret", "pass", "pw", "auth", "credential", "_pat", "salt")
PASSWORD, CREDENTIAL, AMBIGUOUS = "password", "credential", "ambiguous"
_PASSWORD_ENDINGS = ("password", "passwd", "passphrase", "passcode")
_CREDENTIAL_ENDINGS = ("secret", "apikey", "secretkey", "accesskey", "authtoken", "accesstoken", "apitoken")
_AMBIGUOUS_WORDS = word_set("key keys token tokens secrets passwords auth credential credentials pat salt")
_SECRET_QUALIFIERS = word_set(
    "access account admin api app auth bearer bot client encryption hmac jwt license master oauth private "
    "refresh secret service shared signing subscription"
)
_PLAIN_QUALIFIERS = word_set(
    "cache continuation foreign has hot idempotency is max min next no num object page partition primary "
    "pub public publishable require routing row s3 show sort storage use"
)
_VARIANTS = word_set(
    "b64 base base64 confirmation dev hex live local new old prod production staging test value"
)
_DESCRIPTIONS = word_set(
    "algorithm arn count dir endpoint env field file fingerprint format hash header host id ids label length "
    "limit method mode name path pattern prefix provider re regex sha sha256 size ttl type uri url user "
    "username var version"
)


# Not functools.lru_cache, which a hook cannot afford to import.
_known: dict[str, str | None] = {}
_MOST_KNOWN = 5000


def secrecy(name: str) -> str | None:
    """How strongly a variable or field name says that its value is a secret."""
    if len(name) > 100:
        return None
    if name in _known:
        return _known[name]
    strength = _strength(name)
    if len(_known) < _MOST_KNOWN:
        _known[name] = strength
    return strength


def _strength(name: str) -> str | None:
    lowered = name.lower()
    if not any(trigger in lowered for trigger in NAME_TRIGGERS):
        return None
    words = [word.lower() for word in compiled(r"[A-Z]+\d*(?![a-z])|[A-Z]?[a-z]+\d*|\d+").findall(name)]
    while words and (words[-1] in _VARIANTS or words[-1].isdigit()):
        words.pop()
    if words[-2:] in (["key", "data"], ["secret", "string"]):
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


def kind_of(strength: str) -> str:
    return "password" if strength == PASSWORD else "secret"
