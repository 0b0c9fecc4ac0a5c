"""Finding the sentences that someone wrote, among the code and logs that they pasted."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

# Of a very long message, only the two ends are read: what lies between is pasted.
_EDGE_CHARS = 16_000
_LONGEST_SENTENCE = 600

# A full line that runs on in lower case was wrapped, and is one line with the next.
_LINE = re.compile(r"[^\n]+(?:(?<=[^\n]{60}[\w,—])\n[a-z][a-zA-Z']*[ ,.][^\n]*){0,8}")
BULLET = re.compile(r"\s*(?:[-*•+]|\d{1,2}[.)])\s+")
_HEADING = re.compile(r"#{1,6} .*|\*\*[^*]{1,60}\*\*:?|.{1,60}[:：]\**")
MACHINE_LINE = re.compile(
    r" {4}|\t|\s*(?:"
    r"[>$|{}<\"\u2500-\u259f]|//|/\*|@@|\+\+\+|--\s|\d+[→:|\t]"  # quotations, code, tables and diffs
    r"|\[?\d{4}-\d\d-\d\d[T ]\d|\[?\d\d:\d\d:\d\d"  # logs, by their times
    r"|\[?(?:INFO|WARN|WARNING|ERROR|DEBUG|TRACE|FATAL|FAILED|PASSED)\b|npm (?:ERR|WARN|warn)"
    r"|(?:\w*(?:Error|Warning|Exception)|error|warning|hint|help|fatal|remote)(?:\[\w+\])?:"
    r"|[\w./-]{1,200}\.\w+:\d+)"  # compilers and grep
)
# It opens with a set of characters, which the engine can scan for, and only then looks back.
_SENTENCE_END = re.compile(
    r"[.!?。！？](?:(?<=[。！？])|(?<!\be\.g.)(?<!\bi\.e.)(?<!\bvs.)(?<![.!?].)"
    r"(?![.!?]*\)+ [a-z])(?!(?<=\betc\.) [a-z])"  # "call .catch(...) to log it" goes on
    r"[.!?]*[)*”\"]*(?=\s))"
)


class Sentence(NamedTuple):
    start: int
    end: int
    # The heading of the list that this sentence starts an item of.
    heading: str = ""


def sentences(text: str, start: int, end: int) -> Iterator[Sentence]:
    return iter(_all(text, start, end)) if len(text) <= _EDGE_CHARS else _at_ends(text, start, end)


@lru_cache(4)
def _all(text: str, start: int, end: int) -> tuple[Sentence, ...]:
    """Several rules read each message in turn."""
    return tuple(_at_ends(text, start, end))


def _at_ends(text: str, start: int, end: int) -> Iterator[Sentence]:
    if end - start <= 2 * _EDGE_CHARS:
        yield from _in_lines(text, start, end, in_code=False)
        return
    yield from _in_lines(text, start, start + _EDGE_CHARS, in_code=False)
    if (tail := text.find("\n", end - _EDGE_CHARS, end)) >= 0:
        yield from _in_lines(text, tail, end, in_code=text.count("```", start, tail) % 2 == 1)


def _in_lines(text: str, start: int, end: int, *, in_code: bool) -> Iterator[Sentence]:
    heading = ""
    for match in _LINE.finditer(text, start, end):
        line = match[0].rstrip()
        if line.count("```") % 2 or line.lstrip().startswith("~~~"):
            in_code = not in_code
            continue
        if in_code or not line:
            continue
        bullet = BULLET.match(line)
        if not bullet:
            heading = line if _HEADING.fullmatch(line) else ""
            if MACHINE_LINE.match(line) or line.endswith(("{", ");")) or line.startswith("#"):
                continue
        first = match.start() + (bullet.end() if bullet else 0)
        last = match.start() + len(line)
        under = heading if bullet and not line[0].isspace() else ""
        for stop in [*map(re.Match.end, _SENTENCE_END.finditer(text, first, last)), last]:
            words = text[first:stop].lstrip()
            if 3 < len(words) <= _LONGEST_SENTENCE:
                yield Sentence(stop - len(words), stop, under)
            first, under = stop, ""
