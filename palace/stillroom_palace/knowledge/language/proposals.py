"""A proposal that the user accepts in the next message is the user's. After a change, raise `wording.VERSION`."""

import re
from typing import NamedTuple

from stillroom_palace.knowledge.language import claims, hearsay
from stillroom_palace.knowledge.language.sentences import sentences
from stillroom_palace.knowledge.language.spelling import regular
from stillroom_palace.knowledge.language.wording import whole_words

_MOST_REASONS = 3
_OFFER = r"(?:(?:shall|should) (?:i|we)|(?:(?:do|would) you )?(?:want|like) me to)"
_PROPOSES = re.compile(
    r"(?:(?:so|ok|okay|then|given that),? )?"
    r"(?:i(?:'d| would)? (?:strongly )?(?:recommend|suggest|propose)(?: that)?(?: we| you| to)?(?: should)?"
    rf"|my (?:recommendation|suggestion|proposal) is(?: to| that we)?|(?:i think )?we should|{_OFFER})"
    r" (?:go ahead and )?(?P<verb>[a-z]+) (?P<rest>.+)"
)
_MAY_I = re.compile(
    rf"(?:{_OFFER}(?: go ahead(?: and)?| proceed)?(?: with)?(?: do| make| start)?"
    r"(?: it| that| this| so| th(?:e|at|is) (?:change|switch|move))?(?: now)?"
    r"|(?:is that |does that )?(?:ok|okay|sounds? good)(?: with you)?|(?:ok to )?(?:proceed|go ahead)|agreed)\?"
)
_ANY_CUE = ("recommend", "suggest", "propos", "should", "shall", "me to")
_ORDERS = {
    **{f"{verb}ing": verb for verb in "switch keep stick adopt go lower revert ditch".split()},
    **{
        f"{verb[:-1]}ing": verb
        for verb in "use move migrate replace change store raise reduce increase upgrade".split()
    },
    **{f"{verb}{verb[-1]}ing": verb for verb in "drop swap set put".split()},
}
_ALTERNATIVES = whole_words(
    r"options?|alternatives?|alternatively|either|otherwise|(?:could|can) also|^or|[.,;] or",
    r"(?:two|three|several|a few) (?:ways|approaches|choices)|another (?:way|approach)",
)
# After the proposal, a sentence with one of these may offer something else for the user to say yes to.
_MOVES_ON = whole_words(
    r"i|me|we|let's|but|however|first|now|meanwhile|meantime|until|instead|also|next|or",
    r"want|happy to|say|reply|not worth",
)
_UNSETTLED = whole_words(r"or|but|later|long[- ]term|at some point")
_YES = (
    r"(?:yes|yeah|yep|yup|y|sure|agreed|i agree|approved|lgtm|(?:let's |please )?do (?:it|that)|please do"
    r"|go ahead|go for it|proceed|sounds good|good idea|make the (?:switch|change))"
)
_COURTESY = r"(?:ok|okay|please|thanks|great|perfect|and)"
_ASSENT = re.compile(rf"(?:(?:{_YES}|{_COURTESY})\b[\s,.!-]*)++")
_OK = re.compile(r"ok(?:ay)?\W*")
_FURTHER_REQUEST = re.compile(
    r"(?:(?:also|then|please),? )*(?:add|update|write|document|run|rerun|test|commit|push|fix|rename|bump|remove) "
)
# "Go ahead and add an index" orders something else, where "yes, and add an index" orders it as well.
_LEADS_INTO_AN_ORDER = re.compile(r"(?:go ahead|proceed) and (?:please )?$")
_RESERVATION = re.compile(
    r"[?？]|n't\b|\b(?:but|not|no|never|wait|instead|only|if|unless|later|first|back|keep)\b"
)


class Proposal(NamedTuple):
    start: int
    end: int
    # As the user would have ordered it: "switch the ledger to PostgreSQL".
    order: str
    claim: claims.Claim
    is_asked: bool


def find(text: str) -> Proposal | None:
    """Return the choice that a message ends by proposing, if it proposes nothing else."""
    if not any(map(text[-2000:].lower().__contains__, _ANY_CUE)):
        return None
    whole = list(sentences(text, 0, len(text)))
    # Only its reasons and a question may follow it.
    if not any(
        _PROPOSES.fullmatch(regular(text[one.start : one.end])) for one in whole[-_MOST_REASONS - 2 :]
    ):
        return None
    said = [(each, regular(text[each.start : each.end])) for each in whole]
    is_asked = bool(said and _MAY_I.fullmatch(said[-1][1]))
    ending = said.pop()[0].start if is_asked else len(text)
    proposed = [(n, found) for n, (_, words) in enumerate(said) if (found := _PROPOSES.fullmatch(words))]
    if len(proposed) != 1 or any(_ALTERNATIVES.search(words) for _, words in said):
        return None
    ((n, found),) = proposed
    reasons = [words for _, words in said[n + 1 :]]
    if len(reasons) > _MOST_REASONS or any(_MOVES_ON.search(words) for words in reasons):
        return None
    start, end = said[n][0].start, said[n][0].end
    # A question after it may stand in a heading or a table, which are no sentences.
    asks_more = "?" in text[end:ending] or any(words.endswith("?") for _, words in said[:n])
    if asks_more or hearsay.is_reported(text, start, end):
        return None
    order = f"{_ORDERS.get(found['verb'], found['verb'])} {found['rest'].rstrip('?')}"
    if _UNSETTLED.search(order) or len(chosen := claims.find(order, "user")) != 1:
        return None
    return Proposal(start, end, order, chosen[0][2], is_asked or found[0].endswith("?"))


def accepts(reply: str, proposal: Proposal) -> bool:
    words = reply.strip().lower().replace("’", "'").replace("lets ", "let's ")
    if not (assent := _ASSENT.match(words)):
        return False
    # "Ok" answers a question. To anything else it may only mean "I see".
    if not (re.search(rf"\b{_YES}\b", assent[0]) or (proposal.is_asked and _OK.fullmatch(assent[0]))):
        return False
    if not (rest := words[assent.end() :]):
        return True
    adds = rest.startswith(("also ", "then ")) or assent[0].endswith("and ")
    is_further = adds and _FURTHER_REQUEST.match(rest) and not _LEADS_INTO_AN_ORDER.search(assent[0])
    return bool(is_further) and not _RESERVATION.search(regular(rest))
