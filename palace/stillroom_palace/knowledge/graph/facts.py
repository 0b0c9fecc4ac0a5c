"""Writing facts, and reading them back as they stand."""

import re
import sqlite3
import time
from collections.abc import Mapping

from stillroom_events.errors import StillroomError
from stillroom_events.masking import mask, mask_named
from stillroom_events.operations.graph import Fact
from stillroom_palace.knowledge.graph.entities import normalise
from stillroom_palace.knowledge.graph.vocabulary import STATED
from stillroom_palace.model.entries import digest, storable
from stillroom_palace.store.drawers import iso

# The origin of what sessions were seen to do.
OBSERVED = "activity"
_DOES_SOMETHING = re.compile(r"(?!uses_)[a-z]{3,}(?<![su])s_")
_SHORTEST_CREDENTIAL = 12
# Conditions on `dated_facts`.
HOLDS = "(valid_from IS NULL OR valid_from <= :at) AND (ended_at IS NULL OR ended_at > :at)"
IS_VALUE = f"origin = '{STATED}' AND predicate = 'has_value' AND subject_id GLOB 'key:*'"
# A key's value holds from when it is set until it is replaced, whatever the clocks of those who set it said.
IS_SET = "replaced_by IS NULL AND (ended_at IS NULL OR ended_at > :at)"
# Machines that were apart may each have set one, and all must choose the same.
LATEST_FIRST = "valid_from DESC, fact_id"
IN_WING = "(:wing IS NULL OR wing IS NULL OR wing = :wing)"


def add(
    db: sqlite3.Connection,
    subject: str,
    predicate: str,
    object: str,
    *,
    origin: str,
    wing: str | None = None,
    context: str | None = None,
    valid_from: float | None = None,
    valid_to: float | None = None,
    source: int | None = None,
    start: int | None = None,
) -> str:
    """Record a fact and return its id. Adding it again changes nothing.

    `origin` is `stated`, which a rebuild keeps, or the name of the pass that derived it.
    """
    if origin == STATED:
        subject, predicate, object = storable_words(subject, predicate, object)
        context = context and storable(context)
    predicate, subject_id, object_id = verb(predicate), normalise(subject), normalise(object)
    if not (subject_id and predicate and object_id):
        raise StillroomError("a fact needs a subject, a predicate and an object")
    triple = triple_of(wing, subject, predicate, object)
    row = {
        "fact_id": digest(triple.hex(), origin, valid_from, object)[:8].hex(),
        "triple": triple,
        "subject": subject,
        "predicate": predicate,
        "object": object,
        "subject_id": subject_id,
        "object_id": object_id,
        "context": context,
        "wing": wing,
        "origin": origin,
        "valid_from": valid_from,
        "valid_to": valid_to,
        "source": source,
        "start": start,
    }
    db.execute(f"INSERT OR IGNORE INTO facts ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
    return str(row["fact_id"])


def storable_words(subject: str, predicate: str, object: str) -> tuple[str, str, str]:
    subject, predicate = storable(subject), storable(predicate)
    return subject, predicate, masked_object(subject, predicate, storable(object))


def masked_object(subject: str, predicate: str, object: str) -> str:
    """Mask an object under its name: the predicate, or the subject if the predicate only says "is"."""
    relation = verb(predicate)
    # `password is hashed with argon2` and `app stores_secret Vault` describe a secret, and do not give it.
    has_digit, is_one_word = any(map(str.isdigit, object)), len(object.split()) == 1
    gives_value = relation == "has_value" or (relation in ("is", "equals") and has_digit and is_one_word)
    name = subject.removeprefix("key:") if gives_value else predicate
    describes = object.replace(" ", "").isalpha() and not gives_value and _DOES_SOMETHING.match(relation)
    names_a_scheme = name.lower() == "authorization" and len(object) < _SHORTEST_CREDENTIAL
    return mask(object) if describes or names_a_scheme else mask_named(name, object)


def clear(db: sqlite3.Connection, origin: str, wing: str | None = None) -> None:
    """Remove what one pass derived, in one wing or in all."""
    db.execute(
        "DELETE FROM facts WHERE origin = :origin AND (:wing IS NULL OR wing = :wing)",
        {"origin": origin, "wing": wing},
    )


def current(db: sqlite3.Connection, wing: str, limit: int) -> list[Fact]:
    """Return the stated facts that hold, the latest first."""
    query = f"""
        SELECT *, iif({IS_VALUE}, subject_id, triple) AS matter FROM dated_facts
        WHERE origin = :stated AND (wing = :wing OR wing IS NULL) AND iif({IS_VALUE}, {IS_SET}, {HOLDS})
        ORDER BY {LATEST_FIRST} LIMIT :limit
    """
    chosen: dict[bytes | str, sqlite3.Row] = {}
    for row in db.execute(query, {"stated": STATED, "wing": wing, "at": time.time(), "limit": limit}):
        chosen.setdefault(row["matter"], row)
    return [as_fact(row) for row in chosen.values()]


def select(db: sqlite3.Connection, condition: str, values: Mapping[str, object]) -> list[Fact]:
    return [as_fact(row) for row in db.execute(f"SELECT * FROM dated_facts WHERE {condition}", values)]


def by_id(db: sqlite3.Connection, fact_id: str) -> Fact:
    return select(db, "fact_id = :id", {"id": fact_id})[0]


def verb(predicate: str) -> str:
    return re.sub(r"[\s_-]+", "_", predicate.strip().casefold())


def triple_of(wing: str | None, subject: str, predicate: str, object: str) -> bytes:
    return digest(wing, normalise(subject), verb(predicate), normalise(object))


def as_fact(row: sqlite3.Row) -> Fact:
    return Fact(
        **{
            key: row[key]
            for key in ("fact_id", "subject", "predicate", "object", "context", "wing", "origin")
        },
        valid_from=None if row["valid_from"] is None else iso(row["valid_from"]),
        valid_to=None if row["ended_at"] is None else iso(row["ended_at"]),
        superseded_by=row["replaced_by"],
        drawer_id=row["drawer_id"],
    )
