"""Reading what users asked for, whole and clause by clause, and giving each a vector."""

import sqlite3
import time

import numpy as np

from stillroom_palace.index import scripts
from stillroom_palace.index.embedding import Embedder, Vectors
from stillroom_palace.knowledge.curation.speech import Speech
from stillroom_palace.knowledge.language import phrasing
from stillroom_palace.knowledge.lessons import likeness
from stillroom_palace.knowledge.lessons.likeness import Request
from stillroom_palace.model.entries import Kind, digest
from stillroom_palace.palace import Palace, model_fingerprint
from stillroom_palace.store.queries import asked, record
from stillroom_palace.store.watermarks import Watermark

VERSION = 4
# A longer message is mostly pasted or filled in from a template. Its vector would tell only how it opens.
LONG_MESSAGE = 600
_READ = Watermark("requests_rules", "requests_read_to")
_SLICE_S, _SLICE_DRAWERS, _BATCH = 0.03, 1000, 16
_LIVE_S = 600
_MOST_CLAUSES, _LONGEST_CLAUSE = 10, 160
# Only so many of a wing's newest messages are compared, which bounds the work whatever its size.
_NEWEST = 1500
_COMPARED_DRAWERS = 4
_PENDING = """
    SELECT id, drawer, start, end, EXISTS (SELECT 1 FROM embeddings WHERE drawer = r.drawer) AS is_wanted
    FROM requests r WHERE vector IS NULL ORDER BY id DESC LIMIT ?
"""
_DUE_SOON = "INSERT INTO unsettled VALUES (?, 0) ON CONFLICT DO UPDATE SET due = due > 0"


def read_new(palace: Palace) -> bool:
    """Read unread drawers for one short transaction. Return whether more remain."""
    with palace.database.writing() as db:
        if _READ.adopt(db, f"{VERSION}/{digest(model_fingerprint(db)).hex()}"):
            db.execute("DELETE FROM requests")
        changed = {}
        for entry in _READ.unread(db, _SLICE_DRAWERS, time.monotonic() + _SLICE_S):
            is_prompt = (entry["kind"], entry["role"]) == (Kind.MESSAGE, "user")
            if asks := is_prompt or entry["kind"] == Kind.FEEDBACK:
                _record(db, entry)
            # The search takes a while, so a live turn's work waits for the next prompt or the session's end.
            if asks or entry["authored_at"] < time.time() - _LIVE_S:
                changed[entry["wing"]] = entry["drawer"]
        db.executemany("INSERT OR REPLACE INTO unsettled VALUES (?, 1)", zip(changed.values()))
        return _READ.is_behind(db)


def _record(db: sqlite3.Connection, entry: sqlite3.Row) -> None:
    speech = Speech.of(db, entry["entry"], entry["kind"], entry["role"])
    spans = [(speech.span(start, end), False) for start, end in _clauses(speech)]
    if entry["kind"] == Kind.MESSAGE:
        spans.append((speech.span(0, len(speech.text)), True))
    is_wanted = db.execute("SELECT 1 FROM embeddings WHERE drawer = ?", (entry["drawer"],)).fetchone()
    for span, whole in spans:
        by_words = entry["agent_id"] or entry["author"] or (whole and len(speech.text) > LONG_MESSAGE)
        row = (*span, whole, None if is_wanted and not by_words else b"")
        db.execute("INSERT INTO requests VALUES (NULL, ?, ?, ?, ?, ?)", row)


def _clauses(speech: Speech) -> list[tuple[int, int]]:
    found = [
        (start, end)
        for sentence in speech.own_sentences()
        for start, end in phrasing.clauses(speech.text, *sentence)
        if end - start <= _LONGEST_CLAUSE and phrasing.words_of(speech.text[start:end])
    ]
    half = _MOST_CLAUSES // 2
    return found[:half] + found[half:][-half:]


def embed_next(palace: Palace, embedder: Embedder) -> bool:
    """Give a batch of requests their vectors. Return whether there was anything to do."""
    if read_new(palace):
        return True
    with palace.database.reading() as db:
        rules, rows = _READ.rules(db), db.execute(_PENDING, (_BATCH,)).fetchall()
        said = {
            row["id"]: record.drawer(db, row["drawer"])["text"][row["start"] : row["end"]] for row in rows
        }
    if not rows:
        return False
    wanted = {said[row["id"]] for row in rows if row["is_wanted"]}
    texts = [text for text in wanted if scripts.is_readable(text, embedder)]
    embeddings = likeness.vectors(embedder, texts)
    vectors = {text: one.astype("<f2").tobytes() for text, one in zip(texts, embeddings, strict=True)}
    with palace.database.writing() as db:
        # While the model ran, a drawer may have been forgotten or the pass started again.
        for row in rows if _READ.rules(db) == rules else ():
            query = "UPDATE requests SET vector = ? WHERE id = ? AND drawer = ?"
            if db.execute(query, (vectors.get(said[row["id"]], b""), row["id"], row["drawer"])).rowcount:
                db.execute(_DUE_SOON, (row["drawer"],))
        if not pending(db):
            db.execute("UPDATE unsettled SET due = 1")
    return True


def pending(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM requests WHERE vector IS NULL").fetchone() is not None


def in_wing(db: sqlite3.Connection, wing: str, *, whole: bool) -> list[Request]:
    """Return what a person asked for, newest first."""
    found = (of_row(db, row) for row in asked.in_wing(db, wing, _NEWEST, whole=whole))
    # A slash command is known by its name, even if that is no subject, as in /fix.
    return [request for request in found if request.words or request.text.startswith("/")]


def of_row(db: sqlite3.Connection, row: sqlite3.Row) -> Request:
    text = compared = row["text"][row["start"] : row["end"]]
    if row["whole"] and row["chars"] > len(text):
        compared = record.text(db, row["entry"], _COMPARED_DRAWERS)
    return Request(
        drawer=row["drawer"],
        drawer_id=row["drawer_id"],
        start=row["start"],
        end=row["end"],
        entry=row["entry"],
        session_id=row["session_id"],
        authored_at=row["authored_at"],
        is_refusal=row["kind"] == Kind.FEEDBACK,
        chars=row["chars"],
        text=text,
        words=phrasing.words_of(compared),
        vector=_unpacked(row["vector"]),
        may_ask=row["whole"] or phrasing.may_ask(text, row["text"]),
    )


def _unpacked(vector: bytes | None) -> Vectors | None:
    return np.frombuffer(vector, "<f2").astype(np.float32) if vector else None
