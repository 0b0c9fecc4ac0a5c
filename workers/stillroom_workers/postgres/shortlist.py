"""The server's likeliest entries for a query, by meaning and by words."""

import math
from collections import Counter, defaultdict

from pgvector import Vector

from stillroom_palace.index.embedding import Vectors
from stillroom_palace.model import terms
from stillroom_palace.sharing.items import Item
from stillroom_workers.postgres.server import Server

_BY_MEANING, _BY_WORDS = 40, 25
_HOLDERS, _TERMS = 300, 12
_SETTINGS = """
    SET LOCAL statement_timeout = '5s'; SET LOCAL hnsw.ef_search = 100; SET LOCAL hnsw.iterative_scan = relaxed_order
"""
_NEAREST = """
    SELECT wing, key FROM stillroom.passages WHERE vector_dims(embedding) = {0} AND model = %s AND wing = ANY(%s)
    ORDER BY embedding::halfvec({0}) <#> %s::halfvec({0}) LIMIT %s
"""
_HOLDING = "SELECT wanted, h.* FROM unnest(%s::text[]) wanted, stillroom.holding(wanted::tsquery, %s, %s) h"

Place = tuple[str, str]


def of(
    server: Server, wings: list[str], query: str, vector: Vectors | None, model: str
) -> dict[str, list[Item]]:
    keys: dict[str, list[str]] = defaultdict(list)
    with server.connection.transaction():
        server.connection.execute(_SETTINGS)
        for wing, key in {*_by_words(server, wings, query), *_by_meaning(server, wings, vector, model)}:
            keys[wing].append(key)
        return {wing: server.entries(wing, sorted(keys[wing]), model) for wing in sorted(keys)}


def _by_meaning(server: Server, wings: list[str], vector: Vectors | None, model: str) -> list[Place]:
    if vector is None:
        return []
    values = (model, wings, Vector(vector), _BY_MEANING)
    return [
        (w, key) for w, key in server.connection.execute(_NEAREST.format(len(vector)), values, prepare=False)
    ]


def _by_words(server: Server, wings: list[str], query: str) -> list[Place]:
    """A term counts by how few hold it. Common ones are sampled, so passages with all the terms are asked for too."""
    tokens = terms.tokens(query)
    telling = [token for token in tokens if token.casefold() not in terms.STOP_WORDS] or tokens
    found = dict.fromkeys(term for token in telling for term in terms.expand(token)[:1])
    quoted = ["'" + term.replace("\\", "\\\\").replace("'", "''") + "'" for term in found][:_TERMS]
    if not quoted:
        return []
    rows = server.connection.execute(
        _HOLDING, (list({*quoted, " & ".join(quoted)}), wings, _HOLDERS)
    ).fetchall()
    holders, scores = Counter(wanted for wanted, *_ in rows), defaultdict[Place, float](float)
    for wanted, wing, key in set(rows):
        scores[wing, key] += math.log(1 + _HOLDERS / holders[wanted]) * (1 + wanted.count(" & "))
    return sorted(scores, key=lambda place: (-scores[place], place))[:_BY_WORDS]
