"""What was decided, preferred or pinned and still stands. Rows are `QUOTABLE`, and `branch` is the reader's."""

import sqlite3

from stillroom_palace.store.queries.conversation import QUOTABLE

_STATEMENT = f"{QUOTABLE}, s.drawer, s.start, s.end, s.voice"
# A condition on `supersessions x`. What was chosen on another branch may never be merged into this one.
_REPLACED_HERE = """NOT EXISTS (
    SELECT 1 FROM drawers old CROSS JOIN entries was ON was.id = old.entry
    CROSS JOIN drawers new ON new.id = x.successor CROSS JOIN entries now ON now.id = new.entry
    WHERE old.id = x.drawer AND was.branch = :branch AND now.branch != :branch AND now.session_id != was.session_id
)"""
# A condition on `loose_ends l`.
_RESOLVED = """EXISTS (
    SELECT 1 FROM drawers r CROSS JOIN entries told ON told.id = r.entry WHERE r.id = l.resolver AND NOT told.rewound
)"""
# A statement stands until it is resolved or withdrawn, or every claim in it is replaced.
_STANDS = f"""
    NOT e.rewound AND
    NOT EXISTS (SELECT 1 FROM withdrawn w WHERE w.drawer = s.drawer AND w.start <= s.start AND w.end >= s.end) AND
    NOT EXISTS (SELECT 1 FROM loose_ends l WHERE l.drawer = s.drawer AND l.start = s.start AND {_RESOLVED})
    AND NOT coalesce((
        SELECT min(x.successor IS NOT NULL AND {_REPLACED_HERE})
        FROM claims c LEFT JOIN supersessions x USING (drawer, start)
        WHERE c.drawer = s.drawer AND c.start >= s.start AND c.start < s.end
    ), 0)
"""


def statements(
    db: sqlite3.Connection,
    wing: str,
    branch: str | None,
    category: str,
    voice: str,
    *,
    firm: bool,
    since: float,
    headless: bool,
) -> list[sqlite3.Row]:
    """Return the latest statements of one kind, other than preferences. Of a colleague's, only decisions."""
    query = f"""
        SELECT {_STATEMENT}, s.firm
        FROM statements s CROSS JOIN drawers d ON d.id = s.drawer CROSS JOIN entries e ON e.id = d.entry
        WHERE s.wing = :wing AND e.wing = :wing AND s.category = :category AND s.voice = :voice AND s.firm = :firm
        AND s.authored_at >= :since AND e.kind != 'plan' AND e.headless = :headless
        AND (e.author IS NULL OR s.category = 'decision')
        AND {_STANDS} AND NOT EXISTS (SELECT 1 FROM preferences p WHERE p.drawer = s.drawer AND p.start = s.start)
        ORDER BY s.authored_at DESC, s.drawer DESC, s.start DESC LIMIT 100
    """
    wanted = {"category": category, "voice": voice, "firm": firm, "since": since, "headless": headless}
    return db.execute(query, dict(wanted, wing=wing, branch=branch)).fetchall()


def preferences(db: sqlite3.Connection, wing: str, branch: str | None, everywhere: str) -> list[sqlite3.Row]:
    """Return the user's own latest preferences. `everywhere` is the wing of the rules for all projects."""
    query = f"""
        SELECT {_STATEMENT}, s.firm FROM preferences p CROSS JOIN statements s USING (drawer, start)
        CROSS JOIN drawers d ON d.id = s.drawer CROSS JOIN entries e ON e.id = d.entry
        WHERE p.wing = :wing AND :wing IN (e.wing, :everywhere) AND NOT e.headless AND e.author IS NULL AND {_STANDS}
        ORDER BY p.authored_at DESC, p.drawer DESC LIMIT 100
    """
    return db.execute(query, {"wing": wing, "branch": branch, "everywhere": everywhere}).fetchall()


