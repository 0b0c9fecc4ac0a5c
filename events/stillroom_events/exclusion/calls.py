"""Whether a tool call touches an excluded path, and what of its output comes from one."""

from __future__ import annotations

import os
import re
from itertools import islice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from stillroom_events.exclusion import Exclusion

_LONGEST_PATH, _MOST_BASES, _MOST_MATCHES = 1024, 8, 200
_WORD = r"""(?:"[^"\n]*"|'[^'\n]*'|\\.|[^\s"'`;&|<>()=,:\\])+"""
_WORDS = re.compile(_WORD)
_BARE_WORDS = re.compile(r"""[^\s"'`;&|<>()=,:\\\[\]]+""")
_MOVES = re.compile(
    rf"(?:\b(?:cd|pushd)|\s-C) +(?:-- +)?({_WORD})|^(?:workdir|cwd|directory|\w*path): (.+)", re.M
)
_OWN_FOLDER = re.compile(r"^(?:workdir|cwd|directory): /", re.M)
_PATCHED = re.compile(r"^(?:\*\*\* (?:\w+ File|Move to):|\+\+\+|---) (?:[ab]/)?(.+)", re.M)
# What follows such a line is the file's text.
_HEADING = re.compile(
    r"^(?:diff --git a/.* b/(.+)|==> (.+) <==|\+\+\+ ([^\t\n]+).*|(\S+/\S+)\n\d+[:-].*)$", re.M
)


def patched_files(text: str) -> list[str]:
    return _PATCHED.findall(text)


def touches(exclusion: Exclusion, call: str, target: str, cwd: str) -> bool:
    """`call` is the arguments as `name: value` lines, and `target` the command or path that leads them."""
    is_elsewhere = (os.path.isabs(target) and " " not in target) or _OWN_FOLDER.search(call)
    bases = _bases(call, cwd)
    if any(map(exclusion.covers, bases[bool(is_elsewhere) :])):
        return True
    return any(exclusion.covers(path) for word in _words(call, target) for path in _paths(word, bases))


def without_excluded(exclusion: Exclusion, output: str, call: str, cwd: str) -> str:
    """Leave out what a search or a diff of a folder above printed from excluded files."""
    bases = _bases(call, cwd)

    def is_covered(name: str) -> bool:
        folder = os.path.dirname(name.strip()[:_LONGEST_PATH])
        return bool(folder) and any(exclusion.covers(os.path.join(base, folder)) for base in bases)

    if any(is_covered("".join(names)) for names in _HEADING.findall(output)):
        return ""
    return "".join(line for line in output.splitlines(True) if not is_covered(line.partition(":")[0]))


def _bases(call: str, cwd: str) -> list[str]:
    """Return the folders that a relative path may start from."""
    bases = [cwd]
    for command, argument in _MOVES.findall(call)[:_MOST_BASES]:
        bases.append(os.path.join(bases[-1], _expanded(argument or _unquoted(command))))
    return bases


def _words(call: str, target: str) -> set[str]:
    values = [line.partition(": ")[2] for line in call.splitlines()]
    words = {target, *values, *map(_unquoted, _WORDS.findall(call)), *_BARE_WORDS.findall(call)}
    # As in `-I/usr/include` and `curl -d @file`.
    words |= {word[2:] if word[0] == "-" else word[1:] for word in words if word.startswith(("-", "@"))}
    return {word for word in words if 0 < len(word) <= _LONGEST_PATH and "\0" not in word}


def _paths(word: str, bases: list[str]) -> Iterator[str]:
    word = _expanded(word)
    for path in {os.path.join(base, word) for base in bases}:
        # A plain word is a path only if there is such a file.
        if "/" in word or os.path.lexists(path):
            yield path
        if "*" in word or "?" in word:
            from glob import iglob

            yield from islice(iglob(path), _MOST_MATCHES)


def _unquoted(word: str) -> str:
    return word.replace('"', "").replace("'", "").replace("\\", "")


def _expanded(word: str) -> str:
    word = word.replace("\0", "").encode(errors="replace").decode()
    return os.path.expanduser(os.path.expandvars(word))
