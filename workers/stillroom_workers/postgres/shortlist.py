"""The server's likeliest entries for a query, by meaning and by words."""

import math
from collections import Counter, defaultdict
from contextlib import suppress

from pgvector import Vector

from stillroom_palace.index.embedding import Vectors
from stillroom_palace.model import terms
from stillroom_palace.sharing.items import Item
from stillroom_workers.postgres.server import Server

_BY_MEANING, _BY_WORDS = 40, 25
_HOLDERS, _TERMS, _PASSAGES = 300, 12, 2
# Without the fuzzy limit, the index lists every holder of a common word before it gives the first.
_SETTINGS = """
    SET LOCAL statement_timeout = '5s'; SET LOCAL gin_fuzzy_search_limit = 3000;
    SET LOCAL hnsw.ef_search = 100; SET LOCAL hnsw.iterative_scan = relaxed_order
"""
_NEAREST = """
    SELECT wing, key, digest FROM stillroom.passages
    WHERE vector_dims(embedding) = {0} AND model = %s AND wing = ANY(%s)
    ORDER BY embedding::halfvec({0}) <#> %s::halfvec({0}) LIMIT %s
"""
_HOLDING = "SELECT wanted, h.* FROM unnest(%s::text[]) wanted, stillroom.holding(wanted::tsquery, %s, %s) h"

Place = tuple[str, str]


def of(
    server: Server, wings: list[str], query: str, vector: Vectors | None, model: str
) -> dict[str, list[Item]]:
    tokens = terms.tokens(query)
    telling = [token for token in tokens if token.casefold() not in terms.STOP_WORDS] or tokens
    asked = list(dict.fromkeys(term for token in telling for term in terms.expand(token)[:1]))[:_TERMS]
    keys: dict[str, list[str]] = defaultdict(list)
    with server.connection.transaction():
        server.connection.execute(_SETTINGS)
        by_words, weights = _by_words(server, wings, asked)
        by_meaning = _by_meaning(server, wings, vector, model)
        for wing, key in {*by_words, *by_meaning}:
            keys[wing].append(key)
        found = {wing: server.entries(wing, sorted(keys[wing]), model) for wing in sorted(keys)}

    def narrowed(wing: str, item: Item) -> Item:
        """A file that was read may have a hundred passages, and ranking would have to index them all."""
        close = by_meaning.get((wing, item.key), ())

        def worth(digest: bytes, text: str) -> float:
            lower = text.lower()
            return math.inf if digest in close else sum(w for term, w in weights.items() if term in lower)

        with suppress(ValueError):
            return item.narrowed(worth, max(len(close), _PASSAGES))
        return item

    return {wing: [narrowed(wing, item) for item in entries] for wing, entries in found.items()}


def _by_meaning(
    server: Server, wings: list[str], vector: Vectors | None, model: str
) -> dict[Place, list[bytes]]:
    """Return the closest entries, each with the digests of the passages that are close."""
    found = defaultdict(list)
    if vector is not None:
        values = (model, wings, Vector(vector), _BY_MEANING)
        for wing, key, digest in server.connection.execute(
            _NEAREST.format(len(vector)), values, prepare=False
        ):
            found[wing, key].append(digest)
    return found


def _by_words(server: Server, wings: list[str], asked: list[str]) -> tuple[list[Place], dict[str, float]]:
    """A term counts by how few hold it. Common ones are sampled, so passages with all the terms are asked for too."""
    quoted = {"'" + term.replace("\\", "\\\\").replace("'", "''") + "'": term for term in asked}
    if not quoted:
        return [], {}
    rows = server.connection.execute(
        _HOLDING, (list({*quoted, " & ".join(quoted)}), wings, _HOLDERS)
    ).fetchall()
    weights = {
        wanted: math.log(1 + _HOLDERS / count) for wanted, count in Counter(row[0] for row in rows).items()
    }
    scores = defaultdict[Place, float](float)
    for wanted, wing, key in set(rows):
        scores[wing, key] += weights[wanted] * (1 + wanted.count(" & "))
    best = sorted(scores, key=lambda place: (-scores[place], place))[:_BY_WORDS]
    return best, {term: weights.get(wanted, 0) for wanted, term in quoted.items()}
