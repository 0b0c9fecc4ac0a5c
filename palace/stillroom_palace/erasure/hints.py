"""What a user may have meant to forget as well, or instead."""

import shlex
import sqlite3
from difflib import get_close_matches

from stillroom_palace.erasure.order import Order
from stillroom_palace.erasure.selection import Selection
from stillroom_palace.store import erasing, former_wings

# Fewer characters turn up inside other texts by chance. More are seldom quoted unbroken.
_TELLING_CHARS, _OPENING_CHARS = 20, 120
_SHOWN = 20


def copies(db: sqlite3.Connection, order: Order, chosen: Selection) -> list[str]:
    """Name the other entries that hold the words of those chosen by id. A second "yes" may be meant to stay."""
    if not order.drawer_ids:
        return []
    going = [entry for entry, _, _ in chosen.entries]
    found: dict[int, str] = {}
    for words in {
        erasing.parts_of(db, entry)[0]["text"].strip()[:_OPENING_CHARS] for entry in going[:_SHOWN]
    }:
        for entry, drawer_id in erasing.holders(db, words, among_others=len(words) >= _TELLING_CHARS):
            found.setdefault(entry, drawer_id)
    if not (ids := [drawer_id for entry, drawer_id in found.items() if entry not in going]):
        return []
    some = f"the first {_SHOWN}" if len(ids) > _SHOWN else "them"
    command = f"stillroom forget {' '.join(ids[:_SHOWN])}"
    return [f"copies of the same words stay ({len(ids):,}); to erase {some} too: {command}"]


def why_nothing(db: sqlite3.Connection, order: Order) -> str:
    """Say which selector matches nothing, and what lies near it."""
    if order.wing and (now := former_wings.current(db, order.wing)) != order.wing:
        return f"the wing {order.wing!r} was merged into {now!r}, so nothing was erased"
    for flag, column, given in (("session", "session_id", order.session), ("wing", "wing", order.wing)):
        if given and given not in (known := erasing.names(db, column)):
            near = " or ".join(f"--{flag} {shlex.quote(name)}" for name in _near(given, known))
            return f"no {flag} is called {given!r}" + (f"; did you mean {near}?" if near else "")
    if order.pattern and not order.regex and set(order.pattern) & set("\\|*[^$"):
        return "nothing matches; the pattern is literal text, so did you mean --regex?"
    return "nothing matches, so nothing was erased"


def _near(given: str, known: list[str]) -> list[str]:
    folded = given.casefold().strip("[] ")
    same = [name for name in known if name.casefold() == folded]
    begun = [name for name in known if name.casefold().startswith(folded)]
    return (same or begun or get_close_matches(folded, known, cutoff=0.7))[:3]
