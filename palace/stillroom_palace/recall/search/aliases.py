"""Letting a name in a query match the other names that the user gave the same thing."""

import sqlite3
from dataclasses import replace

from stillroom_palace.knowledge.graph import entities
from stillroom_palace.model import terms
from stillroom_palace.recall.search.query import Query

_MOST_NAMES = 8


def with_other_names(db: sqlite3.Connection, query: Query) -> Query:
    asked, standing_in, added = frozenset(query.terms), dict[str, list[frozenset[str]]](), list[str]()
    for names in entities.aliased_names(db):
        by_terms = {own: name for name in names if (own := terms.of_name(name))}
        used = [own for own in by_terms if own <= asked]
        others = [own for own in by_terms if not own <= asked][: _MOST_NAMES - len(added)] if used else []
        added += [by_terms[own] for own in others]
        for term in frozenset[str]().union(*used) if others else ():
            standing_in.setdefault(term, []).extend(others)
    if not added:
        return query
    # `auth-service` is also a term as a whole, and a passage with another name for it must not lack that one.
    for term in asked - set(standing_in):
        if not term.isalnum() and (parts := terms.of_name(term)) and parts <= set(standing_in):
            standing_in[term] = standing_in[min(parts)]
    return replace(
        query, other_names=standing_in, embedded_text=f"{query.embedded_text} ({', '.join(added)})"
    )