def reversals(db: sqlite3.Connection, wing: str, everywhere: str, no_choice: str) -> list[sqlite3.Row]:
    """Return the user's latest claims that replaced a decision, or any claim other than `no_choice`.

    One is `firm` if it replaced a note or a firm decision.
    """
    query = f"""
        SELECT {_STATEMENT}, r.firm FROM (
            SELECT x.successor, max(was.kind = 'note' OR coalesce(t.firm, 0)) AS firm
            FROM supersessions x CROSS JOIN claims c USING (drawer, start)
            CROSS JOIN drawers old ON old.id = x.drawer CROSS JOIN entries was ON was.id = old.entry
            LEFT JOIN statements t
            ON t.drawer = x.drawer AND t.start <= x.start AND x.start < t.end AND t.category = 'decision'
            WHERE c.claim != :no_choice OR t.start = x.start GROUP BY x.successor
        ) r
        CROSS JOIN claims s ON s.drawer = r.successor
        CROSS JOIN drawers d ON d.id = s.drawer CROSS JOIN entries e ON e.id = d.entry
        WHERE e.wing = :wing AND s.wing != :everywhere AND s.voice = 'user' AND e.kind != 'note'
        AND NOT e.headless AND NOT e.rewound
        AND NOT EXISTS (SELECT 1 FROM supersessions x WHERE x.drawer = s.drawer AND x.start = s.start)
        AND NOT EXISTS (SELECT 1 FROM withdrawn w WHERE w.drawer = s.drawer AND w.start <= s.start AND w.end > s.start)
        AND NOT EXISTS (
            SELECT 1 FROM preferences CROSS JOIN statements t USING (drawer, start)
            WHERE t.drawer = s.drawer AND s.start >= t.start AND s.start < t.end
        )
        ORDER BY e.authored_at DESC, s.drawer DESC, s.start DESC LIMIT 20
    """
    return db.execute(query, {"wing": wing, "everywhere": everywhere, "no_choice": no_choice}).fetchall()


def pinned(db: sqlite3.Connection, wing: str) -> list[sqlite3.Row]:
    """Return the latest pinned notes and messages."""
    query = f"""
        SELECT {QUOTABLE} FROM standing s CROSS JOIN drawers d ON d.id = s.drawer CROSS JOIN entries e ON e.id = d.entry
        WHERE s.pinned AND e.wing = :wing AND e.kind IN ('note', 'message') AND e.agent_id IS NULL AND NOT e.rewound
        AND d.id NOT IN (SELECT drawer FROM outdated) ORDER BY e.authored_at DESC, d.id DESC LIMIT 40
    """
    return db.execute(query, {"wing": wing}).fetchall()


def users_claims(db: sqlite3.Connection, wing: str) -> list[sqlite3.Row]:
    """Return the `claim` and `authored_at` of the user's latest claims that nothing replaced."""
    query = """
        SELECT c.claim, e.authored_at FROM claims c CROSS JOIN drawers d ON d.id = c.drawer
        CROSS JOIN entries e ON e.id = d.entry
        WHERE c.wing = :wing AND c.voice = 'user' AND NOT e.rewound AND NOT e.headless AND e.author IS NULL
        AND NOT EXISTS (SELECT 1 FROM supersessions x WHERE x.drawer = c.drawer AND x.start = c.start)
        ORDER BY c.drawer DESC LIMIT 300
    """
    return db.execute(query, {"wing": wing}).fetchall()


def is_closed(db: sqlite3.Connection, statement: sqlite3.Row) -> bool:
    query = "SELECT 1 FROM closings WHERE drawer = :drawer AND start < :end AND end > :start"
    return db.execute(query, dict(statement)).fetchone() is not None


def lapsed(db: sqlite3.Connection, entry: sqlite3.Row, branch: str | None) -> list[sqlite3.Row]:
    """Return the `part`, `start` and `end` of an entry's sentences: replaced, withdrawn, closed or resolved."""
    # Within one session, a problem and its fix are the story of that session, and both are kept.
    query = f"""
        SELECT d.part, x.start, c.end FROM drawers d CROSS JOIN supersessions x ON x.drawer = d.id
        CROSS JOIN claims c ON c.drawer = x.drawer AND c.start = x.start WHERE d.entry = :entry AND {_REPLACED_HERE}
        UNION ALL
        SELECT d.part, w.start, w.end FROM drawers d CROSS JOIN withdrawn w ON w.drawer = d.id WHERE d.entry = :entry
        UNION ALL
        SELECT d.part, c.start, c.end FROM drawers d CROSS JOIN closings c ON c.drawer = d.id WHERE d.entry = :entry
        UNION ALL
        SELECT d.part, l.start, l.end FROM drawers d CROSS JOIN loose_ends l ON l.drawer = d.id
        CROSS JOIN drawers r ON r.id = l.resolver CROSS JOIN entries e ON e.id = r.entry
        WHERE d.entry = :entry AND NOT e.rewound AND (:session IS NULL OR e.session_id IS NOT :session)
    """
    return db.execute(
        query, {"entry": entry["id"], "session": entry["session_id"], "branch": branch}
    ).fetchall()
