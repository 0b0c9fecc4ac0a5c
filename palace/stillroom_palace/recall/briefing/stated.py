"""What the user laid down to last: notes, pins and rules, for this project or for all."""

import sqlite3
from collections.abc import Collection
from dataclasses import replace
from itertools import islice

from stillroom_palace.knowledge.language import everywhere
from stillroom_palace.knowledge.language.claims import Claim
from stillroom_palace.knowledge.language.rivalry import Verdict, weigh
from stillroom_palace.model.entries import Kind
from stillroom_palace.recall.briefing import evidence, lapsed, lasting, statements
from stillroom_palace.recall.briefing.items import Item, Scope, Section, quote
from stillroom_palace.store.queries import record, standing
from stillroom_palace.store.queries.conversation import latest

_NOTE_TOKENS = 130
_MOST_PREFERENCES = 20
_CLAIMS = "SELECT claim FROM claims WHERE drawer = ? AND +wing = ?"


def notes(scope: Scope) -> list[Item]:
    """A colleague's notes on a project are for the team, and those for every project are for themselves."""
    found = latest(scope.db, scope.wing, Kind.NOTE, "note", 25, colleagues=scope.wing != everywhere.WING)
    return _quoted(scope, Section.DECIDED, [(note, lapsed.standing_text(scope, note)) for note in found])


def pinned(scope: Scope) -> list[Item]:
    texts = [
        (row, lapsed.marked(lapsed.blanked(scope, row))) for row in standing.pinned(scope.db, scope.wing)
    ]
    return _quoted(scope, Section.PINNED, texts)


def preferences(scope: Scope, lately: Collection[str | None] = ()) -> list[Item]:
    """One that does not outlive its task is told only while its session is among `lately`, and until it is acted on."""
    db = scope.db

    def is_pending(row: sqlite3.Row) -> bool:
        return row["session_id"] in lately and not evidence.led_to_work(db, row)

    rows = (
        row
        for row in standing.preferences(db, scope.wing, scope.branch, everywhere.WING)
        if scope.wing == everywhere.WING or lasting.lasts(db, row) or is_pending(row)
    )
    return statements.items(scope, Section.PREFERRED, list(islice(rows, _MOST_PREFERENCES)))


def for_every_project(scope: Scope) -> list[Item]:
    """Return the rules and notes for all projects, except those that this one has since replaced for itself."""
    shared = Scope(scope.db, everywhere.WING)
    found = sorted([*notes(shared), *preferences(shared)], key=lambda item: -item.quotation.authored_at)
    own = standing.users_claims(scope.db, scope.wing) if found and scope.wing != everywhere.WING else []
    changes = [(row["authored_at"], Claim.unpacked(row["claim"])) for row in own]

    def is_overruled(item: Item) -> bool:
        drawer = record.number_of(scope.db, item.quotation.drawer_id)
        rows = scope.db.execute(_CLAIMS, (drawer, everywhere.WING)).fetchall()
        later = [claim for at, claim in changes if at > item.quotation.authored_at]
        return bool(rows) and all(
            any(weigh(rule, claim) in (Verdict.REPLACES, Verdict.POINTS_AT) for claim in later)
            for rule in (Claim.unpacked(row["claim"]) for row in rows)
        )

    return [
        replace(item, section=Section.EVERYWHERE, branch=None) for item in found if not is_overruled(item)
    ]


def _quoted(scope: Scope, section: Section, texts: list[tuple[sqlite3.Row, str]]) -> list[Item]:
    return [
        quote(section, row, statements.named(scope.db, row, row["role"]), text, _NOTE_TOKENS, row["part"])
        for row, text in texts
        if text
    ]
