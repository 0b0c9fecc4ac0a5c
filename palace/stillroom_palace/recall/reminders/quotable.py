"""What may be quoted of a drawer, and as what, going by who said it and by what happened next."""

import re
import sqlite3
from dataclasses import dataclass
from enum import Enum, auto
from itertools import takewhile

from stillroom_palace.knowledge.curation.speech import Speech, own_stretches, voice_of
from stillroom_palace.knowledge.language.sentences import sentences
from stillroom_palace.model.entries import Kind
from stillroom_palace.store.queries import conversation

_DECIDED = """
    SELECT start, end FROM statements
    WHERE drawer = ? AND voice = 'user' AND category = 'decision' AND firm ORDER BY start
"""
_WITHDRAWN = "SELECT start, end FROM withdrawals WHERE drawer = ?"
_PREFERRED = "SELECT s.start, s.end FROM preferences JOIN statements s USING (drawer, start) WHERE drawer = ?"
_ANNOUNCES = re.compile(r"\b(?:let me|let's|I'll|I will|I need to|I'm going to|now I)\b", re.IGNORECASE)
_GIVES_A_REASON = re.compile(r"\b(?:because|instead|rather than|so that)\b|, which\b", re.IGNORECASE)
# A request that was cut off set off no work, so only its words show what it is.
ASKS_FOR_WORK = re.compile(
    r"^\W*(?:(?:ok|now|also|then|and)\W+)*(?:add|build|change|check|create|delete|fix|implement|investigate|make"
    r"|move|refactor|remove|rename|review|run|update|write)\s|\b(?:please|can you|could you)\b|[?？]$",
    re.IGNORECASE,
)
# Said beside a request, a rule for all time outlasts that request.
_FOR_ALL_TIME = re.compile(
    r"(?:^\W*|[,;] |\b(?:please|and|but|we|should|must) )(?:never(?! mind)|always)\b|\bfrom now on\b|永远|务必",
    re.IGNORECASE,
)
# What is left of a word between two tool calls has to be this long to be a finding.
_SHORTEST_FINDING = 80
_SPOKEN = (Kind.MESSAGE, Kind.FEEDBACK)


class Part(Enum):
    # A note, or a rule or decision in the user's own words.
    RULE = auto()
    # Something else that the user said, which set off no work.
    REMARK = auto()
    # What the user asked for, and what they pasted. Neither says anything without its outcome.
    REQUEST = auto()
    PASTE = auto()
    # The reply that closed a turn, what an agent found on the way, or a passage of a project's file.
    FINDING = auto()
    # What was about to be done, or a subagent's survey for it. It gives reasons, but is stale as a picture of the work.
    PLAN = auto()


ASKED = (Part.REQUEST, Part.PASTE)


@dataclass(frozen=True)
class Passage:
    part: Part
    start: int
    end: int


class Reading:
    """One drawer in its conversation."""

    def __init__(self, db: sqlite3.Connection, row: sqlite3.Row) -> None:
        self._row, self._text, kind = row, str(row["text"]), row["kind"]
        self._by_user = kind in _SPOKEN and voice_of(kind, row["role"]) == "user"
        self._withdrawn = db.execute(_WITHDRAWN, (row["id"],)).fetchall() if row["outdated"] else []
        self._is_barred = bool(
            row["rewound"]
            # Calls and their output are the state of a moment, and an error's remedy is a lesson's to give.
            or kind not in (*_SPOKEN, Kind.NOTE, Kind.PLAN, Kind.FILE)
            or (kind == Kind.FILE and row["outdated"])
            or (self._by_user and (row["headless"] or row["agent_id"]))
        )
        self.work_followed = False
        if self._is_barred or kind not in _SPOKEN:
            return
        following = conversation.roles_after(db, row, 4)
        self.work_followed = "tool" in takewhile(lambda role: role != "user", following)
        self._speech = Speech.of(db, row["entry"], kind, row["role"])
        self._decided = db.execute(_DECIDED, (row["id"],)).fetchall()
        self._preferred = db.execute(_PREFERRED, (row["id"],)).fetchall() if row["author"] else []
        offset = self._speech.offsets[self._speech.drawers.index(row["id"])]
        own = own_stretches(self._speech.text, kind, row["role"])
        self._own = [(start - offset, end - offset) for start, end in own]

    def passage(self, start: int, end: int) -> Passage | None:
        """Return what may be quoted of this stretch of the drawer."""
        if self._is_barred or any(first < end and start < last for first, last in self._withdrawn):
            return None
        if (kind := self._row["kind"]) not in _SPOKEN:
            return Passage({Kind.NOTE: Part.RULE, Kind.PLAN: Part.PLAN}.get(kind, Part.FINDING), start, end)
        return self._of_user(start, end) if self._by_user else self._of_agent(start, end)

    def _of_user(self, start: int, end: int) -> Passage | None:
        text = self._text[start:end].rstrip()
        is_typed = any(first <= start and start + len(text) <= last for first, last in self._own)
        is_remark = is_typed and not self.work_followed and not ASKS_FOR_WORK.search(text)
        said = sentences(self._text, start, end) if is_typed else ()
        rules = [(each.start, each.end) for each in said if _is_rule(self._text[each.start : each.end])]
        decided = sorted([(first, last) for first, last in self._decided if start <= first < end] + rules)
        if self._row["author"] and (
            theirs := [s for s in (*self._preferred, *rules) if s[0] < end and start < s[1]]
        ):
            # A colleague's rules are not the user's. A decision beside them is the team's.
            shared = (s for s in decided if not any(s[0] < last and first < s[1] for first, last in theirs))
            return next((Passage(Part.RULE, first, min(last, end)) for first, last in shared), None)
        # An answer picked from the agent's list has no words of the user's own, and settled only that moment.
        if decided and self._own:
            # The request beside a rule is long done.
            bounds = (start, end) if is_remark else (decided[0][0], min(decided[-1][1], end))
            return Passage(Part.RULE, *bounds)
        if is_remark or self._row["kind"] == Kind.FEEDBACK:
            return Passage(Part.REMARK, start, end)
        return Passage(Part.REQUEST if is_typed else Part.PASTE, start, end)

    def _of_agent(self, start: int, end: int) -> Passage | None:
        """Keep the longest stretch without narration."""
        text = self._text
        said = list(sentences(text, start, end))
        narration = [each for each in said if _ANNOUNCES.search(text, each.start, each.end)]
        if self.work_followed and self._row["id"] == self._speech.drawers[-1]:
            # The last sentence before a tool call announces that call, in any language.
            narration += [each for each in said[-1:] if not text[each.end :].strip()]
        narration = [each for each in narration if not _GIVES_A_REASON.search(text, each.start, each.end)]
        starts, ends = [start, *(each.end for each in narration)], [*(each.start for each in narration), end]
        first, last = max(zip(starts, ends, strict=True), key=lambda bounds: bounds[1] - bounds[0])
        is_an_aside = (
            self.work_followed and len(self._speech.text) - (end - start) + last - first < _SHORTEST_FINDING
        )
        part = Part.PLAN if self._row["agent_id"] else Part.FINDING
        return None if is_an_aside or not text[first:last].strip() else Passage(part, first, last)


def _is_rule(sentence: str) -> bool:
    return bool(_FOR_ALL_TIME.search(sentence)) and not sentence.endswith(("?", "？"))
