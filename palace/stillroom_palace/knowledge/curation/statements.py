"""The pass that reads new drawers for decisions, claims, open items and reports of things done."""

import re
import sqlite3
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from stillroom_palace.knowledge.calls import safeguards
from stillroom_palace.knowledge.curation import corrections, loose_ends
from stillroom_palace.knowledge.curation.speech import OWN_WORDS, Speech, own_sentences, prose, voice_of
from stillroom_palace.knowledge.language import (
    claims,
    cues,
    everywhere,
    generality,
    offhand,
    proposals,
    rubric,
    stance,
    wording,
)
from stillroom_palace.knowledge.language.wording import Category, Reading, Voice
from stillroom_palace.model.entries import Kind
from stillroom_palace.palace import Palace
from stillroom_palace.store.queries import turns
from stillroom_palace.store.watermarks import Watermark

READ = Watermark("statements_rules", "statements_read_to")
_SLICE_S = 0.05
_SLICE_DRAWERS = 5000
# A bare order that runs on for longer than this describes the job at hand.
_LONGEST_ORDER = 200
# A longer message sets out a piece of work, and what sounds like a rule in it is one of its requirements.
_LONGEST_TALK = 600

_ANSWER = re.compile(r'"[^"]+"="(.+?)"(?=, "|\.? |\.?$)', re.DOTALL)
_GIVES_THE_REASON = re.compile(r"(?:because|reason|the reason|that way|otherwise|it|it's)\b|因为|原因", re.I)

_ADD_STATEMENT = "INSERT OR IGNORE INTO statements VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
_ADD_CLAIM = "INSERT OR IGNORE INTO claims VALUES (?, ?, ?, ?, ?, ?)"


@dataclass(frozen=True, slots=True)
class Statement:
    start: int
    end: int
    voice: Voice
    reading: Reading
    is_for_every_project: bool = False
    # It reads as a rule, though no wording marks it as one.
    is_offhand_rule: bool = False


def catch_up(palace: Palace) -> bool:
    """Read unread drawers for one short transaction. Return whether more remain."""
    with palace.database.writing() as db:
        if READ.adopt(db, str(wording.VERSION)):
            for table in ("statements", "claims", "loose_ends", "unremarkable"):
                db.execute(f"DELETE FROM {table}")
        read_to, read = READ.position(db), []
        for entry in READ.unread(db, _SLICE_DRAWERS, time.monotonic() + _SLICE_S, spoken=True):
            _record(db, entry)
            read.append(entry)
        # The answer to a proposal may be filed after the proposal was read.
        for proposer in proposers(db, read, read_to):
            for table in ("statements", "claims"):
                db.executemany(f"DELETE FROM {table} WHERE drawer = ?", zip(_speech(db, proposer).drawers))
            _record(db, proposer)
        return READ.is_behind(db)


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
    speech = _speech(db, entry)
    if (entry["kind"], entry["role"]) == (Kind.MESSAGE, "assistant"):
        _record_accepted(db, entry, speech)
    wing, at, voice = entry["wing"], entry["authored_at"], voice_of(entry["kind"], entry["role"])
    stated = list(find(speech.text, entry["kind"], entry["role"]))
    is_remarkable = any(found.reading.category is Category.DECISION for found in stated)
    for found in stated:
        span, words = speech.span(found.start, found.end), speech.text[found.start : found.end]
        if found.reading.category is Category.OPEN:
            loose_ends.record_open(db, span, words, wing, at)
        # A note is quoted whole, and needs no statement to stand for it.
        if entry["kind"] == Kind.NOTE:
            continue
        row = (*span, found.reading.category, found.voice, found.reading.firm, wing, at)
        db.execute(_ADD_STATEMENT, row)
        is_decision = (voice, found.reading.category) == ("user", Category.DECISION)
        if found.is_for_every_project or (
            is_decision and (found.is_offhand_rule or wording.is_preference(words))
        ):
            holds_in = everywhere.WING if found.is_for_every_project else wing
            db.execute("INSERT OR IGNORE INTO preferences VALUES (?, ?, ?, ?)", (*span[:2], holds_in, at))
    for_all = {found.start for found in stated if found.is_for_every_project and entry["kind"] != Kind.NOTE}
    for start, end in speech.own_sentences():
        words = speech.text[start:end]
        unscoped = everywhere.without_scope(words)
        blank = len(unscoped) - len(unscoped.lstrip())
        for first, last, claim in claims.find(unscoped.lstrip(), voice):
            if stance.is_disowned(speech.text, start, end) or (
                claim.changes and not stance.may_change(speech.text, start)
            ):
                continue
            if claim.is_bare_amount and not stance.opens_with_amount(speech.text, start):
                continue
            where = speech.span(start + (first and first + blank), start + last + blank)
            packed = replace(claim, is_stopgap=stance.is_stopgap(speech.text, start, end)).packed()
            db.execute(_ADD_CLAIM, (*where, voice, everywhere.WING if start in for_all else wing, packed))
        cued = cues.category(words)
        is_remarkable = is_remarkable or cued is not None
        if cued is rubric.Category.BLOCKER:
            loose_ends.record_open(db, speech.span(start, end), words, wing, at)
        if entry["kind"] != Kind.PLAN and (reported := loose_ends.reports(words)):
            loose_ends.record_reports(db, speech.span(start, end), reported, wing, at)
    if (entry["kind"], entry["role"]) == (Kind.MESSAGE, "user"):
        corrections.record(db, entry, speech)
    if not is_remarkable:
        db.executemany("INSERT OR IGNORE INTO unremarkable VALUES (?)", zip(speech.drawers))


