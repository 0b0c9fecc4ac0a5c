"""The server's likeliest entries for a query, by meaning, by words and by the tasks that they are part of."""

import math
from collections import Counter, defaultdict
from contextlib import suppress

from pgvector import Vector

from stillroom_palace.index.embedding import Vectors
from stillroom_palace.model import terms
from stillroom_palace.sharing.items import Item
from stillroom_workers.postgres import surroundings
from stillroom_workers.postgres.server import Server
from stillroom_workers.postgres.surroundings import Place

_BY_MEANING, _MATCHES = 40, 30
_HOLDERS, _TERMS = 300, 12
# Of one entry. A passage with a vector is dialogue, where the point may come anywhere.
_PASSAGES, _EMBEDDED_PASSAGES = 2, 4
# What the best match by words, and the last by meaning, count for. They are on the scale of cosines.
_BEST_WORDS, _LAST_MEANING = 0.35, 0.1
# Without the fuzzy limit, the index lists every holder of a common word before it gives the first.
_SETTINGS = """
    SET LOCAL statement_timeout = '5s'; SET LOCAL gin_fuzzy_search_limit = 3000;
    SET LOCAL hnsw.ef_search = 100; SET LOCAL hnsw.iterative_scan = relaxed_order
"""
_NEAREST = """
    SELECT wing, key, digest, embedding::halfvec({0}) <#> %s::halfvec({0}) AS distance FROM stillroom.passages
    WHERE vector_dims(embedding) = {0} AND model = %s AND wing = ANY(%s) ORDER BY distance LIMIT %s
"""
_HOLDING = "SELECT wanted, h.* FROM unnest(%s::text[]) wanted, stillroom.holding(wanted::tsquery, %s, %s) h"


def of(
    server: Server, wings: list[str], query: str, vector: Vectors | None, model: str
) -> dict[str, list[Item]]:
    tokens = terms.tokens(query)
    telling = [token for token in tokens if token.casefold() not in terms.STOP_WORDS] or tokens
    asked = list(dict.fromkeys(term for token in telling for term in terms.expand(token)[:1]))[:_TERMS]
    with server.connection.transaction():
        server.connection.execute(_SETTINGS)
        by_words, weights = _by_words(server, wings, asked)
        by_meaning = _by_meaning(server, wings, vector, model)
        strength = by_words | {p: by_words.get(p, 0) + max(close.values()) for p, close in by_meaning.items()}
        matches = sorted(strength, key=lambda place: (-strength[place], place))[:_MATCHES]
        found = server.entries(surroundings.likeliest(server, strength, matches), model)

    def narrowed(wing: str, item: Item) -> Item:
        """A file that was read may have a hundred passages, and ranking would have to index them all."""
        close = by_meaning.get((wing, item.key), ())

        def worth(digest: bytes, text: str) -> float:
            lower = text.lower()
            return math.inf if digest in close else sum(w for term, w in weights.items() if term in lower)

        with suppress(ValueError):
            return item.narrowed(
                worth, max(len(close), min(len(item.vectors), _EMBEDDED_PASSAGES), _PASSAGES)
            )
        return item

    return {wing: [narrowed(wing, item) for item in entries] for wing, entries in found.items()}


def _by_meaning(
    server: Server, wings: list[str], vector: Vectors | None, model: str
) -> dict[Place, dict[bytes, float]]:
    """Return the closest entries, each with the strength of its close passages, by their digests."""
    found = defaultdict[Place, dict[bytes, float]](dict)
    if vector is not None:
        values = (Vector(vector), model, wings, _BY_MEANING)
        rows = server.connection.execute(_NEAREST.format(len(vector)), values, prepare=False).fetchall()
        for wing, key, digest, distance in rows:
            found[wing, key][digest] = _LAST_MEANING + rows[-1][-1] - distance
    return found


def _by_words(
    server: Server, wings: list[str], asked: list[str]
) -> tuple[dict[Place, float], dict[str, float]]:
    """A term counts by how few hold it. Common ones are sampled, so passages with all the terms are asked for too."""
    quoted = {"'" + term.replace("\\", "\\\\").replace("'", "''") + "'": term for term in asked}
    if not quoted:
        return {}, {}
    rows = server.connection.execute(
        _HOLDING, (list({*quoted, " & ".join(quoted)}), wings, _HOLDERS)
    ).fetchall()
    weights = {
        wanted: math.log(1 + _HOLDERS / count) for wanted, count in Counter(row[0] for row in rows).items()
    }
    # By passage, or a long file that has each word somewhere would beat a line that has most of them.
    scores = defaultdict[tuple[Place, bytes], float](float)
    for wanted, wing, key, digest in rows:
        scores[(wing, key), digest] += weights[wanted] * (1 + wanted.count(" & "))
    rising = sorted(scores.items(), key=lambda scored: scored[1])
    strength = {place: _BEST_WORDS * score / rising[-1][1] for (place, _), score in rising}
    return strength, {term: weights.get(wanted, 0) for wanted, term in quoted.items()}
