"""All that the wording rules find in one entry. They need only its text, so a scout can apply them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from stillroom_palace.knowledge.calls import safeguards
from stillroom_palace.knowledge.curation import loose_ends
from stillroom_palace.knowledge.curation.speech import OWN_WORDS, own_sentences, prose, telling, voice_of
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
from stillroom_palace.knowledge.language.topics import Topic
from stillroom_palace.knowledge.language.wording import Category, Reading, Voice
from stillroom_palace.model.entries import Kind
from stillroom_palace.model.foresight import foreseeable

# A bare order that runs on for longer than this describes the job at hand.
_LONGEST_ORDER = 200
# A longer message sets out a piece of work, and what sounds like a rule in it is one of its requirements.
_LONGEST_TALK = 600

_ANSWER = re.compile(r'"[^"]+"="(.+?)"(?=, "|\.? |\.?$)', re.DOTALL)
_GIVES_THE_REASON = re.compile(r"(?:because|reason|the reason|that way|otherwise|it|it's)\b|因为|原因", re.I)


@dataclass(frozen=True, slots=True)
class Statement:
    start: int
    end: int
    voice: Voice
    reading: Reading
    is_for_every_project: bool = False
    # It reads as a rule, though no wording marks it as one.
    is_offhand_rule: bool = False


@dataclass(slots=True)
class Findings:
    """Each tuple opens with the start and end of its words."""

    statements: list[Statement]
    proposal: proposals.Proposal | None
    # The claim as it is stored, and whether it is for every project.
    claims: list[tuple[int, int, str, bool]] = field(default_factory=list)
    cues: list[tuple[int, int, rubric.Category]] = field(default_factory=list)
    reports: list[tuple[int, int, list[Topic]]] = field(default_factory=list)


@foreseeable
def of(text: str, kind: str, role: str) -> Findings:
    may_propose = (kind, role) == (Kind.MESSAGE, "assistant")
    found = Findings(list(statements(text, kind, role)), proposals.find(text) if may_propose else None)
    for_all = {each.start for each in found.statements if each.is_for_every_project and kind != Kind.NOTE}
    voice = voice_of(kind, role)
    for start, end in telling(text, kind, role):
        words = text[start:end]
        for claim in _claims(text, start, end, voice):
            found.claims.append((*claim, start in for_all))
        if cued := cues.category(words):
            found.cues.append((start, end, cued))
        if kind != Kind.PLAN and (reported := loose_ends.reports(words)):
            found.reports.append((start, end, reported))
    return found


def _claims(text: str, start: int, end: int, voice: Voice) -> Iterator[tuple[int, int, str]]:
    unscoped = everywhere.without_scope(text[start:end])
    blank = len(unscoped) - len(unscoped.lstrip())
    for first, last, claim in claims.find(unscoped.lstrip(), voice):
        if stance.is_disowned(text, start, end) or (claim.changes and not stance.may_change(text, start)):
            continue
        if claim.is_bare_amount and not stance.opens_with_amount(text, start):
            continue
        packed = replace(claim, is_stopgap=stance.is_stopgap(text, start, end)).packed()
        yield start + (first and first + blank), start + last + blank, packed


def statements(text: str, kind: str, role: str) -> Iterator[Statement]:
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