def _record_accepted(db: sqlite3.Connection, entry: sqlite3.Row, speech: Speech) -> None:
    """Record the assistant's proposal in the user's voice, if the next message accepts it."""
    proposal = proposals.find(speech.text)
    if not (proposal and (reply := turns.beside(db, "after", entry)) and reply["role"] == "user"):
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


def find(text: str, kind: str, role: str) -> Iterator[Statement]:
    """Yield the statements in a message, a plan or the user's feedback to a tool."""
    if words := prose(text, kind):
        yield from _in_prose(text, *words, kind, role)
    else:
        # An answer is a choice whatever its words, and means nothing without its question.
        for answer in _ANSWER.finditer(text):
            yield Statement(*answer.span(), "user", Reading(Category.DECISION, True))


def _in_prose(text: str, start: int, end: int, kind: str, role: str) -> list[Statement]:
    voice = voice_of(kind, role)
    found: list[Statement] = []
    for sentence in own_sentences(text, kind, role):
        words = text[sentence.start : sentence.end]
        reading = wording.read(words.replace("\n", " "), voice, sentence.heading)
        for_all = voice == "user" and everywhere.is_rule(words, sentence.heading)
        is_offhand = voice == "user" and end - start <= _LONGEST_TALK and _is_offhand_rule(words, reading)
        if for_all or is_offhand:
            reading = Reading(Category.DECISION, True)
        is_a_choice = reading and reading.category is Category.DECISION
        if is_a_choice and stance.is_disowned(text, sentence.start, sentence.end):
            continue
        is_loose = is_a_choice and voice == "user" and not (reading and reading.firm)
        if is_loose and len(words) > _LONGEST_ORDER and wording.is_task_order(words):
            continue
        in_the_middle = start + OWN_WORDS < sentence.start and sentence.end < end - OWN_WORDS
        if reading and (reading.firm or voice == "assistant" or not in_the_middle):
            found.append(Statement(sentence.start, sentence.end, voice, reading, for_all, is_offhand))
        elif found and text[found[-1].end : sentence.start] in ("", " ") and _GIVES_THE_REASON.match(words):
            found[-1] = replace(found[-1], end=sentence.end)
    return found


def _is_offhand_rule(sentence: str, reading: Reading | None) -> bool:
    if reading and (reading.firm or reading.category is Category.OPEN):
        return False
    least_odds = generality.LIKELY if reading else generality.SURE
    return offhand.is_rule(sentence, least_odds) and not safeguards.bypasses(sentence)
