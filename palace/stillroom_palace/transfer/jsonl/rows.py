"""What a palace holds besides drawers and could not work out again: facts, diaries, ratings and the like."""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any

from pydantic import BaseModel, Field, create_model

from stillroom_palace.knowledge.graph import entities, facts
from stillroom_palace.model.entries import Skip
from stillroom_palace.store import former_wings
from stillroom_palace.store.filing import DUPLICATE, FORGOTTEN, Filing
from stillroom_palace.transfer.jsonl.saved import Count, Hash, Masked, Moment, Plain

_IN_WING = "(:wing IS NULL OR wing = :wing)"
_ALSO_SHARED = "(:wing IS NULL OR wing IS NULL OR wing = :wing)"
_DRAWER = "(SELECT id FROM drawers WHERE drawer_id = :drawer_id)"


@dataclass(frozen=True)
class _Table:
    fields: dict[str, Any]
    # What follows the fields in the query that exports them.
    source: str
    insert: str
    # The field that names a row with text of its own, and where to look that name up.
    key: tuple[str, str] | None = None


_TABLES = {
    "project": _Table(
        {"identity": Plain, "wing": Plain},
        f"projects WHERE {_IN_WING} ORDER BY identity",
        "projects VALUES (:identity, :wing)",
    ),
    "fact": _Table(
        {
            "fact_id": Plain,
            "subject": Masked,
            "predicate": Masked,
            "object": Masked,
            "context": Masked | None,
            "wing": Plain | None,
            "valid_from": Moment | None,
            "valid_to": Moment | None,
            "superseded_by": Plain | None,
            "drawer_id": Plain | None,
        },
        f"dated_facts WHERE origin = 'stated' AND {_ALSO_SHARED} ORDER BY id",
        "facts (fact_id, triple, subject, predicate, object, subject_id, object_id, context, wing, origin,"
        " valid_from, valid_to, superseded_by, source) VALUES (:fact_id, :triple, :subject, :predicate, :object,"
        f" :subject_id, :object_id, :context, :wing, 'stated', :valid_from, :valid_to, :superseded_by, {_DRAWER})",
        ("fact_id", "facts"),
    ),
    "invalidation": _Table(
        {"triple": Hash, "ended_at": Moment},
        "(SELECT lower(hex(triple)) AS triple, ended_at FROM invalidations"
        " WHERE :wing IS NULL OR triple IN (SELECT triple FROM facts WHERE wing = :wing)) ORDER BY 1, 2",
        "invalidations VALUES (:triple, :ended_at)",
    ),
    "alias": _Table(
        {"alias": Masked, "entity": Masked},
        "aliases WHERE :wing IS NULL OR EXISTS (SELECT 1 FROM facts WHERE wing = :wing"
        " AND (subject_id IN (alias, entity) OR object_id IN (alias, entity))) ORDER BY alias",
        # An entity is never itself an alias.
        "aliases SELECT :alias, :entity"
        " WHERE NOT EXISTS (SELECT 1 FROM aliases WHERE alias = :entity OR entity = :alias)",
    ),
    "tunnel": _Table(
        {"wing": Plain, "room": Masked, "to_wing": Plain, "to_room": Masked, "label": Masked | None},
        f"tunnels WHERE {_IN_WING} OR to_wing = :wing ORDER BY 1, 2, 3, 4",
        "tunnels VALUES (:wing, :room, :to_wing, :to_room, :label)",
    ),
    "diary": _Table(
        {
            "entry_id": Plain,
            "agent": Masked,
            "topic": Masked,
            "wing": Plain | None,
            "written_at": Moment,
            "entry": Masked,
        },
        f"diaries WHERE {_ALSO_SHARED} ORDER BY id",
        "diaries VALUES (NULL, :entry_id, :agent, :topic, :wing, :written_at, :entry)",
        ("entry_id", "diaries"),
    ),
    "standing": _Table(
        {
            "drawer_id": Plain,
            "used_at": Moment,
            "uses": Count,
            "rating": Annotated[int, Field(ge=-1, le=1)],
            "pinned": bool,
        },
        "standing s JOIN drawers d ON d.id = s.drawer JOIN entries e ON e.id = d.entry"
        f" WHERE {_IN_WING} ORDER BY drawer_id",
        "standing (drawer, used_at, uses, rating, pinned)"
        " SELECT id, :used_at, :uses, :rating, :pinned FROM drawers WHERE drawer_id = :drawer_id",
    ),
    "dismissal": _Table(
        {"drawer_id": Plain},
        "dismissals s JOIN drawers d ON d.id = s.drawer JOIN entries e ON e.id = d.entry"
        f" WHERE {_IN_WING} ORDER BY drawer_id",
        "dismissals SELECT id FROM drawers WHERE drawer_id = :drawer_id",
    ),
    "telling": _Table(
        {"drawer_id": Plain, "session_id": Plain},
        "(SELECT d.drawer_id, t.session_id, e.wing FROM tellings t JOIN drawers d ON d.id = t.drawer"
        f" JOIN entries e ON e.id = d.entry) WHERE {_IN_WING} ORDER BY drawer_id, session_id",
        "tellings SELECT id, :session_id FROM drawers WHERE drawer_id = :drawer_id",
    ),
    "settlement": _Table(
        {"conflict_id": Plain, "wing": Plain, "earlier": Plain, "later": Plain, "kept": Plain | None},
        f"settlements WHERE {_IN_WING} ORDER BY conflict_id",
        "settlements VALUES (:conflict_id, :wing, :earlier, :later, :kept)",
    ),
    "curator_mark": _Table(
        {"session_id": Plain, "drawer_id": Plain},
        "(SELECT m.session_id, d.drawer_id, e.wing FROM curator_marks m JOIN drawers d ON d.id = m.through"
        f" JOIN entries e ON e.id = d.entry) WHERE {_IN_WING} ORDER BY session_id",
        "curator_marks SELECT :session_id, id FROM drawers WHERE drawer_id = :drawer_id",
    ),
    "successor": _Table(
        {"drawer_id": Plain, "successor_id": Plain},
        "(SELECT d.drawer_id, later.drawer_id AS successor_id, e.wing FROM outdated o"
        " JOIN drawers d ON d.id = o.drawer JOIN drawers later ON later.id = o.successor"
        f" JOIN entries e ON e.id = d.entry) WHERE {_IN_WING} ORDER BY drawer_id",
        "outdated SELECT o.drawer, later.id FROM outdated o, drawers later"
        f" WHERE o.drawer = {_DRAWER} AND o.successor IS NULL AND later.drawer_id = :successor_id"
        " ON CONFLICT (drawer) DO UPDATE SET successor = excluded.successor",
    ),
    # Hashes of what was forgotten or merged, so that mining its transcript again does not bring it back.
    "tombstone": _Table(
        {"hash": Hash, "at": Moment, "awaited": bool},
        "(SELECT lower(hex(hash)) AS hash, at, awaited FROM tombstones) WHERE :wing IS NULL ORDER BY 1, 2",
        "tombstones VALUES (:hash, :at, :awaited)",
    ),
    "copy": _Table(
        {"hash": Hash},
        "(SELECT lower(hex(hash)) AS hash FROM (SELECT hash FROM copies EXCEPT SELECT hash FROM own_copies))"
        " WHERE :wing IS NULL ORDER BY 1",
        "copies VALUES (:hash)",
    ),
}
TYPES = tuple(_TABLES)
# Those that the Markdown tree holds too, in comments.
IN_THE_TREE = ("project", "fact", "tunnel", "standing", "settlement")


