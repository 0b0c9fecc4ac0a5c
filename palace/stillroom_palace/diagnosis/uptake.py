"""Whether the turn after an injection used it, judged by words that could have come from nowhere else."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass

from stillroom_palace.model import terms
from stillroom_palace.model.entries import Kind
from stillroom_palace.store.queries import columns, samples
from stillroom_palace.store.queries.conversation import drawers_beside

# One shared word is too often chance.
_WORDS = 2
_RARE_SHARE, _RARE_DRAWERS = 0.01, 5
_EARLIER_DRAWERS, _TURN_DRAWERS = 100, 40
_WRITTEN = (Kind.CALL, Kind.EDIT, Kind.TODO, Kind.PLAN)
_HOLDERS = "SELECT count(*) FROM (SELECT 1 FROM keywords WHERE keywords MATCH ? LIMIT ?)"


@dataclass(frozen=True)
class Injection:
    session: str
    at: float
    # Empty for a briefing.
    trigger: str
    drawer_ids: tuple[str, ...]


@dataclass(frozen=True)
class Uptake:
    used: bool
    # The same test of drawers that the session was never shown.
    decoy_used: bool


def uptake(
    db: sqlite3.Connection, injection: Injection, ever_shown: Iterable[str], drawers: int
) -> Uptake | None:
    """Return None if the memory is gone, has no stand-in, or no turn of the agent's was filed after it."""
    shown, decoys, taken = [], [], list(ever_shown)
    for row in columns.named(db, injection.drawer_ids):
        # Of about the same length, because a longer text shares more words by chance.
        if decoy := samples.decoy(db, row, injection.session, injection.at, taken):
            shown.append(row["text"])
            decoys.append(decoy["text"])
            taken.append(decoy["drawer_id"])
    if not shown or (fresh := _brought_up(db, injection)) is None:
        return None
    common = max(_RARE_DRAWERS, int(drawers * _RARE_SHARE)) + 1

    def echoed(texts: list[str]) -> bool:
        shared = fresh & _words("\n".join(texts))
        rare = [word for word in shared if db.execute(_HOLDERS, (f'"{word}"', common)).fetchone()[0] < common]
        return len(rare) >= _WORDS

    return Uptake(echoed(shown), echoed(decoys))


def _brought_up(db: sqlite3.Connection, injection: Injection) -> set[str] | None:
    """Return the words that the agent wrote in its next turn before the user or any tool had."""
    earlier = drawers_beside(db, injection.session, injection.at, _EARLIER_DRAWERS, later=False)
    known = terms.terms("\n".join(row["text"] for row in earlier))
    fresh, answered = set[str](), False
    # Such a reminder arrives with the tool's result, but a hook dates the call itself after it.
    unseen = injection.trigger == "tool_pre"
    for row in drawers_beside(db, injection.session, injection.at, _TURN_DRAWERS, later=True):
        by_agent = row["role"] == "assistant" or row["kind"] in _WRITTEN
        if row["role"] == "user" and answered:
            break
        unseen = unseen and row["kind"] in _WRITTEN
        if by_agent and not unseen:
            fresh |= _words(row["text"]) - known
            answered = True
        else:
            known |= terms.terms(row["text"])
    return fresh if answered else None


def _words(text: str) -> set[str]:
    """Return one term for each word or identifier, so that a path does not count once for each folder."""
    tokens = (token for token in terms.tokens(text) if token.casefold() not in terms.STOP_WORDS)
    return {terms.expand(token)[0] for token in tokens if len(token) > (3 if token.isascii() else 1)}
