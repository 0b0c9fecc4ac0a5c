"""How text is written into Markdown, so that it stays text and can be read back exactly."""

import json
import posixpath
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from stillroom_palace.model.entries import digest
from stillroom_palace.transfer.jsonl.saved import compact

_QUOTED_CHARS = 160
# Control characters are shown as their Unicode pictures, such as ␍. An editor or git would change them.
_PICTURES, _DELETE, _LITERALLY = 0x2400, "\u2421", "\u2426"
_TO_SHOW = re.compile("[\x00-\x08\x0b-\x1f\x7f\u2400-\u2421\u2426]")
_SHOWN = re.compile("\u2426[\u2400-\u2421\u2426]|[\u2400-\u241f\u2421]")
_MARKUP = re.compile(r"[\\`*\[\]~$#|^]|(?<![^\W_])_|_(?![^\W_])|(?<==)=|(?<=%)%")
_DECORATION = re.compile(r"^#{1,6} |(?<![\w/*])\*\*(?=[\w`])|(?<=[\w`:.)])\*\*(?![\w/*])|`", re.MULTILINE)
_ENTITIES = str.maketrans({"<": "&lt;", ">": "&gt;", "&": "&amp;"})
_UNSAFE_IN_JSON = re.compile("[<>\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|(?<=-)-|(?<=%)%")
_STAMP = re.compile(r"(.*?) ?<!--([0-9a-f]{4})-->\s*")
_DATA = re.compile(r"<!-- stillroom (\{.*\}) -->\s*")


def fenced(text: str) -> str:
    """Nothing within a fence is markup, and this one is longer than any in the text."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("```+", text))])
    return f"{fence}text\n{_TO_SHOW.sub(_show, text)}\n{fence}"


def unshown(text: str) -> str:
    return _SHOWN.sub(_unshow, text)


def _show(match: re.Match[str]) -> str:
    code = ord(match[0])
    return _LITERALLY + match[0] if code >= _PICTURES else _DELETE if code == 0x7F else chr(_PICTURES + code)


def _unshow(match: re.Match[str]) -> str:
    shown = match[0]
    return shown[1] if len(shown) == 2 else "\x7f" if shown == _DELETE else chr(ord(shown) - _PICTURES)


def inline(text: str, limit: int = _QUOTED_CHARS) -> str:
    """Return the start of a text as one line without markup."""
    line = " ".join(_DECORATION.sub("", text[: limit * 8]).split())
    if len(line) > limit:
        line = f"{line[:limit].rsplit(' ', 1)[0]} …"
    line = "".join(filter(str.isprintable, line))
    return _MARKUP.sub(r"\\\g<0>", line).translate(_ENTITIES)


def link(label: str, target: str, here: str) -> str:
    """Both paths start at the root of the tree."""
    path, mark, anchor = target.partition("#")
    return f"[{label}]({quote(posixpath.relpath(f'/{path}', posixpath.dirname(f'/{here}')))}{mark}{anchor})"


def stamped(line: str) -> str:
    """Mark a line as derived. Once someone changes its words the mark no longer fits, and it is theirs."""
    return f"{line} <!--{_stamp(line)}-->"


def unstamped(line: str) -> str | None:
    """Return a person's line without any mark, or None for a derived one."""
    if "<!--" not in line or not (match := _STAMP.fullmatch(line)):
        return line
    return None if match[2] == _stamp(match[1]) else match[1]


def _stamp(line: str) -> str:
    # Of the words alone, so that it survives a formatter.
    return digest(re.sub(r"[\W_]+", "", line))[:2].hex()


def data(values: Mapping[str, Any]) -> str:
    return f"<!-- stillroom {_inert(values)} -->"


def data_in(line: str) -> dict[str, Any] | None:
    """Raises `ValueError` if the data is damaged."""
    return json.loads(match[1]) if (match := _DATA.fullmatch(line)) else None


def front_matter(fields: Mapping[str, str | None], times: Mapping[str, str | None] = {}) -> str:
    """JSON's strings are YAML's too. Times go without quotes, so that they are read as times."""
    lines = [f"{key}: {_inert(value)}" for key, value in fields.items()]
    return "\n".join(["---", *lines, *(f"{key}: {time or 'null'}" for key, time in times.items()), "---"])


def _inert(value: object) -> str:
    return _UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", compact(value))
