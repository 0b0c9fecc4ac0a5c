"""Reminders before a tool runs: what was said about this very file or command. No model is involved."""

import math
import re
import sqlite3
from collections.abc import Iterator
from functools import reduce
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from stillroom_palace import terms
from stillroom_palace.curation.sentences import sentences
from stillroom_palace.entries import Kind, storable
from stillroom_palace.interject.memories import MOST_MEMORIES, InContext, Recollection, quotation
from stillroom_palace.palace import Palace
from stillroom_palace.quoting import Quotation
from stillroom_palace.retrieval import currency, spans
from stillroom_palace.retrieval.scope import Scope
from stillroom_palace.retrieval.spans import Span
from stillroom_palace.store import drawers, keywords
from stillroom_palace.store.catalog import KINDS

_LATEST_MENTIONS = 40
_MOST_NAMES = 6
_COMMAND_WORD = re.compile(r"[\w./][\w./:-]*")
# Quoted arguments and here-documents are data, whatever their lines look like.
_COMMAND_DATA = re.compile(r"""'[^']*'?|"[^"]*"?|<<.*""", re.DOTALL)
_EVERYDAY = "awk cat cd cp echo find grep head ls mkdir mv pwd rg sed sleep sort tail touch wc which".split()
# A mention is worth an interruption if it gives a rule, a warning or a reason, and does not narrate work.
_RULE = re.compile(
    r"\b(?:must|never|always|do not|don't|avoid|careful|beware|warning|otherwise|unless|requires|deprecated"
    r"|decided|remember|make sure)\b|不要|必须|注意|务必",
    re.IGNORECASE,
)
# The assistant uses these words all day, about work that is then done.
_USERS_CAUTION = re.compile(
    r"\b(?:important|because|only|breaks|needs|fails|hangs|is generated)\b|因为|别", re.I
)
_NARRATION = re.compile(
    r"\b(?:let me|let's|I'll|I will|I need to|I can see|I see|can you|could you)\b|[:?]\s*$", re.I
)
_CONFIDENCE = {"note": 0.95, "user": 0.85, "assistant": 0.65}


def recollect(
    palace: Palace, wing: str, subject: str, known: InContext, max_chars: int
) -> Recollection | None:
    scope = Scope(palace.catalog, known.everything_else(wing))
    # A plan tells what was about to be done, and is stale once it has been.
    spoken = scope.is_dialogue & ~scope.columns.by_subagent & (scope.columns.kind != KINDS[Kind.PLAN])
    found = []
    with palace.database.reading() as db:
        for name in list(dict.fromkeys(_names(storable(subject))))[:_MOST_NAMES]:
            whole = [terms.expand(token)[0] for token in terms.tokens(name)]
            if not whole:
                continue
            places = scope.places(reduce(np.intersect1d, (keywords.holders(db, term) for term in whole)))
            mention = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
            latest = places[spoken[places]][-_LATEST_MENTIONS:]
            for row, span in _standing(db, scope, latest):
                text = row["text"][span.start : span.end].strip()
                if (
                    mention.search(text)
                    and _is_advice(text, row["role"])
                    and not _is_namesake(name, subject, text)
                ):
                    found.append((_CONFIDENCE.get(row["role"], 0.65), row["authored_at"], row, span, text))
        if not found:
            return None
        knowledge = known.knowledge(db)
    found.sort(key=lambda item: item[:2], reverse=True)
    memories: list[Quotation] = []
    for _, _, row, span, text in found[:MOST_MEMORIES]:
        if not knowledge.holds(row["entry"], span.terms):
            knowledge.entries.add(row["entry"])
            knowledge.add(text)
            memories.append(
                quotation(row, text.replace("\n", " ")[: max_chars // min(len(found), MOST_MEMORIES)])
            )
    return Recollection(found[0][0], [item[2]["drawer_id"] for item in found[:MOST_MEMORIES]], memories)


def _standing(
    db: sqlite3.Connection, scope: Scope, places: NDArray[np.intp]
) -> Iterator[tuple[sqlite3.Row, Span]]:
    """Yield the spans that were not replaced. A user's rule stands apart from a request beside it."""
    replaced = currency.replacements(db, scope, math.inf, places)
    cuts, rows = currency.cuts(replaced), drawers.by_number(db, scope.drawers[places])
    for place in places.tolist():
        if (row := rows.get(scope.drawers[place])) is None:
            continue
        text, starts = row["text"], [each.start for each in replaced if each.place == place]
        said = sentences(text, 0, len(text)) if row["role"] == "user" else ()
        requests = [each for each in said if _NARRATION.search(text[each.start : each.end])]
        bounds = cuts[place].union(*((each.start, each.end) for each in requests))
        for span in spans.cut(text, spans.of(text, dialogue=True), bounds):
            if not any(start is None or span.start <= start < span.end for start in starts):
                yield row, span


def _names(subject: str) -> Iterator[str]:
    """Yield what people would call a path or a command: the file's name, or a command's first words."""
    if subject.startswith("/") and " -" not in subject and "." in (name := subject.rpartition("/")[2]):
        yield name
        return
    if re.fullmatch(r"/\S*/[a-z]*", subject):
        return  # A folder such as `queue` or `tests`, whose name is an everyday word.
    for command in re.split(r"[;&|\n]+", _COMMAND_DATA.sub("''", subject[:1000])):
        words = [word for word in command.split() if "=" not in word]
        leading = [word.rpartition("/")[2] for word in takewhile(_COMMAND_WORD.fullmatch, words[:3])]
        if leading and leading[0] not in _EVERYDAY:
            # "npm run" or "git" alone would match every remark about any of their uses.
            lengths = (
                [len(leading)] if "run" in leading[1:2] else range(len(leading), min(len(leading), 2) - 1, -1)
            )
            yield from (" ".join(leading[:length]) for length in lengths)
            yield from (word for word in leading if "." in word.strip("."))


def _is_advice(text: str, role: str) -> bool:
    cautions = _RULE.search(text) or (role != "assistant" and _USERS_CAUTION.search(text))
    return role == "note" or bool(cautions and not _NARRATION.search(text))


def _is_namesake(name: str, subject: str, text: str) -> bool:
    """Tell whether the text means a file of the same name in another folder."""
    folders = re.findall(rf"([\w-]+)/{re.escape(name)}", text)
    return (
        bool(folders)
        and f"/{name}" in subject
        and not any(f"{folder}/{name}" in subject for folder in folders)
    )
