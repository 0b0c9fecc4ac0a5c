"""A message that says it corrects an earlier one. After a change, raise `wording.VERSION`."""

import re
import sqlite3
from dataclasses import replace

from stillroom_palace.knowledge.curation.speech import Span, Speech
from stillroom_palace.knowledge.language import wording
from stillroom_palace.knowledge.language.claims import Claim
from stillroom_palace.knowledge.language.topics import words_of
from stillroom_palace.store.queries import turns
from stillroom_palace.store.queries.record import drawer

_MESSAGES_BACK = 5
_FEWEST_SHARED = 2
_OPENING = re.compile(
    r"\W*(?:(?:ok|oh|oops|no|wait|sorry|actually)\W+){0,3}"
    r"(?:(?:(?:small|quick|one|a) )?correction ?[:,.—-]|i meant\b|i was wrong\b|i misspoke\b|my (?:mistake|bad)\b"
    r"|scra(?:tch|p) that\b|(?:i )?take that back\b|(?:i )?changed my mind\b|on second thoughts?\b|更正|纠正)\W*",
    re.IGNORECASE,
)


def record(db: sqlite3.Connection, entry: sqlite3.Row, speech: Speech) -> None:
    """Have a correction replace the user's recent sentence that is about the same things, if one is."""
    if not (opening := _OPENING.match(speech.text)):
        return
    own = next((said for said in speech.own_sentences() if said[1] > opening.end()), None)
    words = speech.text[max(own[0], opening.end()) : own[1]] if own else ""
    if not own or words.endswith(("?", "？")) or not (earlier := _corrected(db, entry, words)):
        return
    drawer_id = drawer(db, earlier.drawer)["drawer_id"]
    span, corrects = speech.span(*own), f"{drawer_id} {earlier.start}"
    # Where both name values, their claims say more exactly what changed.
    if _claims(db, span) and any(Claim.unpacked(row["claim"]).names_a_value for row in _claims(db, earlier)):
        return
    add = "INSERT OR REPLACE INTO claims VALUES (?, ?, ?, 'user', ?, ?)"
    if not _claims(db, earlier):
        db.execute(add, (*earlier, entry["wing"], Claim().packed()))
    own_claim = next((row["claim"] for row in _claims(db, span) if row["start"] == span.start), None)
    claim = Claim.unpacked(own_claim) if own_claim else Claim()
    db.execute(add, (*span, entry["wing"], replace(claim, corrects=corrects).packed()))


def _corrected(db: sqlite3.Connection, entry: sqlite3.Row, correction: str) -> Span | None:
    about = words_of(wording.meant(correction.replace("`", "")))
    best, most = None, max(_FEWEST_SHARED, (len(about) + 2) // 3) - 1
    wing, session_id, now = entry["wing"], entry["session_id"], (entry["authored_at"], 0)
    for message in turns.messages(
        db, wing, session_id, "user", "before", now, _MESSAGES_BACK, with_rewound=False
    ):
        speech = Speech.of(db, message["entry"], message["kind"], message["role"])
        for start, end in speech.own_sentences():
            words = wording.meant(speech.text[start:end].replace("`", ""))
            if not words.endswith("?") and (shared := len(about & words_of(words))) > most:
                best, most = speech.span(start, end), shared
    return best


def _claims(db: sqlite3.Connection, span: Span) -> list[sqlite3.Row]:
    rows = db.execute("SELECT start, claim FROM claims WHERE drawer = ? AND start >= ? AND start < ?", span)
    return rows.fetchall()
