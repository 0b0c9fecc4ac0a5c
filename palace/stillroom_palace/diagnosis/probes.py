"""The questions that Lookup and Abacus share: the user's own, or cues drawn from the palace's sentences."""

import sqlite3
from collections.abc import Iterator
from itertools import islice

from stillroom_palace.diagnosis.conditions import Probe, Trial, ask
from stillroom_palace.diagnosis.examination import FEWEST, Examination
from stillroom_palace.model import terms
from stillroom_palace.recall.search import spans
from stillroom_palace.store import drawers
from stillroom_palace.store.queries import samples

TOO_FEW = f"it takes {FEWEST} full sentences of dialogue, notes or files, or your own `--questions`"
# A sentence needs this many different words for a cue to leave some out.
_FEWEST_WORDS, _CUE_WORDS = 5, 4
_LONGEST_PASSAGE = 100


def trials(exam: Examination) -> list[Trial]:
    probes = [
        Probe(each.id, each.text, tuple(each.expected_sources), each.wing or exam.wing, each.min_hops, True)
        for each in exam.request.questions
    ]
    return [ask(exam, probe) for probe in probes or _derived(exam)]


def _derived(exam: Examination) -> list[Probe]:
    with exam.palace.database.reading() as db:
        found = (probe for row in shuffled(exam, db) if (probe := _half_remembered(exam, row)))
        return list(islice(found, exam.request.sample))


def shuffled(exam: Examination, db: sqlite3.Connection) -> Iterator[sqlite3.Row]:
    """Yield dialogue, notes and project files in a fixed order, those up to the anchor first."""
    for early in (True, False):
        for (number,) in samples.shuffled(db, exam.wing, exam.anchor, early=early):
            yield from drawers.by_number(db, [number]).values()


def content_words(text: str) -> list[str]:
    words = (word for word in terms.tokens(text) if word.lower() not in terms.STOP_WORDS)
    return list({word.lower(): word for word in words if len(word) > 2 or not word.isascii()}.values())


def cue(sentence: str) -> str:
    return " ".join(content_words(sentence)[:20]) or sentence


def passage(exam: Examination, sentence: str) -> str:
    """Return as much of a sentence as a result must hold."""
    return sentence.strip()[: min(_LONGEST_PASSAGE, exam.request.max_chars // 2)]


def _half_remembered(exam: Examination, row: sqlite3.Row) -> Probe | None:
    """Ask for a sentence by a few of its words, in another order."""
    sentences = (row["text"][span.start : span.end].strip() for span in spans.of(row["text"], dialogue=False))
    telling = [sentence for sentence in sentences if len(content_words(sentence)) >= _FEWEST_WORDS]
    for sentence in exam.draw(telling, count=1):
        words = exam.draw(content_words(sentence), lambda word: f"{row['drawer_id']} {word}", _CUE_WORDS)
        return Probe(f"drawer {row['drawer_id']}", " ".join(words), (passage(exam, sentence),), row["wing"])
    return None
