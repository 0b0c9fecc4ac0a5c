"""Lessons at the moment that they bear on: an error's remedy, and a routine's commands."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

from stillroom_palace.index.embedding import Embedder
from stillroom_palace.knowledge.fixes import failures, identity, known
from stillroom_palace.knowledge.lessons import pitfalls, routines, standing
from stillroom_palace.knowledge.lessons.lesson import Lesson
from stillroom_palace.model.entries import storable
from stillroom_palace.model.quoting import fenced
from stillroom_palace.store.queries import tool_calls

_MOST_ERRORS = 5
_LATEST_ERRORS = 500
_LATEST = "SELECT max(call) FROM failures WHERE wing = ? GROUP BY symptom ORDER BY 1 DESC LIMIT ?"


@dataclass(frozen=True, slots=True)
class Advice:
    # In its fence.
    text: str
    drawer_ids: Sequence[str]
    # The drawers of the failed command, of every step after it, and of the command that passed.
    step_ids: Sequence[str] = ()
    lesson: Lesson | None = None


def for_prompt(
    db: sqlite3.Connection, wing: str, prompt: str, embedder: Embedder | None, session_id: str | None
) -> Advice | None:
    """Return the remedy of an error that the prompt holds, or else the commands of the routine it asks for.

    It needs no subject and no gate, and comes in place of a topical reminder. The caller leaves it out if the
    session has been shown all of `drawer_ids`.
    """
    prompt = storable(prompt)
    if advice := _for_pasted(db, wing, prompt, session_id):
        return advice
    routine = routines.matching(db, wing, prompt, embedder, session_id)
    if routine is None or standing.weigh(db, wing, [routine])[0].state != "current":
        return None
    return _of_lesson("This was asked before, and carried out like this.", routine)


def for_failure(db: sqlite3.Connection, wing: str, output: str) -> Advice | None:
    """Return the remedy for a command's output."""
    line = identity.symptom_line(output)

    def is_alike(rows: Sequence[sqlite3.Row]) -> bool:
        return identity.are_alike(line, identity.symptom_line(failures.output_of(db, rows[-1])))

    rows = pitfalls.met(db, wing, identity.symptom_key(wing, line))
    if not (identity.is_refusal(line) or any(row["success"] for row in rows)):
        rows = next(filter(is_alike, pitfalls.corrected_alike(db, wing)), rows)
    return _remedy(db, rows, identity.error_key(wing, identity.error_lines(output)))


def for_typed_error(db: sqlite3.Connection, wing: str, typed: str) -> Advice | None:
    """Return what is known of an error that a person gives, perhaps only in part."""
    if advice := for_failure(db, wing, typed) or _for_pasted(db, wing, typed, None):
        return advice
    part = identity.symptom_line(typed)
    latest = tool_calls.failed(db, (call for (call,) in db.execute(_LATEST, (wing, _LATEST_ERRORS))))
    for failure in sorted(latest, key=lambda row: -row["authored_at"]):
        line = identity.symptom_line(failures.output_of(db, failure))
        if identity.is_part_of(part, line):
            rows = pitfalls.met(db, wing, failure["symptom"])
            if advice := _remedy(db, rows, None):
                return advice
            if (pitfall := pitfalls.among(db, rows)) and not standing.is_dismissed(db, pitfall):
                return _of_lesson("This error was met before, and has no known fix.", pitfall)
    return None


def _for_pasted(db: sqlite3.Connection, wing: str, text: str, session_id: str | None) -> Advice | None:
    known_here = {
        row[0] for row in db.execute("SELECT DISTINCT symptom FROM failures WHERE wing = ?", (wing,))
    }
    pasted = (
        [key for key in identity.symptom_keys_within(wing, text) if key in known_here] if known_here else []
    )
    for symptom in list(dict.fromkeys(pasted))[:_MOST_ERRORS]:
        rows = pitfalls.met(db, wing, symptom)
        if any(row["session_id"] != session_id for row in rows) and (advice := _remedy(db, rows, None)):
            return advice
    return None


def _remedy(db: sqlite3.Connection, rows: Sequence[sqlite3.Row], cause: bytes | None) -> Advice | None:
    if any(row["nature"] == identity.Nature.REFUSAL for row in rows):
        return None
    if pitfall := pitfalls.among(db, rows):
        if standing.is_dismissed(db, pitfall):
            return None
        if pitfalls.usual_remedy(rows):
            return _of_lesson("This error was met before.", pitfall)
    if (failure := known.latest(rows, cause)) is None:
        return None
    text, drawer_ids = known.reminder(db, failure)
    steps = [step["drawer_id"] for step in failures.steps_of(db, failure)]
    return Advice(text, drawer_ids, [failure["drawer_id"], *steps, drawer_ids[-1]])


def _of_lesson(heading: str, lesson: Lesson) -> Advice:
    return Advice(fenced([heading, lesson.line()]), lesson.drawer_ids, lesson.drawer_ids, lesson)
