"""Telling what a user typed from what they pasted. In doubt it is pasted. After a change, raise `wording.VERSION`."""

import re
from itertools import accumulate

from stillroom_palace.knowledge.language.sentences import BULLET, MACHINE_LINE, sentences
from stillroom_palace.knowledge.language.spelling import regular
from stillroom_palace.knowledge.language.wording import whole_words

# People seldom type more prose than this over several lines, or a longer remark around a paste.
_LONGEST_TYPED = 1200
_LONGEST_REMARK = 400
_BREAK = re.compile(r"\n[ \t\r\\]*\n")
_LAYOUT = re.compile(
    r"#{1,6} \S|\|.*\|$|[-=_*]{3,}$|(?:[-*] |\d+\. )?\*\*[^*]{1,60}(?::\*\*|\*\*:|\*\*$)|<[a-z][\w-]*(?: [^<>]*)?>$"
    r"|(?:From|Subject|User|Human|Assistant|Agent): |Dear \w|.{1,40} \[?\d{1,2}:\d\d(?: ?[AP]M)?\]?$|\[Pasted "
)
_TEXT = (
    r"(?:post|blog|article|guide(?:line)?|doc(?:ument(?:ation)?)?|readme|wiki|tutorial|plan|spec|proposal|rfc|review"
    r"|feedback|comment|thread|ticket|e-?mail|transcript|excerpt|snippet|advice|tip|prompt|text|checklist|draft"
    r"|handbook|manual|paragraph|answer|tweet)s?"
)
_NAMES_A_TEXT = whole_words(
    rf"(?:this|these|following|here(?:'s| is| are)|attached|their|found|from)(?: [\w'.-]+){{0,3}} {_TEXT}",
    rf"{_TEXT}(?: \w+)? (?:below|above)|the above|(?:i )?(?:pasted|pasting|copied)",
    r"(?:summari[sz]e|translate|proofread|rewrite|critique|read|found|saw|came across) (?:this|these|the following)",
)
_ASKS_FOR_A_VIEW = whole_words(r"what do you (?:think|make)|thoughts(?= on|\?)|do you agree|tl;?dr")
_POINTS = whole_words(r"this|these|following|below")
_ASKS_ABOUT_IT = re.compile(r"(?:is|are|does|do|should (?:we|i) \w+) (?:any of )?(?:this|these|that)\b")
_GIVES_ORDERS = whole_words(
    r"decisions?|decided|agreed|conventions?|rules?|preferences?|changes?|from now on|going forward|remember|forget",
    r"do (?:this|these|the following)|(?:few|two|three|more|couple(?: of)?) things|next steps|to ?dos?|still open",
    r"(?:all|every) (?:\w+ ){0,3}(?:projects?|repos?)|^\W*(?:please|notes?|important|also|btw|ok)(?=\W*$)",
)
_ANOTHERS = whole_words(r"from(?! now)|their|his|her|they|\w+(?<!here)(?<!let)'s|says?|said|wrote|suggest\w*")
_RESUMES = re.compile(r"(?:ok|okay|so|also|anyway|btw|oh|and|but|p\.?s|let's|(?:can|could) you)\b")
_TALKS = whole_words(r"(?:can|could) you|let's|we(?:'ve| have)? decided|i (?:want|need|think)|i'd like")
_COLON = re.compile(r"[:：](?=\s)|[?？](?= +[\"“A-Z])")


def typed(text: str) -> list[tuple[int, int]]:
    """Return the stretches of a user's message that are their own: all of it, or what surrounds a paste."""
    lines = [line for line in _lines(text) if line[0].strip(" \t\r\\")]
    if not lines:
        return []
    breaks = [found.end() for found in _BREAK.finditer(text, lines[0].end(), lines[-1].end())]
    last = breaks[-1] if breaks else lines[-1].start()
    closing = regular(text[last:].strip()) if lines[1:] and len(text) - last <= _LONGEST_REMARK else ""
    starts = [at for at in (_introduced(lines), _laid_out(lines), _too_long(text, lines)) if at is not None]
    if _announces(closing) or _ASKS_ABOUT_IT.match(closing):
        return [(0, min(*starts, last) if starts else 0), (last, len(text))]
    if starts:
        start = min(starts)
        after = next((at for at in breaks if at > start and not BULLET.match(text, at)), None)
        if after and starts == [_introduced(lines)] and _is_only_a_list(text, start, after):
            return [(0, start), *((after + a, after + b) for a, b in _after_a_list(text[after:]))]
        resumes = breaks and last >= start and _RESUMES.match(closing)
        return [(0, start), (last, len(text))] if resumes else [(0, start)]
    return _around_output(text, lines)


