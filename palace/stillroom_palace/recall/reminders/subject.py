"""What a prompt is about, beyond steering the work and pointing at what the session has just been saying."""

import re
from dataclasses import dataclass

from stillroom_palace.knowledge.curation.speech import own_words
from stillroom_palace.model import terms
from stillroom_palace.recall.reminders.memories import Knowledge
from stillroom_palace.recall.search.query import Query

# Any conversation has these, whatever it is about.
_TALK = terms.terms(
    """actually after agree ahead already alright another anything approach approve approved ask back bad
    before best better both carry concern confirmation continue cool correct current date each earlier
    either else ever everything exactly explain far fine finish first get give go good got great guess
    happen help here hmm honest idea important keep know last left lgtm like look make maybe mean miss
    more much necessary need never new next nice now off ok okay old one only opinion option other
    perfect possible prefer previous proceed progress ready really recommend remaining rest right same
    say second see seem sense session show simple simpler situation something sorry sound start status
    step still stop stuff suggest suggestion summarize sure take tell thank there thing think third
    though thought time today too try two understand use view wait want way well whatever worth wrong
    yeah yep yes yesterday yet"""
)
# Any day's work has these. They are a subject only when someone asks how they are done here.
_CHORES = terms.terms(
    """add address branch bug build change check ci clean code comment commit create delete error fail failure
    file fix function implement issue item latest lint linter main merge message move open pass plan pr problem
    pull push rebase recent remote remove request revert review run suite task test undo unit update work"""
)
_EMPTY = _TALK | _CHORES | terms.terms(" ".join(terms.STOP_WORDS))
_NUMBER = re.compile(
    r"(?:#|\b(?:pr|mr|pull|request|issues?|ticket|release|version)[ /])(\d+(?:\.\d+)*)\b", re.IGNORECASE
)
_QUESTION = re.compile(
    r"[?？؟](?!\w)|^\W*(?:how|what|when|where|which|who|why|did|remind me)\b", re.IGNORECASE
)
_POLITE_ORDER = re.compile(r"\b(?:can|could|would|will) (?:you|we)\b|\bshall we\b", re.IGNORECASE)
_ASKS_HOW_IT_IS_DONE = re.compile(
    r"\b(?<!what )(?:do|did|should) (?:we|i)\b|\b(?:can|may) i\b|\bis it ok", re.I
)
_LOOKS_BACK = re.compile(
    r"\b(?:did|didn't|was|were|had) (?:we|i|my|our)\b|\b(?:we|i) (?:decided|agreed|chose|said)\b"
    r"|\b(?:last (?:time|week|month|session)|that time|remind me|do you (?:remember|recall))\b",
    re.IGNORECASE,
)
_OWN_WORDS = re.compile(r"\b(?:did i|(?:was|were) my)\b", re.IGNORECASE)
_POINTS = re.compile(r"\b(?:this|that|these|those|here|(?<!\bis )it)\b", re.IGNORECASE)
_PROPER_NAME = re.compile(r"(?<=[a-z,] )[A-Z]\w")
_FEW_WORDS = 2
# A longer prompt sets out a piece of work, and brings what is needed for it.
_LONGEST_BRIEF = 400
_MOSTLY = 0.7


@dataclass(frozen=True)
class Subject:
    words: frozenset[str]
    # Files and identifiers, and the numbers of pull requests, issues or releases.
    names: frozenset[str]
    numbers: frozenset[str]
    asks: bool
    looks_back: bool
    # It asks what the user said, so an old request is itself the answer.
    wants_own_words: bool
    is_brief: bool
    # The agent has spoken in this session already.
    follows_on: bool
    # It goes on with the session's own work, or sets out new work in full. Only a rule can add to that.
    is_at_hand: bool

    def is_met_by(self, held: frozenset[str]) -> bool:
        """Tell a text about this file or pull request from the same words about another."""
        if self.looks_back:
            return True
        return self.numbers <= held and (not self.names or bool(self.names & held))


def of(query: Query, knowledge: Knowledge) -> Subject | None:
    own = own_words(query.text)
    is_brief = len(query.text) <= _LONGEST_BRIEF
    looks_back = is_brief and bool(_LOOKS_BACK.search(own))
    asks = looks_back or (is_brief and bool(_QUESTION.search(own)) and not _POLITE_ORDER.search(own))
    words = content(frozenset(query.terms))
    if asks and _ASKS_HOW_IT_IS_DONE.search(own):
        words |= _CHORES & query.terms.keys()
    new = words - knowledge.talk_before(query.text)
    has_a_name = bool(query.identifiers or _PROPER_NAME.search(own))
    named = len({terms.expand(token)[0] for token in terms.tokens(query.text)} & words)
    # "Is this overkill?" is about what is on the screen, whatever its few other words are.
    if not new or (asks and named <= _FEW_WORDS and not has_a_name and _POINTS.search(own)):
        return None
    turns_away = asks and (looks_back or len(new) >= max(2, _MOSTLY * len(words)))
    # One word, such as a file to update, names no work in particular.
    is_vague = named < _FEW_WORDS and not (asks and (has_a_name or _ASKS_HOW_IT_IS_DONE.search(own)))
    return Subject(
        words,
        names=query.identifiers,
        numbers=frozenset(_NUMBER.findall(own)),
        asks=asks,
        looks_back=looks_back,
        wants_own_words=looks_back and bool(_OWN_WORDS.search(own)),
        is_brief=is_brief,
        follows_on=knowledge.is_under_way,
        is_at_hand=not is_brief or is_vague or (knowledge.is_under_way and not turns_away),
    )


def content(said: frozenset[str]) -> frozenset[str]:
    """Return the terms that could name a subject. "Do 1 and 3" and "option B" point at a list on the screen."""
    return frozenset(term for term in said - _EMPTY if len(term) > 1 or not term.isascii())
