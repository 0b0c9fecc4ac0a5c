"""JSON through the standard library's C core, without the `re` import that `json` brings."""

from __future__ import annotations

import _json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

DEEPEST = 200


class TooDeep(ValueError):
    def __str__(self) -> str:
        return f"nests deeper than the limit of {DEEPEST} levels"


class _Grammar:
    strict = False
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


_scan = _json.make_scanner(_Grammar)  # type: ignore[arg-type]


def loads(raw: bytes) -> Any:
    """Parse one JSON value, or raise ValueError."""
    text = raw.decode(errors="replace").removeprefix("\ufeff").strip()
    try:
        value, end = _scan(text, 0)
    except RecursionError:
        raise TooDeep from None
    except (StopIteration, SystemError):
        # SystemError is how the C scanner reports bad syntax while `json` is not loaded.
        raise ValueError("not valid JSON") from None
    if end != len(text):
        raise ValueError("text follows the JSON value")
    return value


def too_deep(value: object) -> bool:
    """Tell whether a value nests beyond the limit, within which code that recurses over it is safe."""
    level = [value]
    for _ in range(DEEPEST + 1):
        groups = [item for item in level if isinstance(item, dict | list | tuple)]
        if not groups:
            return False
        level = [item for group in groups for item in (group.values() if isinstance(group, dict) else group)]
    return True


def dumps(value: object) -> bytes:
    """Encode a value as one ASCII line. Anything that JSON lacks is written as its text."""
    quote = _json.encode_basestring_ascii
    encode = _json.make_encoder(None, str, quote, None, ":", ",", False, True, True)
    return "".join(encode(value, 0)).encode("ascii")
