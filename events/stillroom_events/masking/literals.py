"""Reading the value that a secret's name is given, quoted or bare."""

from __future__ import annotations

from stillroom_events.masking.names import CREDENTIAL, compiled, kind_of, secrecy
from stillroom_events.masking.values import CODE, is_mixed, is_secret

TYPE_CHECKING = False
if TYPE_CHECKING:
    from stillroom_events.masking.patterns import Span

_ENV_CODE = r"(?:args|config|env|import|os|process|self|settings|this)\.[A-Za-z_]"
_ENV_CODE += r"|[A-Za-z_][\w.]*[(\[].*[)\]\"',(]$|[(\[{]$"
# Unquoted code that is not a call: the end of an argument list, a constant, a private name or a type.
_FRAGMENT = r"\w+[)\]}](?:$|[.\[)])|[A-Z]+(?:_[A-Z\d]+)+$|_\w+$|[A-Z]\w*(?:Key|Secret|Token)(?:[A-Z][a-z]+)*$"
_QUOTED = {
    '"': r'"{1,3}((?:[^"\\\n]|\\.)*+)("?)',
    "'": r"'{1,3}((?:[^'\\\n]|\\.)*+)('?)",
    "`": r"`([^`\n]*)(`?)",
    "\\": r'\\+"((?:[^"\\\n]|\\[^"\n])*+)(\\?)',
}
_WRAPPER = r"""(?:b|Secret(?:Str)?\(|\[\]byte\(|Buffer\.from\()(?=["'])"""


def value_at(text: str, start: int, name: str, strength: str, sign: str, before: str) -> Span | None:
    """The secret that begins at `start`, if any. `before` is what precedes the name."""
    if wrapper := compiled(_WRAPPER).match(text, start):
        start = wrapper.end()
    quoted = compiled(_QUOTED[text[start]]).match(text, start) if text[start] in _QUOTED else None
    if quoted is None:
        return _bare_value(text, start, name, strength, sign, before)
    value = quoted[1]
    # In `input("Password: ")` the quote closes a string instead of opening one.
    if value[:1] in " ,)" or not (quoted[2] or (name.isupper() and sign == "=")):
        return None
    return (*quoted.span(1), kind_of(strength)) if is_secret(name, strength, value) else None


def _bare_value(text: str, start: int, name: str, strength: str, sign: str, before: str) -> Span | None:
    """Without quotes, a value may be code or prose, so it must look like neither."""
    is_env = sign in ("=", ":-") and name.isupper()
    opener = before.rstrip(" ")[-1:]
    stop = "&" if before.endswith(("?", "&", "#")) else ";" if opener == ";" else ""
    stop += "" if is_env and opener not in ('"', "'", "`", "{") else "\"'`"
    word = compiled(rf"(?:[^\s\\{stop}]++|\\(?![nr\"]))++")
    found = word.match(text, start, start + 200)
    if found is None:
        return None
    value = found[0].rstrip(",;" if is_env and not opener.strip() else ",;)}]'\"`")
    value = value if is_env else value.rstrip(".:")
    end = start + len(value)
    if is_env and name.endswith(("_KEY", "_TOKEN")) and len(value) >= 8:
        strength = CREDENTIAL
    if not is_secret(name, strength, value) or compiled(_ENV_CODE if is_env else CODE).match(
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
    if len(found[0]) == 200 and (rest := word.match(text, start)):
        end = rest.end()
    return start, end, kind_of(strength)


def _is_literal(name: str, value: str, sign: str, in_setting: bool) -> bool:
    """`password: swordfish` is a setting; `password: SecretStr` and `password = new_password` are code."""
    if compiled(_FRAGMENT).match(value):
        return False
    if not compiled(r"[&*]*(?:[A-Za-z_]+|[a-z]+\d?(?:_[a-z]+\d?)+)$").match(value):
        return in_setting or is_mixed(value) or value.isdigit()
    if not in_setting or value[0] in "&*":
        return False
    if name.isupper() and value.islower() and sign == ":":
        return True
    if (secrecy(value) is not None and not value.islower()) or ("_" in value and sign != "="):
        return False
    return sign == "=" or value.islower() or (value.istitle() and len(value) > 7)