def _after_a_list(rest: str) -> list[tuple[int, int]]:
    return typed(rest) if len(rest) <= _LONGEST_TYPED else []


def _is_only_a_list(text: str, start: int, end: int) -> bool:
    """A list shows where it ends, unless it is said to be part of some text."""
    items = [line for line in text[start:end].splitlines() if line.strip()]
    lead_in = regular(text[max(0, start - _LONGEST_REMARK) : start])
    is_from_a_text = _announces(lead_in) or re.search(rf"\b{_TEXT}\b", lead_in) or _ANOTHERS.search(lead_in)
    return bool(start and items) and all(map(BULLET.match, items)) and not is_from_a_text


def _lines(text: str) -> list[re.Match[str]]:
    """Return the lines outside code blocks, which say by themselves where they end."""
    lines, in_code = [], False
    for line in re.finditer(r"[^\n]+", text):
        if line[0].count("```") % 2 or line[0].lstrip().startswith("~~~"):
            in_code = not in_code
            lines.append(line)
        elif not in_code:
            lines.append(line)
    return lines


def _introduced(lines: list[re.Match[str]]) -> int | None:
    """Return where the text begins that the user announces."""
    for line, following in zip(lines, [*lines[1:], None], strict=True):
        if BULLET.match(line[0]) or MACHINE_LINE.match(line[0]):
            continue
        for colon in _COLON.finditer(line[0], 0, _LONGEST_REMARK):
            if _announces(regular(line[0][: colon.end()])) and line[0][colon.end() :].strip():
                return line.start() + colon.end()
        if following is None or following[0].lstrip().startswith(("```", "~~~", ">")):
            continue
        words = regular(line[0][-_LONGEST_REMARK:]).strip(" \t\r\\")
        ending = re.split(r"(?<=[.!?]) ", words)[-1]
        is_own_list = _GIVES_ORDERS.search(ending) and not _ANOTHERS.search(ending)
        leads_in = ending.endswith((":", "：")) and not is_own_list
        if leads_in or _announces(words) or (ending.endswith(("?", "？")) and _POINTS.search(ending)):
            return line.end()
    return None


def _announces(words: str) -> bool:
    return bool(_NAMES_A_TEXT.search(words) or _ASKS_FOR_A_VIEW.search(words))


def _laid_out(lines: list[re.Match[str]]) -> int | None:
    """Return where a document begins, going by its headings, tables or title."""
    if len(lines) < 2:
        return None
    first = lines[0][0].strip()
    words = [word for word in first.split() if len(word) > 3]
    is_title = len(words) > 1 and first[-1].isalnum() and all(not word[0].islower() for word in words)
    if is_title and len(first) < 80 and first[0].isupper():
        return 0
    at = next((n for n, line in enumerate(lines) if _LAYOUT.match(line[0].strip())), None)
    # More than a remark before the first heading is the document's own opening.
    return None if at is None else lines[min(at, 1)].start()


def _too_long(text: str, lines: list[re.Match[str]]) -> int | None:
    if len(lines) < 3 or len(text) <= _LONGEST_TYPED:
        return None
    if all(
        prose <= _LONGEST_TYPED
        for prose in accumulate(s.end - s.start for s in sentences(text, 0, len(text)))
    ):
        return None
    first = lines[0][0].strip()
    is_remark = first[0].islower() or first.endswith(("?", ":")) or _TALKS.search(regular(first))
    return lines[0].end() if is_remark else 0


def _around_output(text: str, lines: list[re.Match[str]]) -> list[tuple[int, int]]:
    """A program also prints plain sentences, so its output runs to the end of its last paragraph."""
    printed = [line for line in lines if MACHINE_LINE.match(line[0]) and not BULLET.match(line[0])]
    if not printed:
        return [(0, len(text))]
    after = _BREAK.search(text, printed[-1].end())
    return [(0, printed[0].start()), *([(after.end(), len(text))] if after else [])]
