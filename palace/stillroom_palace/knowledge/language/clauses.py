"""A sentence's clauses, each made to stand alone. After a change, raise `wording.VERSION`."""

import re
from collections.abc import Iterator

from stillroom_palace.knowledge.language import phrases
from stillroom_palace.knowledge.language.forms import FORMS, IS, MOVE, SOMEONE, USE
from stillroom_palace.knowledge.language.phrases import values_of
from stillroom_palace.knowledge.language.wording import as_an_order

_CLAUSE = re.compile(r"(?:(?![,;:] |[，；：—]| - | (?:and|but|so) (?!not\b)).)+", re.DOTALL | re.IGNORECASE)
_JOINT = re.compile(r"[\s,;:，；：—-]*(?:(?:and|but|so) )?", re.IGNORECASE)
# "Use SQLite for bookings and Celery for jobs": the second clause borrows the verb of the first.
_LENDS = re.compile(
    rf"^{SOMEONE}(?:(?P<use>{USE}) .+ (?:for|as)|(?P<put>{MOVE}|store|keep|put) .+ (?:in|to)) "
)
_BORROWS_USE = re.compile(r"(\S+) (?:for|as) .+")
_BORROWS_PUT = re.compile(r"(?:\S+ ){1,3}(?:in|to) (\S+)")
# "Mapbox got too dear, swap it for Leaflet": "it" is what the clause before complains of.
_COMPLAINT = re.compile(r"(?:ok )?(\S+) (?:is|was|got|is getting) (?:way |far |just )?too \w+")
# A database may be dropped, or replaced with a fresh copy, and still be the choice.
_IT_IS_LEFT = re.compile(rf"^({SOMEONE}(?:swap|replace|ditch|drop(?= it for ))) it\b(?! (?:with|for) an? )")
# "48 hours, not 24"
_MEASURED = re.compile(r"\d ?([a-z]+)$")
_NOT_A_NUMBER = re.compile(r"not \d[\d.]*")


def clauses(sentence: str) -> Iterator[tuple[int, int, str]]:
    position, scope, previous = 0, "", ""
    while (joint := _JOINT.match(sentence, position)) and (clause := _CLAUSE.match(sentence, joint.end())):
        position, text = clause.end(), as_an_order(phrases.plain(clause[0])).rstrip("?")
        if re.fullmatch(r"(?:for|in|on)(?: \S+){1,4}", text) and not re.search(rf"{USE}|now|second", text):
            scope = f"for {text.partition(' ')[2]} "
            continue
        previous = _borrowed_verb(previous, clause[0]) + _completed(previous, text)
        yield clause.start(), clause.end(), scope + previous
        scope = ""


def _completed(previous: str, text: str) -> str:
    if complaint := _COMPLAINT.fullmatch(previous):
        return _IT_IS_LEFT.sub(lambda left: f"{left[1]} {complaint[1]}", text)
    if _NOT_A_NUMBER.fullmatch(text) and (unit := _MEASURED.search(previous)):
        return f"{text} {unit[1]}"
    return text


def _borrowed_verb(previous: str, clause: str) -> str:
    if not (lent := _LENDS.match(previous)):
        return ""
    if not (parts := (_BORROWS_USE if lent["use"] else _BORROWS_PUT).fullmatch(clause)):
        return ""
    # It must be a name: "and wait for my review" chooses nothing.
    is_name = parts[1][0].isupper() or parts[1][0] == "`" or phrases.is_known(values_of(parts[1].lower()))
    has_a_verb = any(form.search(phrases.plain(clause)) for form in (*FORMS, IS))
    return f"{lent['use'] or lent['put']} " if is_name and not has_a_verb else ""
