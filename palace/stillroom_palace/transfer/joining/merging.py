"""Moving all of one wing into another, in one transaction."""

import json
import sqlite3

from stillroom_events.errors import NotFound, StillroomError
from stillroom_palace.knowledge.graph import activity, facts
from stillroom_palace.knowledge.graph.entities import normalise
from stillroom_palace.knowledge.language import everywhere
from stillroom_palace.palace import Palace
from stillroom_palace.store import drawers, entries, former_wings, wings
from stillroom_palace.transfer import stated_rows

_TABLES = """
    SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c
    WHERE t.type = 'table' AND t.sql NOT LIKE 'CREATE VIRTUAL%' AND c.name = 'wing'
"""
_UNSETTLE = """
    INSERT OR REPLACE INTO unsettled SELECT drawer, 1 FROM requests
    WHERE drawer IN (SELECT value FROM json_each(?)) LIMIT 1
"""
# Where both wings have a value under one key, the later one holds and the other becomes its history.
# A value that has ended itself ends none: a wrong clock may have dated it after its successor.
_ONE_VALUE = f"""
    UPDATE facts SET valid_to = (
        SELECT min(later.valid_from) FROM facts later
        WHERE later.subject_id = facts.subject_id AND later.valid_from > facts.valid_from
        AND +later.wing IN (?1, ?2) AND later.wing != facts.wing
        AND later.predicate = 'has_value' AND later.valid_to IS NULL
    ) WHERE {facts.IS_VALUE} AND wing IN (?1, ?2) AND valid_to IS NULL
"""
_ADD_TUNNEL = """
    INSERT INTO tunnels VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
    SET label = coalesce(label || '; ' || nullif(excluded.label, label), label, excluded.label)
"""


def merge(palace: Palace, wing: str, into: str) -> int:
    """Return how many drawers moved."""
    if everywhere.WING in (wing, into):
        raise StillroomError(f"{everywhere.WING} is told to every project, and cannot be merged")
    if wing == into:
        raise StillroomError("a merge needs two different wings")
    while True:
        with palace.filing() as filing:
            db = filing.db
            tables = [name for (name,) in db.execute(_TABLES) if name != "unweighed"]
            if not any(db.execute(f"SELECT 1 FROM {t} WHERE wing = ?", (wing,)).fetchone() for t in tables):
                raise NotFound(wings.unknown(wing))
            # An invalidation is only a hash, so it can be carried over only while its fact is there.
            if not (_is_deriving(db) and db.execute("SELECT 1 FROM invalidations").fetchone()):
                filing.touched.update(entries.drawers_in_wing(db, wing))
                with stated_rows.absorbing(db):
                    _move(db, tables, wing, into)
                return len(filing.touched)
        activity.catch_up(palace)


def _is_deriving(db: sqlite3.Connection) -> bool:
    return activity.READ.rules(db) is None or activity.READ.position(db) < drawers.last_number(db)


def _move(db: sqlite3.Connection, tables: list[str], wing: str, into: str) -> None:
    db.execute(_ONE_VALUE, (wing, into))
    _move_facts(db, wing, into)
    _move_tunnels(db, wing, into)
    if wings.exists(db, into):
        # Both are ranked within a wing, and are worked out again for the whole.
        db.execute("DELETE FROM recurrences WHERE wing = ?", (wing,))
        db.execute("DELETE FROM closets WHERE wing = ?", (wing,))
    for table in tables:
        db.execute(f"UPDATE OR REPLACE {table} SET wing = ? WHERE wing = ?", (into, wing))
    former_wings.record(db, wing, into)
    db.execute(_UNSETTLE, (json.dumps(entries.drawers_in_wing(db, into)),))
    db.execute("INSERT INTO unweighed (wing) VALUES (?)", (into,))
    # Errors and commands are known by hashes that include the wing.
    db.execute("DELETE FROM meta WHERE key = ?", (activity.READ.rules_key,))


def _move_facts(db: sqlite3.Connection, wing: str, into: str) -> None:
    def renamed(entity: str) -> str:
        if normalise(entity) == normalise(f"project:{wing}"):
            return f"project:{into}"
        below = entity.removeprefix(f"file:{wing}/")
        return entity if below == entity else f"file:{into}/{below}"

    for fact in db.execute("SELECT * FROM facts WHERE wing = ?", (wing,)).fetchall():
        subject, object = renamed(fact["subject"]), renamed(fact["object"])
        triple = facts.triple_of(into, subject, fact["predicate"], object)
        db.execute(
            "UPDATE OR REPLACE invalidations SET triple = ? WHERE triple = ?", (triple, fact["triple"])
        )
        db.execute(
            "UPDATE facts SET (triple, subject, object, subject_id, object_id) = (?, ?, ?, ?, ?) WHERE id = ?",
            (triple, subject, object, normalise(subject), normalise(object), fact["id"]),
        )
    for alias, entity in db.execute("SELECT alias, entity FROM aliases").fetchall():
        if (now := normalise(renamed(entity))) not in (entity, alias):
            db.execute("UPDATE aliases SET entity = ? WHERE alias = ?", (now, alias))


def _move_tunnels(db: sqlite3.Connection, wing: str, into: str) -> None:
    moved = db.execute("DELETE FROM tunnels WHERE ? IN (wing, to_wing) RETURNING *", (wing,)).fetchall()
    for here, room, there, to_room, label in moved:
        ends = [(into if name == wing else name, place) for name, place in ((here, room), (there, to_room))]
        if label or ends[0] != ends[1]:
            db.execute(_ADD_TUNNEL, (*ends[0], *ends[1], label))
