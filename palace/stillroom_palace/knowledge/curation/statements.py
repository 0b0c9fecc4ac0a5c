"""The pass that reads new drawers for decisions, claims, open items and reports of things done."""

import sqlite3
import time
from collections.abc import Iterator
from dataclasses import replace

from stillroom_palace.knowledge.curation import corrections, findings, loose_ends
from stillroom_palace.knowledge.curation.speech import Speech, voice_of
from stillroom_palace.knowledge.language import everywhere, proposals, rubric, stance, wording
from stillroom_palace.knowledge.language.wording import Category
from stillroom_palace.model.entries import Kind
from stillroom_palace.model.foresight import Known, knowing
from stillroom_palace.palace import Palace
from stillroom_palace.store.drawers import last_number
from stillroom_palace.store.queries import record, turns
from stillroom_palace.store.watermarks import Watermark

READ = Watermark("statements_rules", "statements_read_to")
_SLICE_S = 0.05
_SLICE_DRAWERS = 5000
# So many drawers take scouts a fraction of a second, and they are worth starting for many more.
_SCOUTED_DRAWERS, _BACKLOG = 1000, 4000

_ADD_STATEMENT = "INSERT OR IGNORE INTO statements VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
_ADD_CLAIM = "INSERT OR IGNORE INTO claims VALUES (?, ?, ?, ?, ?, ?)"


def catch_up(palace: Palace) -> bool:
    """Read unread drawers for one short transaction. Return whether more remain."""
    most, known = _scouted(palace)
    with palace.database.writing() as db, knowing(known):
        if READ.adopt(db, str(wording.VERSION)):
            for table in ("statements", "claims", "loose_ends", "unremarkable"):
                db.execute(f"DELETE FROM {table}")
        read_to, read = READ.position(db), []
        for entry in READ.unread(db, most, time.monotonic() + _SLICE_S, spoken=True):
            _record(db, entry)
            read.append(entry)
        # The answer to a proposal may be filed after the proposal was read.
        for proposer in proposers(db, read, read_to):
            for table in ("statements", "claims"):
                db.executemany(f"DELETE FROM {table} WHERE drawer = ?", zip(_speech(db, proposer).drawers))
            _record(db, proposer)
        return READ.is_behind(db)


def would_wait(palace: Palace) -> bool:
    """Tell whether the next step needs a batch that the scouts are still reading."""
    if not palace.scouts.are_behind():
        return False
    with palace.database.reading() as db:
        return READ.position(db) % _SCOUTED_DRAWERS == 0


def _scouted(palace: Palace) -> tuple[int, Known]:
    """Return how many drawers to read next, and after an import the findings in them."""
    with palace.database.reading() as db:
        after = READ.position(db)
        if last_number(db) - after < _BACKLOG and not palace.scouts.are_foreseeing:
            return _SLICE_DRAWERS, {}
        end = (after // _SCOUTED_DRAWERS + 1) * _SCOUTED_DRAWERS
        next_calls = record.speeches(db, end, end + _SCOUTED_DRAWERS)
        return end - after, palace.scouts.foresee(findings.of, end, next_calls)


def proposers(db: sqlite3.Connection, entries: list[sqlite3.Row], read_to: int) -> Iterator[sqlite3.Row]:
    """Yield each message, up to the drawer `read_to`, that makes a proposal just before one of these entries."""
    resumed = {
        each for each in {e["session_id"] for e in entries} if turns.has_message_up_to(db, each, read_to)
    }
    for entry in entries:
        if entry["kind"] == Kind.MESSAGE and entry["session_id"] in resumed:
            earlier = turns.beside(db, "before", entry)
            is_read = earlier is not None and earlier["role"] == "assistant" and earlier["id"] <= read_to
            if earlier and is_read and proposals.find(_speech(db, earlier).text):
                yield earlier


def _speech(db: sqlite3.Connection, entry: sqlite3.Row) -> Speech:
    return Speech.of(db, entry["entry"], entry["kind"], entry["role"])


def _record(db: sqlite3.Connection, entry: sqlite3.Row) -> None:
    speech, wing, at = _speech(db, entry), entry["wing"], entry["authored_at"]
    found, voice = findings.of(speech.text, speech.kind, speech.role), voice_of(speech.kind, speech.role)
    if found.proposal:
        _record_accepted(db, entry, speech, found.proposal)
    for statement in found.statements:
        _record_statement(db, entry, speech, statement)
    for start, end, claim, is_for_all in found.claims:
        db.execute(
            _ADD_CLAIM, (*speech.span(start, end), voice, everywhere.WING if is_for_all else wing, claim)
        )
    for start, end, cued in found.cues:
        if cued is rubric.Category.BLOCKER:
            loose_ends.record_open(db, speech.span(start, end), speech.text[start:end], wing, at)
    for start, end, reported in found.reports:
        loose_ends.record_reports(db, speech.span(start, end), reported, wing, at)
    if (speech.kind, speech.role) == (Kind.MESSAGE, "user"):
        corrections.record(db, entry, speech)
    if not (found.cues or any(each.reading.category is Category.DECISION for each in found.statements)):
        db.executemany("INSERT OR IGNORE INTO unremarkable VALUES (?)", zip(speech.drawers))


def _record_statement(
    db: sqlite3.Connection, entry: sqlite3.Row, speech: Speech, found: findings.Statement
) -> None:
    span, words = speech.span(found.start, found.end), speech.text[found.start : found.end]
    wing, at = entry["wing"], entry["authored_at"]
    if found.reading.category is Category.OPEN:
        loose_ends.record_open(db, span, words, wing, at)
    # A note is quoted whole, and needs no statement to stand for it.
    if speech.kind == Kind.NOTE:
        return
    db.execute(_ADD_STATEMENT, (*span, found.reading.category, found.voice, found.reading.firm, wing, at))
    is_decision = (voice_of(speech.kind, speech.role), found.reading.category) == ("user", Category.DECISION)
    if found.is_for_every_project or (
        is_decision and (found.is_offhand_rule or wording.is_preference(words))
    ):
        holds_in = everywhere.WING if found.is_for_every_project else wing
        db.execute("INSERT OR IGNORE INTO preferences VALUES (?, ?, ?, ?)", (*span[:2], holds_in, at))


def _record_accepted(
    db: sqlite3.Connection, entry: sqlite3.Row, speech: Speech, proposal: proposals.Proposal
) -> None:
    """Record the assistant's proposal in the user's voice, if the next message accepts it."""
    if not ((reply := turns.beside(db, "after", entry)) and reply["role"] == "user"):
        return
    if not proposals.accepts(_speech(db, reply).text, proposal):
        return
    span, wing = speech.span(proposal.start, proposal.end), entry["wing"]
    if (reading := wording.read(proposal.order, "user")) and reading.category is Category.DECISION:
        db.execute(
            _ADD_STATEMENT, (*span, reading.category, "user", reading.firm, wing, entry["authored_at"])
        )
    claim = replace(proposal.claim, is_stopgap=stance.is_stopgap(speech.text, proposal.start, proposal.end))
    db.execute(_ADD_CLAIM, (*span, "user", wing, claim.packed()))
