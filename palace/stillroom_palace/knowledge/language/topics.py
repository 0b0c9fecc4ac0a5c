"""What an open item or a report of work done is about. After a change, raise `wording.VERSION`."""

import re
from functools import lru_cache
from typing import NamedTuple

from stillroom_palace.knowledge.language.technologies import NAMES
from stillroom_palace.model.terms import STOP_WORDS, WORD, stem, tokens

_NO_TOPIC = frozenset(
    map(
        stem,
        """still need yet todo next step remain left open pending block blocker unblock stuck wait fail broken work
        fix resolve solve finish complete done now longer pass green succeed issue problem error bug tomorrow later
        successfully finally until cannot keep get got came went through place back add implement write wrote written
        good news great ok okay missing haven hasn aren forget remind today yesterday too first soon
        properly""".split(),
    )
)
# A thing that "is done" has been built, but it need not have been tested, deployed or rotated.
_MAKES = frozenset(map(stem, "build create make set wire handle sort address update".split()))
_TASK = re.compile(
    r"(?:\b(?:needs?|have|has|yet|forget|remind me|steps? is) to|\b(?:haven't|hasn't|didn't)(?: yet)?)"
    r"(?: be(?:en)?)? (?P<order>.+)|(?:\bstill needs?(?! to )|^[\w -]{1,20}:) (?P<thing>.+)"
)
_STATE = re.compile(r"(?P<thing>.+?) (?:is|are)(?:n't| not| still)+ (?:yet )?(?P<state>\w+)")
_HELD_UP = re.compile(r"\b(?:blocked|blocker|stuck|waiting|until|fail\w*|broken)\b")
_AWAITED = re.compile(r"\b(?:blocked on|waiting (?:on|for)|still needs?(?! to )) (.+)")
_TASK_END = re.compile(r"[;(—]|,(?!.* and )| (?:-|but|so|because|since|before|after|once|when|which|that) ")
_PLACE = re.compile(r" (?:to|for|in|into|on|of|from|with|at|by|as|against|across|and) ")
_ORDER = re.compile(r"\w+ (?:the|an?|our|all) ")


class Topic(NamedTuple):
    words: frozenset[str]
    # The words that the other side must name too: "tests" in "write tests for the export".
    crux: frozenset[str] = frozenset()
    # What an item waits for, or what a report says has come: "credentials".
    delivery: frozenset[str] = frozenset()

    def packed(self) -> str:
        words = [f"!{word}" if word in self.crux else word for word in sorted(self.words)]
        return f"{' '.join(words)}>{' '.join(sorted(self.delivery))}"

    @classmethod
    @lru_cache(1000)
    def unpacked(cls, packed: str) -> "Topic":
        words, _, delivery = packed.partition(">")
        crux = (word[1:] for word in words.split() if word[0] == "!")
        return cls(frozenset(words.replace("!", "").split()), frozenset(crux), frozenset(delivery.split()))


def words_of(phrase: str) -> frozenset[str]:
    return frozenset(_stems(phrase))


def head_of(phrase: str) -> frozenset[str]:
    """Return the word that says what a phrase names: "limiting" in "rate limiting for the endpoint"."""
    return frozenset(_stems(_PLACE.split(f" {phrase} ")[0])[-1:])


def of_item(words: str) -> Topic:
    about = words_of(words)
    crux = frozenset() if _HELD_UP.search(words) else _crux(words) & about
    awaited = _AWAITED.search(words)
    things = re.split(r",? and |, ", _TASK_END.split(awaited[1])[0]) if awaited else []
    return Topic(about, crux, frozenset().union(*map(head_of, things)))


def settles(report: Topic, item: Topic) -> bool:
    """One names nothing that the other does not, and neither leaves out the other's crux."""
    if report.delivery:
        # That a thing has come ends a wait for it. It mends nothing, and does no work.
        return bool(item.delivery) and item.delivery <= report.words <= item.words
    if not (item.crux <= report.words and report.crux <= item.words):
        return False
    if report.words <= item.words:
        is_telling = len(item.words) <= 4 and not report.words & {"test", "build"}
        return len(report.words) > 1 or is_telling or len(item.words) == 1
    return len(item.words) > 1 and item.words <= report.words


def _crux(words: str) -> frozenset[str]:
    """Return what is to be done, and to what."""
    task = _TASK.search(words)
    if not task and (state := _STATE.match(words)):
        return head_of(state["thing"]) | (words_of(state["state"]) - _MAKES)
    phrase = (task["order"] or task["thing"]) if task else words
    crux: set[str] = set()
    for n, part in enumerate(re.split(r",? and |, ", _TASK_END.split(phrase)[0])):
        if _ORDER.match(part) or (n == 0 and task and task["order"]):
            verb, _, part = part.partition(" ")
            crux |= words_of(verb) - _MAKES
        crux |= head_of(part)
    return frozenset(crux)


def _stems(phrase: str) -> list[str]:
    found = (word for token in tokens(phrase) for word in WORD.findall(token.lower()))
    stems = (stem(NAMES.get(word, word)) for word in found if word not in STOP_WORDS and len(word) > 1)
    return [word for word in stems if word not in _NO_TOPIC]
