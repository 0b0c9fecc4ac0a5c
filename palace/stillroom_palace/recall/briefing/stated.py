"""What the user laid down to last: notes, pins and rules, for this project or for all."""

import sqlite3
from dataclasses import replace

from stillroom_palace.knowledge.language import everywhere, wording
from stillroom_palace.knowledge.language.claims import Claim
from stillroom_palace.knowledge.language.rivalry import Verdict, weigh
from stillroom_palace.model.entries import Kind
from stillroom_palace.recall.briefing import evidence, lapsed, statements
from stillroom_palace.recall.briefing.items import Item, Scope, Section, latest, quote

_NOTE_TOKENS = 130
_PREFERENCES = f"""
    SELECT {statements.COLUMNS} FROM preferences p CROSS JOIN statements s USING (drawer, start)
    CROSS JOIN drawers d ON d.id = s.drawer CROSS JOIN entries e ON e.id = d.entry
    WHERE p.wing = :wing AND :wing IN (e.wing, '{everywhere.WING}') AND NOT e.headless AND {statements.STANDS}
    ORDER BY p.authored_at DESC, p.drawer DESC LIMIT 20
"""
_PINNED = """
    SELECT e.id, e.role, e.session_id, e.authored_at, e.branch, e.headless, d.drawer_id, d.part, d.text
    FROM standing s CROSS JOIN drawers d ON d.id = s.drawer CROSS JOIN entries e ON e.id = d.entry
    WHERE s.pinned AND e.wing = :wing AND e.kind IN ('note', 'message') AND e.agent_id IS NULL AND NOT e.rewound
    AND d.id NOT IN (SELECT drawer FROM outdated) ORDER BY e.authored_at DESC, d.id DESC LIMIT 40
"""
_OWN_CHANGES = """
    SELECT c.claim, e.authored_at FROM claims c CROSS JOIN drawers d ON d.id = c.drawer
    CROSS JOIN entries e ON e.id = d.entry
    WHERE c.wing = :wing AND c.voice = 'user' AND NOT e.rewound AND NOT e.headless
    AND NOT EXISTS (SELECT 1 FROM supersessions x WHERE x.drawer = c.drawer AND x.start = c.start)
    ORDER BY c.drawer DESC LIMIT 300
"""
_CLAIMS_FOR_ALL = f"""
    SELECT c.claim FROM drawers d CROSS JOIN claims c ON c.drawer = d.id
    WHERE d.drawer_id = ? AND +c.wing = '{everywhere.WING}'
"""


def notes(scope: Scope) -> list[Item]:
    found = latest(scope.db, scope.wing, Kind.NOTE, "note", 25)
    return _quoted(scope, Section.DECIDED, [(note, lapsed.standing_text(scope, note)) for note in found])


def pinned(scope: Scope) -> list[Item]:
    texts = [(row, lapsed.marked(lapsed.blanked(scope, row))) for row in scope.rows(_PINNED)]
    return _quoted(scope, Section.PINNED, texts)


def preferences(scope: Scope) -> list[Item]:
    """A wish that was acted on ("the bar should always show") described that job, unless it is a rule."""
    rows = [
        row
        for row in scope.rows(_PREFERENCES)
        if scope.wing == everywhere.WING
        or wording.is_for_every_task(statements.sentence(row))
        or not (evidence.was_acted_on(scope.db, row) or evidence.edits_after(scope, row, 1))
    ]
    return statements.items(scope, Section.PREFERRED, rows)


def for_every_project(scope: Scope) -> list[Item]:
    """Return the rules and notes for all projects, except those that this one has since replaced for itself."""
    shared = Scope(scope.db, everywhere.WING)
    found = sorted([*notes(shared), *preferences(shared)], key=lambda item: -item.quotation.authored_at)
    own = scope.rows(_OWN_CHANGES) if found and scope.wing != everywhere.WING else []
    changes = [(row["authored_at"], Claim.unpacked(row["claim"])) for row in own]

    def is_overruled(item: Item) -> bool:
        rows = scope.db.execute(_CLAIMS_FOR_ALL, (item.quotation.drawer_id,)).fetchall()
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
