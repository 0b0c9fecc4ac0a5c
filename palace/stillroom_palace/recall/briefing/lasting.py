"""Which of the user's decisions and preferences outlive the task in which they were stated.

In a conversation about a design, "always" and "let's go with" mostly describe what is about to be built. Once it
is built the code says it better, and a reminder can still bring it to a prompt on that subject.
"""

import re
import sqlite3

from stillroom_palace.knowledge.language import generality, phrasing, wording
from stillroom_palace.knowledge.language.claims import Claim
from stillroom_palace.knowledge.language.phrases import is_known
from stillroom_palace.knowledge.language.wording import Reach
from stillroom_palace.recall.briefing import evidence, statements
from stillroom_palace.store.queries import turns

# These mean something only beside the message that they answer.
_PICKS = re.compile(
    r"\b(?:option|approach|plan|number|solution|alternative|variant) #?(?:\w|one|two|three)\b"
    r"|\bwith (?:that|this|it|your|the (?:first|second|third|last|former|latter))\b"
    r"|^\W*(?:\w+\W+){0,2}agreed (?:on|with) (?:all|both|every|th(?:at|is|ose))"
)
_DEMONSTRATIVE = re.compile(
    r"\b(?:th(?:is|ese|ose)|(?:in|on|for|to|from) that)\b(?! (?:project|repo|code ?base|machine|team))"
)
_THE_JOB_AT_HAND = re.compile(
    r"\bthis (?:\w+ )?(?:ticket|task|issue|bug|pr|pull request|commit|change|step|one|thing)\b"
)
_PRONOUN = re.compile(r"\b(?:it|them|(?<!prefer )(?<!remember )that)\b")
_CLAUSE_END = re.compile(r"[,;:—] | - | (?:because|since|so) |$")
_CLAIMS = "SELECT claim FROM claims WHERE drawer = :drawer AND start >= :start AND start < :end"


def has_a_subject(statement: sqlite3.Row) -> bool:
    said = statements.sentence(statement)
    return bool(phrasing.words_of(said)) and not _PICKS.search(wording.meant(said))


def claims(db: sqlite3.Connection, statement: sqlite3.Row) -> list[Claim]:
    return [Claim.unpacked(packed) for (packed,) in db.execute(_CLAIMS, dict(statement)).fetchall()]


def lasts(db: sqlite3.Connection, statement: sqlite3.Row) -> bool:
    said = statements.sentence(statement)
    words = wording.meant(said)
    reach, made = wording.reach(words), claims(db, statement)
    names_a_tool = any(is_known(claim.chosen) or is_known(claim.dropped) for claim in made)
    if names_a_tool and statement["firm"]:
        return True
    if reach is Reach.DECLARED:
        return wording.is_preference(said) or not _THE_JOB_AT_HAND.search(words)
    if _is_a_rule(said, reach, is_firm=statement["firm"]):
        return True
    if _points(words) or any(claim.is_stopgap for claim in made):
        return False
    is_chosen = names_a_tool or reach is not Reach.ORDER
    if not (is_chosen or (made and statement["firm"])):
        return False
    if not evidence.led_to_work(db, statement):
        return True
    # What a session opens with answers nothing, so it was said for its own sake.
    opening = turns.opening(db, statement["session_id"])
    is_opening = opening is not None and opening["entry"] == statement["id"]
    return is_opening and (is_chosen or "because" in words) and statement["chars"] <= statements.SHORT_MESSAGE


def _is_a_rule(said: str, reach: Reach, *, is_firm: bool) -> bool:
    """The weights know only English. Elsewhere the wording is taken at its word."""
    is_foreign = not (said.isascii() or phrasing.is_english(said))
    if is_foreign and wording.is_preference(said):
        return True
    odds = generality.odds(said)
    if reach is Reach.GENERAL:
        return odds >= generality.PLAUSIBLE
    return is_firm and odds >= generality.LIKELY


def _points(words: str) -> bool:
    """Whether it is about something at hand. A pronoun after a verb and its object stands for that object."""

    def has_named(end: int) -> bool:
        return len(phrasing.words_of(words[:end])) > 1

    # What follows the rule's own clause is its reason.
    end = next((joint.start() for joint in _CLAUSE_END.finditer(words) if has_named(joint.start())), None)
    pronoun = _PRONOUN.search(words[:end])
    return bool(_DEMONSTRATIVE.search(words[:end]) or (pronoun and not has_named(pronoun.start())))
