"""Reminders before a tool runs: what was said about this very file or command. No model is involved."""

import math
import re
import sqlite3
from collections.abc import Iterator
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from stillroom_palace.index.catalog import KINDS, ROLES
from stillroom_palace.knowledge.language.sentences import sentences
from stillroom_palace.model import terms
from stillroom_palace.model.entries import Kind, storable
from stillroom_palace.model.quoting import Quotation
from stillroom_palace.palace import Palace
from stillroom_palace.recall.reminders.memories import (
    MOST_MEMORIES,
    InContext,
    Recollection,
    Silence,
    quotation,
)
from stillroom_palace.recall.reminders.quotable import ASKED, Part, Reading
from stillroom_palace.recall.search import currency, spans
from stillroom_palace.recall.search.scope import Scope
from stillroom_palace.store import drawers, keywords

_LATEST_MENTIONS = 40
_MOST_NAMES = 6
_COMMAND_WORD = re.compile(r"[\w./][\w./:-]*")
# Quoted arguments and here-documents are data, whatever their lines look like.
_COMMAND_DATA = re.compile(r"""'[^']*'?|"[^"]*"?|<<.*""", re.DOTALL)
_REDIRECTION = re.compile(r"\d*[<>]+&?\s*[^\s;&|]*")
_EVERYDAY = """awk cat cd cp do done echo else fi find for grep head if ls mkdir mv pwd rg sed sleep sort tail
    then touch wc which while""".split()
_CAUTION = re.compile(
    r"\b(?:must|do not|don't|avoid|careful|beware|otherwise|unless|requires|deprecated|remember|important"
    r"|never|always|from now on|breaks|hangs|is generated)\b|不要|永远|务必|必须|注意|别",
    re.IGNORECASE,
)
_REQUEST = re.compile(r"\b(?:let's|can you|could you)\b|[:?]\s*$", re.IGNORECASE)
_CONFIDENCE = {"note": 0.95, "user": 0.85}


def recollect(
    palace: Palace, wing: str, subject: str, known: InContext, max_chars: int
) -> Recollection | Silence:
    names = list(dict.fromkeys(_names(storable(subject))))[:_MOST_NAMES]
    if not names:
        return "no_subject"
    scope = Scope(palace.catalog, known.everything_else(wing))
    # What an agent says of a file is about the work of that day.
    by_user = np.isin(scope.columns.role, (ROLES["note"], ROLES["user"])) | (
        scope.columns.kind == KINDS[Kind.FEEDBACK]
    )
    found, is_mentioned = [], False
    with palace.database.reading() as db:
        for name in names:
            whole = [terms.expand(token)[0] for token in terms.tokens(name)]
            places = scope.places(keywords.holders(db, *whole))
            is_mentioned |= bool(len(places))
            mention = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
            for row, text in _advice(db, scope, places[by_user[places]][-_LATEST_MENTIONS:], mention):
                if not _is_namesake(name, subject, text):
                    found.append((_CONFIDENCE.get(row["role"], 0.85), row["authored_at"], row, text))
        if not found:
            return "nothing_to_quote" if is_mentioned else "no_match"
        knowledge = known.knowledge(db)
    found.sort(key=lambda item: item[:2], reverse=True)
    memories: list[Quotation] = []
    for _, _, row, text in found[:MOST_MEMORIES]:
        if not knowledge.holds(row["entry"], terms.terms(text)):
            knowledge.entries.add(row["entry"])
            knowledge.add(text)
            room = max_chars // min(len(found), MOST_MEMORIES)
            memories.append(quotation(row, text.replace("\n", " ")[:room], known.branch))
    return Recollection(found[0][0], [item[2]["drawer_id"] for item in found[:MOST_MEMORIES]], memories)


def _advice(
    db: sqlite3.Connection, scope: Scope, places: NDArray[np.intp], mention: re.Pattern[str]
) -> Iterator[tuple[sqlite3.Row, str]]:
    """Yield the notes, rules and warnings that still hold. A rule stands apart from a request beside it."""
    replaced = currency.replacements(db, scope, math.inf, places)
    cuts, rows = currency.cuts(replaced), drawers.by_number(db, scope.drawers[places])
    for place in places.tolist():
        if (row := rows.get(scope.drawers[place])) is None or not mention.search(text := row["text"]):
            continue
        reading, starts = Reading(db, row), [each.start for each in replaced if each.place == place]
        said = sentences(text, 0, len(text)) if row["role"] != "note" else ()
        apart = [
            each for each in said if reading.work_followed or _REQUEST.search(text, each.start, each.end)
        ]
        bounds = cuts[place].union(*((each.start, each.end) for each in apart))
        for span in spans.cut(text, spans.of(text, dialogue=True), bounds):
            if any(start is None or span.start <= start < span.end for start in starts):
                continue
            if passage := reading.passage(span.start, span.end):
                words = text[passage.start : passage.end].strip()
                if mention.search(words) and (row["role"] == "note" or _is_advice(words, passage.part)):
                    yield row, words


def _is_advice(text: str, part: Part) -> bool:
    return part not in ASKED and bool(_CAUTION.search(text)) and not _REQUEST.search(text)


def _names(subject: str) -> Iterator[str]:
    """Yield what people would call a path or a command: the file's name, or a command's first words."""
    if subject.startswith("/") and " -" not in subject and "." in (name := subject.rpartition("/")[2]):
        yield name
        return
    if re.fullmatch(r"/\S*/[a-z]*", subject):
        return  # A folder such as `queue` or `tests`, whose name is an everyday word.
    for command in re.split(r"[;&|\n]+", _REDIRECTION.sub("", _COMMAND_DATA.sub("''", subject[:1000]))):
        words = [word for word in command.split() if "=" not in word]
        leading = [word.rpartition("/")[2] for word in takewhile(_COMMAND_WORD.fullmatch, words[:3])]
        if leading and leading[0] not in _EVERYDAY:
            # "npm run" or "git" alone would match every remark about any of their uses.
            lengths = (
                [len(leading)] if "run" in leading[1:2] else range(len(leading), min(len(leading), 2) - 1, -1)
            )
            yield from (" ".join(leading[:length]) for length in lengths)
            yield from (word for word in leading if "." in word.strip("."))


def _is_namesake(name: str, subject: str, text: str) -> bool:
    """Tell whether the text means a file of the same name in another folder."""
    folders = re.findall(rf"([\w-]+)/{re.escape(name)}", text)
    return (
        bool(folders)
        and f"/{name}" in subject
        and not any(f"{folder}/{name}" in subject for folder in folders)
    )
