"""What the graph holds for a wing: the facts that someone stated, and the agents' latest diary entries."""

import sqlite3
from datetime import datetime

from stillroom_palace.knowledge.graph import diary, facts
from stillroom_palace.model.quoting import Quotation
from stillroom_palace.recall.briefing.items import Item, Section

_FACTS = 5
_ENTRIES = 2
# The garden writes an entry at each run, about upkeep and not about the work.
_UPKEEP = "garden"
_FURTHEST = 200


def current_facts(db: sqlite3.Connection, wing: str) -> list[Item]:
    items = []
    for fact in facts.current(db, wing, _FACTS):
        text = f"{fact.subject} {fact.predicate.replace('_', ' ')} {fact.object}"
        since = _moment(fact.valid_from) if fact.valid_from else 0.0
        quotation = Quotation(fact.drawer_id or fact.fact_id, since, "fact", text)
        items.append(Item(Section.FACTS, quotation, 60, (0, 0), is_drawer=fact.drawer_id is not None))
    return items


def diary_entries(db: sqlite3.Connection, wing: str) -> list[Item]:
    entries = diary.read(db, wing=wing, limit=_ENTRIES)
    if any(entry.agent == _UPKEEP for entry in entries):
        entries = [entry for entry in diary.read(db, wing=wing, limit=_FURTHEST) if entry.agent != _UPKEEP]
    return [
        Item(
            Section.DIARY,
            Quotation(entry.entry_id, _moment(entry.written_at), f"diary of {entry.agent}", entry.entry),
            90,
            (0, -n),
            is_drawer=False,
        )
        for n, entry in enumerate(entries[:_ENTRIES])
    ]


def _moment(iso: str) -> float:
    return datetime.fromisoformat(iso).timestamp()
