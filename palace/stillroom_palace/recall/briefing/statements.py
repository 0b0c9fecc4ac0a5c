"""Reading the statements that still stand, and quoting them."""

import sqlite3

from stillroom_palace.knowledge.curation import speech
from stillroom_palace.knowledge.language.wording import Category, is_passing, meant
from stillroom_palace.model.entries import Kind
from stillroom_palace.model.quoting import disputed
from stillroom_palace.recall.briefing import evidence, lapsed
from stillroom_palace.recall.briefing.items import Item, Scope, Section, quote
from stillroom_palace.store.queries import changes
from stillroom_palace.store.queries.standing import statements

# A user's message this short is quoted whole, because the rest of it is the context.
SHORT_MESSAGE = 220
_FROM_ONE_DRAWER = 5
_FEW_WORDS = 5


def standing(
    scope: Scope, category: Category, voice: str, *, firm: bool, since: float = 0, headless: bool = False
) -> list[sqlite3.Row]:
    db, wing, branch = scope.db, scope.wing, scope.branch
    return statements(db, wing, branch, category, voice, firm=firm, since=since, headless=headless)


def sentence(statement: sqlite3.Row) -> str:
    return str(statement["text"][statement["start"] : statement["end"]])


def speaker_of(statement: sqlite3.Row) -> str:
    is_accepted = (statement["role"], statement["voice"]) == ("assistant", "user")
    return "assistant, accepted by the user" if is_accepted else str(statement["voice"])


def named(db: sqlite3.Connection, row: sqlite3.Row, speaker: str) -> str:
    return disputed(speaker, changes.rivals(db, row["drawer_id"]))


def items(scope: Scope, section: Section, rows: list[sqlite3.Row]) -> list[Item]:
    by_drawer: dict[str, list[sqlite3.Row]] = {}
    for row in rows:
        by_drawer.setdefault(row["drawer_id"], []).append(row)
    found = [_item(scope, section, sorted(rows, key=lambda row: row["start"])) for rows in by_drawer.values()]
    return [item for item in found if item.quotation.text]


def _item(scope: Scope, section: Section, rows: list[sqlite3.Row]) -> Item:
    """Quote the statements of one drawer together, marking what is left out between them."""
    first, text = rows[0], lapsed.blanked(scope, rows[0])
    speaker = "user, answering the assistant" if first["kind"] == Kind.FEEDBACK else speaker_of(first)
    is_short = speaker == "user" and first["chars"] <= SHORT_MESSAGE and "\n" not in text.strip()
    # What stands beside a preference is no preference, and what holds for tonight is no decision.
    is_whole = is_short and section is not Section.PREFERRED and not is_passing(meant(text))
    # Beside a sentence that can stand alone, a request that was carried out is no context.
    if is_whole and len(sentence(first).split()) > _FEW_WORDS:
        is_whole = not evidence.was_acted_on(scope.db, first)
    if not is_whole or speech.own_words(first["text"]) != first["text"].strip():
        quoted, end = "", first["start"]
        for row in rows[:_FROM_ONE_DRAWER]:
            gap = text[end : row["start"]]
            quoted += (gap if len(gap) < 8 else " […] ") + text[row["start"] : row["end"]]
            end = row["end"]
        text = quoted
    tokens = 40 + 25 * min(len(rows), _FROM_ONE_DRAWER)
    return quote(section, first, named(scope.db, first, speaker), lapsed.marked(text), tokens, first["part"])