def exported(db: sqlite3.Connection, type: str, wing: str | None) -> Iterator[dict[str, Any]]:
    table = _TABLES[type]
    for row in db.execute(f"SELECT {', '.join(table.fields)} FROM {table.source}", {"wing": wing}):
        yield {"type": type, **dict(row)}


def as_row(type: str, found: sqlite3.Row) -> dict[str, Any]:
    return {"type": type, **{name: found[name] for name in _TABLES[type].fields}}


@dataclass(frozen=True)
class SavedRow:
    type: str
    values: dict[str, Any]

    def is_known(self, db: sqlite3.Connection) -> bool:
        if (key := _TABLES[self.type].key) is None or self._is_erased(db):
            return True
        query = f"SELECT 1 FROM {key[1]} WHERE {key[0]} = :{key[0]}"
        return db.execute(query, self.values).fetchone() is not None

    def _is_erased(self, db: sqlite3.Connection) -> bool:
        key = _TABLES[self.type].key
        return bool(
            key and db.execute(f"SELECT 1 FROM erased_ids WHERE id = :{key[0]}", self.values).fetchone()
        )

    def file(self, filing: Filing, wing_override: str | None) -> Skip | None:
        """Add the row, unless the palace has its own word on the matter."""
        if self._is_erased(filing.db):
            return Skip(FORGOTTEN)
        values = dict(self.values)
        for name in filter(values.get, ("wing", "to_wing")):
            values[name] = former_wings.current(filing.db, wing_override or values[name])
        if self.type == "fact":
            subject, predicate, object = values["subject"], values["predicate"], values["object"]
            values["object"] = object = facts.masked_object(subject, predicate, object)
            values |= {"subject_id": entities.normalise(subject), "object_id": entities.normalise(object)}
            values["triple"] = facts.triple_of(values["wing"], subject, predicate, object)
        else:
            values |= {name: bytes.fromhex(values[name]) for name in ("triple", "hash") if name in values}
        if not filing.db.execute(f"INSERT OR IGNORE INTO {_TABLES[self.type].insert}", values).rowcount:
            return Skip(DUPLICATE)
        if self.type == "settlement":
            filing.db.execute("INSERT INTO unweighed (wing) VALUES (:wing)", values)
        elif self.type == "standing":
            filing.touched.update(filing.db.execute(f"SELECT {_DRAWER}", values).fetchone())
        return None


def read(row: dict[str, Any]) -> SavedRow:
    """Raises `ValidationError` if the row does not have the fields of its type."""
    return SavedRow(row["type"], _model(row["type"]).model_validate(row).model_dump())


@cache
def _model(type: str) -> type[BaseModel]:
    fields: dict[str, Any] = {name: (kind, ...) for name, kind in _TABLES[type].fields.items()}
    return create_model(type, **fields)
