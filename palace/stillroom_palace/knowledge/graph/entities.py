"""Entities: one id for every spelling of a name, and the aliases that join different names."""

import json
import re
import sqlite3
import unicodedata

from stillroom_events.errors import StillroomError
from stillroom_palace.knowledge.graph.vocabulary import CONCEPT, ENTITY_TYPES

# Case and punctuation tell these apart.
_EXACT = ("file", "key", "project", "room", "session")
_MOST_MATCHES = 50


def normalise(name: str) -> str:
    """Return an entity's id: `Auth Service`, `auth-service` and `AUTH_SERVICE` are all `auth_service`."""
    kind, rest = _split(name)
    if kind not in _EXACT:
        rest = re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", rest).casefold())
    return rest if kind == CONCEPT else f"{kind}:{rest}"


def type_of(name: str) -> str:
    return _split(name)[0]


def plain_name(entity_id: str) -> str:
    """Return the words by which a text would mention an entity."""
    kind, rest = _split(entity_id)
    return rest.rpartition("/")[2] if kind == "file" else rest if kind in _EXACT else rest.replace("_", " ")


def _split(name: str) -> tuple[str, str]:
    prefix, _, rest = name.strip().partition(":")
    if prefix.lower() in ENTITY_TYPES and rest.strip():
        return prefix.lower(), rest.strip()
    return CONCEPT, name.strip()


def canonical(db: sqlite3.Connection, entity_id: str) -> str:
    row = db.execute("SELECT entity FROM aliases WHERE alias = ?", (entity_id,)).fetchone()
    return str(row[0]) if row else entity_id


def canonical_ids(db: sqlite3.Connection) -> dict[str, str]:
    """Map every alias to its entity, for whoever reads many facts."""
    return dict(db.execute("SELECT alias, entity FROM aliases").fetchall())


def same_as(db: sqlite3.Connection, entity_id: str) -> list[str]:
    """Return the entity's canonical id, and then its aliases."""
    main = canonical(db, entity_id)
    return [main, *(row[0] for row in db.execute("SELECT alias FROM aliases WHERE entity = ?", (main,)))]


def aliased_names(db: sqlite3.Connection) -> list[list[str]]:
    """Return the plain names of each entity that has several."""
    names: dict[str, list[str]] = {}
    for alias, entity in canonical_ids(db).items():
        names.setdefault(entity, [plain_name(entity)]).append(plain_name(alias))
    return list(names.values())


def add_alias(db: sqlite3.Connection, alias: str, entity: str) -> list[str]:
    """Make `alias`, and its own aliases, names of `entity`. Return all its ids."""
    other, main = normalise(alias), canonical(db, normalise(entity))
    if other == normalise(entity):
        raise StillroomError(f"{alias!r} and {entity!r} are already the same name")
    if other != main:
        db.execute("UPDATE aliases SET entity = ? WHERE entity = ?", (main, other))
        db.execute("INSERT OR REPLACE INTO aliases VALUES (?, ?)", (other, main))
    return same_as(db, main)


def remove_alias(db: sqlite3.Connection, alias: str, entity: str) -> list[str]:
    main = canonical(db, normalise(entity))
    db.execute("DELETE FROM aliases WHERE alias = ? AND entity = ?", (normalise(alias), main))
    return same_as(db, main)


def spellings(db: sqlite3.Connection, name: str) -> list[str]:
    """Return the ids that a name may stand for: without a prefix, it can be of any type."""
    ids = same_as(db, normalise(name))
    untyped = [name, *ids] if type_of(name) == CONCEPT else ids
    ids += [
        normalise(f"{kind}:{bare}") for bare in untyped if type_of(bare) == CONCEPT for kind in ENTITY_TYPES
    ]
    return list(dict.fromkeys(same for entity_id in ids for same in same_as(db, entity_id)))


def find(db: sqlite3.Connection, name: str, wing: str | None) -> list[str]:
    """Return the ids in the graph that a name means. The end of its path is enough for a file."""
    ids = spellings(db, name)
    known = """
        SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM facts WHERE subject_id = value)
        OR EXISTS (SELECT 1 FROM facts WHERE object_id = value)
    """
    found = [row[0] for row in db.execute(known, (json.dumps(ids),))]
    kind, path = _split(name)
    if kind in (CONCEPT, "file"):
        files = """
            SELECT DISTINCT object_id FROM facts WHERE object_id > 'file:' AND object_id < 'file;'
            AND substr(object_id, -length(:ending)) = :ending AND (:wing IS NULL OR wing = :wing) LIMIT :most
        """
        wanted = {"ending": "/" + path.removeprefix("./"), "wing": wing, "most": _MOST_MATCHES}
        found += [row[0] for row in db.execute(files, wanted)]
    return list(dict.fromkeys(found))


def decisions_naming(db: sqlite3.Connection, name: str, wing: str | None) -> list[str]:
    """Return the decisions that hold the name, or an alias of it, as whole words."""
    if type_of(name) not in (CONCEPT, "package"):
        return []
    query = """
        SELECT DISTINCT object_id FROM facts WHERE object_id > 'decision:' AND object_id < 'decision;'
        AND instr(substr(object_id, 10), :word) AND (:wing IS NULL OR wing = :wing)
    """
    found = []
    for word in (normalise(_split(same)[1]) for same in same_as(db, normalise(name))):
        whole = re.compile(rf"(?<![a-z0-9]){re.escape(word)}(?![a-z0-9])")
        rows = db.execute(query, {"word": word, "wing": wing})
        found += [row[0] for row in rows if whole.search(row[0], len("decision:"))]
    return found
