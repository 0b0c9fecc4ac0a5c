"""Whether a literal value is a secret, or only code, a placeholder or an identifier."""

from __future__ import annotations

from stillroom_events.masking.names import AMBIGUOUS, PASSWORD, compiled, secrecy, word_set

NOT_VALUES = word_set(
    "any await bearer bool boolean bytes default empty env false hidden include inherit input int integer "
    "lambda masked missing new nil no none not null number object off omit on optional pass password "
    "redacted required result same-origin secret self str string text this todo token true undefined "
    "unknown unset value varchar yes"
)
_REFERENCE = (
    r"\$(?:[{(]|[A-Z_][A-Z_\d]*$|[a-z_:]+$|\d$|env:)|\{\{|[#%]?\{[^{}]*\}$|%(?:s$|\(|\w+%$)|<.*>$|<[\w-]+$"
    r"|(?:~|\.\.?|\$\w+)/|/[a-z_.-]+(?:/[\w.@-]+)*/?$|/(?:Users|home|etc|run|tmp|var)/|[A-Z]:\\|[a-z]+://"
)
CODE = r"[&*!@(\[{-]*[A-Za-z_][\w.:?!>-]*[(\[<]|[&*!]*[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)+!?$|[(\[{]"
_NOTATION = r"[#*(\[\\]|0x[\dA-Fa-f]{1,16}$|[A-Z][a-z]+\["
IDENTIFIER = r"(?:[A-Za-z]+\d{0,3}[_./:-])+[A-Za-z]*\d{0,4}$|[A-Z]?[a-z]{2,}(?:[A-Z][a-z]{2,})+\d{0,3}$"
_DIGEST = (
    r"(?:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{40}|[\da-f]{64})$|sha\d+[:-]|toolu_|call_|msg_"
)


def is_stand_in(value: str) -> bool:
    """Whether the value only points at a secret: a variable, a path, a placeholder or our own marker."""
    lowered = value.lower()
    return (
        not lowered.strip("*x.•…-_ \\|>#?=")
        or lowered.startswith(("[masked:", "[redacted", "your_", "your-", "your "))
        or lowered.endswith(("...", "…", "_here", "-here"))
        or compiled(_REFERENCE).match(value) is not None
    )


def is_mixed(value: str) -> bool:
    """Whether letters mix with digits or symbols, as they do in no ordinary word."""
    return any(map(str.isalpha, value)) and not set("0123456789!@#$%^&*+").isdisjoint(value.rstrip("!*"))


def is_secret(name: str, strength: str, value: str) -> bool:
    """Judge a literal value by how secret its name sounds: the vaguer the name, the odder it must look."""
    value = value[:256]
    # In this order, because most values are settled before the costliest regex has to be compiled.
    return len(value) >= 3 and _is_odd_enough(name, strength, value) and not is_stand_in(value)


def _is_odd_enough(name: str, strength: str, value: str) -> bool:
    lowered = value.lower()
    if lowered in NOT_VALUES:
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
            is_mixed(value)
            or (value.isalpha() and value.islower() and len(value) >= 8)
            or _is_scrambled(value)
        )
    is_plain_key = name.lower().rstrip("0123456789") in ("key", "keys")
    if (is_plain_key and not value.isalnum()) or compiled(IDENTIFIER).match(value):
        return False
    if is_plain_key:
        return len(value) >= 20 and is_mixed(value) and not compiled(_DIGEST).match(value)
    if compiled(_DIGEST).match(value) and not name.lower().endswith("token"):
        return False
    return len(value) >= 8 and (is_mixed(value) or _is_scrambled(value))


def _is_scrambled(value: str) -> bool:
    return len(value) >= 16 and value not in (value.lower(), value.upper()) and "." not in value
