"""Choosing the few sentences that best stand for a conversation."""

import math
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence

from stillroom_palace.knowledge.language.sentences import sentences
from stillroom_palace.upkeep.pace import Pace
from stillroom_palace.upkeep.spans import LONGEST, Span, topic_words

_FEWEST_WORDS = 3
# A message makes its point early. Further on come details, and whatever was pasted.
_OPENING = 300
# A word that has been used counts this much the next time, so that each sentence brings something new.
_USED = 0.2
_SAME = 0.7
# These need the sentence before them, or only announce what comes next.
_NOT_ALONE = re.compile(
    r"^\W*(?:it|its|this|that|these|those|they|but|and|so|also|then|now|ok|okay|yes|no|perfect|great)\b"
    r"|\b(?:let me|i'll|i will|i need to|i (?:can )?see|i notice|would you like|you're (?:absolutely )?right)\b"
    r"|[:：]\W*$",
    re.IGNORECASE,
)


class Summariser:
    """A word weighs more the more turns use it, less so when it is in most of them."""

    def __init__(self, drawers: Sequence[sqlite3.Row], pace: Pace) -> None:
        self._pace = pace
        self._sentences: list[Span] = []
        turns: Counter[str] = Counter()
        asked: set[str] = set()
        for drawer in drawers:
            pace.step()
            kind = "said" if drawer["role"] == "assistant" else "asked"
            text = drawer["text"]
            found = [Span(kind, drawer, s.start, s.end) for s in sentences(text, 0, len(text))]
            words = topic_words(" ".join(span.text for span in found))
            turns.update(words.keys())
            asked.update(words if kind == "asked" else ())
            self._sentences += [
                span
                for span in found
                if span.start < _OPENING and len(span.text) <= LONGEST and not _NOT_ALONE.search(span.text)
            ]
        # The user's words name the topics. The assistant's own are more often its manner.
        self._weights = {
            word: math.log1p(count) * math.log1p(len(drawers) / count) * (1 if word in asked else 0.4)
            for word, count in turns.items()
        }

    def sentences(self, kind: str, mentioning: str = "") -> list[Span]:
        return [span for span in self._sentences if span.kind == kind and mentioning in span.text]

    def choose(self, spans: Iterable[Span], count: int, beside: Sequence[Span] = ()) -> list[Span]:
        """Return the weightiest spans: one a drawer, and none that says again what is `beside` them."""
        chosen = list(beside)
        said = [set(topic_words(span.text)) for span in chosen]
        candidates = []
        for span in spans:
            self._pace.step()
            if len(words := set(topic_words(span.text))) >= _FEWEST_WORDS or span.kind == "decision":
                candidates.append((span, words))
        for _ in range(count):
            self._pace.step()
            taken, used = {span.drawer["id"] for span in chosen}, set().union(*said)
            sessions = Counter(span.drawer["session_id"] for span in chosen)
            scored = [
                (self._worth(words, used) / (1 + 0.2 * sessions[span.drawer["session_id"]]), span, words)
                for span, words in candidates
                if span.drawer["id"] not in taken
                and all(len(words & other) <= _SAME * len(words) for other in said)
            ]
            if not scored:
                break
            _, best, words = max(scored, key=lambda candidate: candidate[0])
            chosen.append(best)
            said.append(words)
        return chosen[len(beside) :]

    def _worth(self, words: set[str], used: set[str]) -> float:
        total = math.fsum(self._weights.get(word, 0) * (_USED if word in used else 1) for word in words)
        return total / (len(words) + 6)
