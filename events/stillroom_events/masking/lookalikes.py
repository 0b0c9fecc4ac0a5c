"""What stands where a secret would, and is none: types, expressions, test names and dummies."""

from __future__ import annotations

from stillroom_events.masking.names import compiled, word_set

_TYPE = (
    r"[&*]*(?:(?:Big)?(?:Uint|Int|Float)\d+\w*|(?:[uif]|u?int|float|bytes)(?:8|16|32|64|128|256)"
    r"|(?:[A-Z][a-z]*\d*)+(?:Key|Keypair|Pair|String|Str|Bytes|Buffer|Array|Token|Type))(?:\[\])?\??$"
)
_EXPRESSION = r"[&*]+(?:\[\w*|[\w.]+\{|'[a-z]+|mut)$|[A-Za-z_]\w*(?:[!?]?\.[A-Za-z_]\w*)*[!?]\.[a-z]\w*$"
_VARIABLE = r"[&*]?[a-z]{2,}\d*(?:(?:[A-Z][a-z]{2,}|_[a-z]{2,})\d*)+$"
_TEMPLATE = r"[a-z:/_.-]*(?:\$?\{[\w.()]+\}[a-z:/_.-]*)+$"
_FILE = r"(?:[a-z\d_.-]+/)+[a-z\d_-]*\.[a-z]{2,5}$"
_DUMMIES = word_set("bad dummy encrypted example expired fake invalid mock placeholder sample stub test")


def is_lookalike(text: str, start: int, end: int, kind: str) -> bool:
    if kind not in ("password", "secret", "authorization"):
        return False
    value, after = text[start : min(end, start + 200)], text[end : end + 2]
    lead = text[max(0, start - 80) : start].rpartition("\n")[2]
    if compiled(r"(?:--- |(?<![\w-])(?=PASS: (?:Test|\S+[/.][a-z]+\b)))PASS: ").search(lead + value):
        return lead.endswith("PASS: ")
    is_quoted = lead.endswith(("'", '"', "`"))
    if compiled(_TEMPLATE).match(value) or compiled(_FILE).match(value):
        return True
    if not is_quoted and lead.endswith((": ", "= ")) and _is_code(value, after, kind):
        return True
    words = compiled(r"[-_.]").split(value)
    if len(words) > 1 and len(words[-1]) > 3 and not words[-1].lower().strip("x"):
        return len(words[0]) < 5
    # What a setting in the environment holds is in use, however it reads.
    if kind == "password" or compiled(r"[A-Z]=[\"']?$").search(lead):
        return False
    is_wording = all(word.isalpha() and word.islower() for word in words)
    return (is_quoted and len(value) < 6) or (is_wording and words[0] in _DUMMIES)


def _is_code(value: str, after: str, kind: str) -> bool:
    if compiled(_TYPE).match(value) or compiled(_EXPRESSION).match(value):
        return True
    if after.startswith("<") and after != "</" and value.isalpha():
        return True
    is_listed = after.startswith((",", ";", ")", " }"))
    is_named = kind != "password" or "pass" in value.lower()
    return is_listed and is_named and compiled(_VARIABLE).match(value) is not None
