"""Later words that give up what a decision chose, where curation could not tell what takes its place.

"We're leaving Acme" shares no word with a question about hosting, only with the decision that answers it. Such a
sentence leads that decision in search, but marks nothing as replaced.
"""

import re
import sqlite3

import numpy as np
from numpy.typing import NDArray

from stillroom_palace.index.catalog import ROLES
from stillroom_palace.knowledge.language import wording
from stillroom_palace.knowledge.language.claims import Claim
from stillroom_palace.knowledge.language.phrases import is_amount
from stillroom_palace.knowledge.language.sentences import sentences
from stillroom_palace.model import terms
from stillroom_palace.model.entries import Kind
from stillroom_palace.recall.search.currency import Replacement
from stillroom_palace.recall.search.scope import Scope
from stillroom_palace.store import keywords
from stillroom_palace.store.queries import record

_CLAIMS = "SELECT start, end, claim FROM claims WHERE drawer = ?"
_NOTE = list(Kind).index(Kind.NOTE)
_LEADING_DRAWERS, _LATEST_MENTIONS = 10, 20
_BEFORE = (
    r"leav(?:e|ing)|left|quit(?:ting)?|drop(?:ped|ping)?|ditch\w*|dump\w*|abandon\w*|retir\w+|cancel\w*|sunset\w*"
    r"|decommission\w*|deprecat\w+|replac\w+|(?:phas|ripp?|swapp?)\w* out|(?:done|through|finished|ways) with"
    r"|(?:away|over|on|switch\w*|mov\w+|migrat\w+) from|(?:mov\w+|migrat\w+|get\w*|got|we're|are)(?: \w+)? off(?: of)?"
    r"|(?:giv\w+|gave) up(?: on)?|(?:good)?bye(?: to)?,?|no more|rid of|instead of|in place of"
    r"|(?:shut\w*|wind\w*|wound) down|(?:stop\w*|no longer) (?:us\w+|on)|supersedes"
)
_AFTER = (
    r"(?:is|are|was|has been|got)(?: being| now)? (?:out|gone|history|dead|over|done for|dropped|retired|replaced"
    r"|cancell?ed|deprecated|phased out|going away|shut(?:ting)? down)|has to go|must go|(?:didn't|did not) work out"
)
# "Leave Redis running" and "Redis is out of memory" give nothing up, so the thought must end with the name or the cue.
_END = (
    r"(?=\s*(?:$|[,.;:!—–(-]"
    r"|(?:for(?! now| later)|and|because|since|by|to|next|this|today|now|entirely|completely|altogether)\b))"
)
_NOT_MEANT = re.compile(r"(?:n't|\b(?:not|never|if|whether|unless|maybe|might|could|would|consider\w*))\b")


def among(db: sqlite3.Connection, scope: Scope, until: float, ranked: NDArray[np.intp]) -> list[Replacement]:
    found = []
    for place in ranked[scope.is_dialogue[ranked]][:_LEADING_DRAWERS].tolist():
        for start, end, packed in db.execute(_CLAIMS, (int(scope.drawers[place]),)).fetchall():
            chosen = Claim.unpacked(packed).chosen
            for name in () if is_amount(chosen) else sorted(chosen):
                if (later := _parting(db, scope, place, name, until)) is not None:
                    found.append(Replacement(place, start, end, later))
    return found


def _parting(db: sqlite3.Connection, scope: Scope, place: int, name: str, until: float) -> int | None:
    columns, mentions = scope.columns, scope.places(keywords.holders(db, *terms.of_name(name)))
    times = columns.authored_at[mentions]
    mentions = mentions[
        ((columns.role[mentions] == ROLES["user"]) | (columns.kind[mentions] == _NOTE))
        & (columns.wing[mentions] == columns.wing[place])
        & (times > columns.authored_at[place])
        & (times <= until)
    ]
    latest = mentions[np.argsort(-columns.authored_at[mentions])][:_LATEST_MENTIONS].tolist()
    texts = {row["id"]: row["text"] for row in record.numbered(db, scope.drawers[latest].tolist())}
    for mention in latest:
        number = int(scope.drawers[mention])
        claims = [Claim.unpacked(row["claim"]) for row in db.execute(_CLAIMS, (number,))]
        if any(name in claim.chosen for claim in claims):
            return None
        # Where a claim rejects it, curation has weighed whether that is about the same matter.
        if not any(name in claim.rejected for claim in claims) and gives_up(texts.get(number, ""), name):
            return int(mention)
    return None


def gives_up(text: str, name: str) -> bool:
    named = rf"(?:the |our )?{re.escape(name)}\w*(?: account| plan| subscription| contract)?"
    cue = re.compile(rf"\b(?:(?:{_BEFORE}) {named}|{named} (?:{_AFTER})){_END}")
    for sentence in sentences(text, 0, len(text)):
        said = wording.meant(text[sentence.start : sentence.end])
        if (found := cue.search(said)) and "?" not in said and not _NOT_MEANT.search(said, 0, found.start()):
            return True
    return False
