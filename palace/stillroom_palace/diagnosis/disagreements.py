"""Finding statements that disagree, without curation's rules: those are what is being tested.

Two sentences disagree if they are the same but for one amount, one rival tool or one negation.
"""

import re
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass

from stillroom_palace.diagnosis.examination import Examination
from stillroom_palace.knowledge.language.technologies import JOBS, NAMES
from stillroom_palace.store.queries import samples

_SENTENCE_END = re.compile(r"\n|(?<=[.!?])\s")
_WORD = re.compile(r"\w+(?:[.'’-]\w+)*")
_STATES = frozenset("is are use uses must should go goes runs lives listens expires".split())
_NEGATIONS = frozenset({"not", "never", "don't", "doesn't"})
# What these point at changes from one session to the next.
_POINTERS = frozenset("it this that these those there here they i you now today still".split())
_FEWEST_WORDS, _MOST_WORDS = 3, 30


@dataclass(frozen=True)
class Side:
    drawer: int
    drawer_id: str
    sentence: str


@dataclass(frozen=True)
class Pair:
    wing: str
    earlier: Side
    later: Side

    @property
    def drawers(self) -> frozenset[int]:
        return frozenset((self.earlier.drawer, self.later.drawer))


def find(exam: Examination, db: sqlite3.Connection) -> list[Pair]:
    """Return, for each matter, the latest statement with the latest one that says otherwise."""
    latest: dict[tuple[str, str], tuple[str, int, Side]] = {}
    pairs: dict[tuple[str, str], Pair] = {}
    for row in sorted(samples.users_words(db, exam.wing), key=lambda row: -row["authored_at"]):
        exam.step()
        for sentence in _SENTENCE_END.split(row["text"]):
            for frame, value in _frames(sentence):
                side, key = Side(row["id"], row["drawer_id"], sentence.strip()), (row["wing"], frame)
                later_value, entry, later = latest.setdefault(key, (value, row["entry"], side))
                if later_value != value and entry != row["entry"]:
                    pairs.setdefault(key, Pair(row["wing"], side, later))
    return list({pair.drawers: pair for pair in pairs.values()}.values())


def _frames(sentence: str) -> Iterator[tuple[str, str]]:
    """Yield the sentence with one value taken out, and that value."""
    words = _WORD.findall(sentence.lower().replace("’", "'"))
    if not _FEWEST_WORDS <= len(words) <= _MOST_WORDS or "?" in sentence or _POINTERS.intersection(words):
        return
    verb = next((place for place, word in enumerate(words) if word in _STATES), None)
    if verb is None:
        return
    plain = [word for word in words if word not in _NEGATIONS and word not in ("do", "always")]
    yield " ".join(plain), "no" if _NEGATIONS.intersection(words) else "yes"
    # Before the verb, a number or a tool is the subject: "step 1 is done" does not deny "step 2 is done".
    for place, word in enumerate(words[verb:], verb):
        if sort := "#" if word[0].isdigit() else JOBS.get(NAMES.get(word, "")):
            yield " ".join([*words[:place], f"<{sort}>", *words[place + 1 :]]), NAMES.get(word, word)
