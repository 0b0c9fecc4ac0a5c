"""Carrying the end of a decision from the graph back to the sentences that state it."""

import sqlite3
from collections.abc import Iterator

from stillroom_palace.knowledge.curation.speech import Span, Speech
from stillroom_palace.knowledge.language.claims import Claim
from stillroom_palace.knowledge.language.phrases import names_in
from stillroom_palace.store.queries import record, turns

_ENDED = """
    SELECT s.drawer AS id, s.start, s.end, i.ended_at
    FROM invalidations i CROSS JOIN facts f ON f.triple = i.triple
    CROSS JOIN statements s ON s.drawer = f.source AND s.start = f.start
    WHERE i.ended_at >= f.valid_from
"""
_CLAIMS_WITHIN = "SELECT claim FROM claims WHERE drawer = :id AND start >= :start AND start < :end"
_CLAIMS_NAMING = "SELECT drawer, start, end FROM claims WHERE wing = ? AND instr(claim, ?) = 1"
_WING_DUE = "INSERT INTO unweighed (wing) SELECT DISTINCT wing FROM claims WHERE drawer = ?"


def refresh(db: sqlite3.Connection) -> None:
    before = {tuple(row) for row in db.execute("SELECT * FROM withdrawals")}
    after = {(*span, ended["ended_at"]) for ended in db.execute(_ENDED) for span in _sentences(db, ended)}
    db.executemany(
        "DELETE FROM withdrawals WHERE (drawer, start, end, ended_at) = (?, ?, ?, ?)", before - after
    )
    db.executemany("INSERT INTO withdrawals VALUES (?, ?, ?, ?)", after - before)
    # A conflict ends with either of its sides.
    db.executemany(_WING_DUE, {row[:1] for row in before ^ after})


def _sentences(db: sqlite3.Connection, ended: sqlite3.Row) -> Iterator[Span]:
    """Yield the decision, each other time that its choice was made until then, and the replies that name it."""
    yield Span(ended["id"], ended["start"], ended["end"])
    for (packed,) in db.execute(_CLAIMS_WITHIN, dict(ended)).fetchall():
        claim = Claim.unpacked(packed)
        if not claim.chosen:
            continue
        wing = record.drawer(db, ended["id"])["wing"]
        for span in db.execute(_CLAIMS_NAMING, (wing, claim.packed_choice())).fetchall():
            if (said := record.drawer(db, span["drawer"]))["authored_at"] <= ended["ended_at"]:
                yield Span(*span)
                yield from _echoes(db, said, claim)


def _echoes(db: sqlite3.Connection, said: sqlite3.Row, claim: Claim) -> Iterator[Span]:
    reply = turns.beside(db, "after", said) if said["role"] == "user" else None
    if reply is None or reply["role"] != "assistant":
        return
    speech = Speech.of(db, reply["entry"], reply["kind"], reply["role"])
    for start, end in speech.own_sentences():
        names = names_in(speech.text[start:end])
        if any(value in names or names.issuperset(value.split()) for value in claim.chosen):
            yield speech.span(start, end)
