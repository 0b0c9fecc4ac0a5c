"""When two requests ask for the same thing. After a change, raise `requests.VERSION`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from stillroom_palace.index.embedding import Embedder, Vectors, unit
from stillroom_palace.knowledge.language import phrasing

FEWEST_SESSIONS = 3
# Words alone miss a change of wording, so less of them has to agree than of the model's vectors.
_WORDS_BONUS = 0.15
_SAME_WORDS = 0.8
# Without a word in common, this much more is asked.
_UNANCHORED = 0.15
_MOST_GROUPED, _MOST_COMPARED = 2000, 200


@dataclass(frozen=True, slots=True, eq=False)
class Request:
    """A message of the user's, or one clause of it."""

    drawer: int
    drawer_id: str
    start: int
    end: int
    entry: int
    session_id: str
    authored_at: float
    is_refusal: bool
    # The length of the whole message.
    chars: int
    text: str
    words: frozenset[str]
    vector: Vectors | None
    # False for a clause that is only a remark.
    may_ask: bool = True


@dataclass(frozen=True, slots=True)
class Group:
    # The most typical comes first.
    requests: Sequence[Request]

    @property
    def subject(self) -> set[str]:
        """The words that most of them hold."""
        holders = Counter(word for request in self.requests for word in request.words)
        return {word for word, count in holders.items() if 2 * count > len(self.requests)}


def sessions(requests: Sequence[Request]) -> int:
    return len({request.session_id for request in requests})


def vectors(embedder: Embedder, texts: Sequence[str]) -> list[Vectors]:
    """Embed each text both whole and as its gist, since the manner of asking sways the model too much."""
    forms = [form for text in texts for form in (text, phrasing.gist(text) or text)]
    found = [embedding.vector for embedding in embedder.embed(forms)] if forms else []
    return [unit(whole + gist) for whole, gist in zip(found[::2], found[1::2], strict=True)]


def between(ones: Sequence[Request], others: Sequence[Request]) -> Vectors:
    """Return how alike each pair is, on the scale of the model's cosines."""
    by_words = np.zeros((len(ones), len(others)), np.float32)
    columns = _holders(others)
    for word, rows in _holders(ones).items():
        if word not in columns:
            continue
        # Most words have one holder, and plain indexes are many times faster.
        if len(rows) == len(columns[word]) == 1:
            by_words[rows[0], columns[word][0]] += 1
        else:
            by_words[np.array(rows)[:, None], columns[word]] += 1
    by_words /= np.sqrt([[max(len(one.words), 1)] for one in ones], dtype=np.float32)
    by_words /= np.sqrt([max(len(other.words), 1) for other in others], dtype=np.float32)
    alike = by_words + _WORDS_BONUS
    left = {n: one.vector for n, one in enumerate(ones) if one.vector is not None}
    right = {n: other.vector for n, other in enumerate(others) if other.vector is not None}
    if left and right:
        both = np.ix_(list(left), list(right))
        by_words[by_words < _SAME_WORDS] = 0
        by_meaning = np.stack(list(left.values())) @ np.stack(list(right.values())).T
        alike[both] = np.maximum(by_meaning, by_words[both], out=by_meaning)
    return alike.round(3)


def _holders(requests: Sequence[Request]) -> dict[str, list[int]]:
    holders = defaultdict(list)
    for n, request in enumerate(requests):
        for word in request.words:
            holders[word].append(n)
    return holders


def groups(requests: Sequence[Request], least: float) -> Iterator[Group]:
    """Yield the requests that share a word and are like one of their number. The input is newest first."""
    requests = requests[:_MOST_GROUPED]
    if sessions(requests) < FEWEST_SESSIONS:
        return
    alike = between(requests, requests)
    session = np.unique([request.session_id for request in requests], return_inverse=True)[1]
    free = ((alike >= least) & (session != session[:, None])).any(axis=1)

    def around_centre(holders: list[int]) -> list[int]:
        if len(holders) < FEWEST_SESSIONS:
            return []
        among = np.array(holders)[free[holders]][:_MOST_COMPARED]
        if len(among) < FEWEST_SESSIONS:
            return []
        pairs = alike[among[:, None], among]
        reached = np.zeros((len(among), session.max() + 1), bool)
        rows, columns = np.nonzero(pairs >= least)
        reached[rows, session[among[columns]]] = True
        reach = reached.sum(axis=1)
        if reach.max() < FEWEST_SESSIONS:
            return []
        centre = np.lexsort((-np.where(pairs >= least, pairs, 0).sum(axis=1), -reach))[0]
        members = among[pairs[centre] >= least]
        typical = np.argsort(-alike[np.ix_(members, members)].sum(axis=1), kind="stable")
        return [int(n) for n in members[typical]]

    holders = _holders(requests)
    sizes = {word: len({session[n] for n in around_centre(found)}) for word, found in holders.items()}
    for word in sorted(filter(sizes.get, sizes), key=lambda word: (-sizes[word], word)):
        while members := around_centre(holders[word]):
            free[members] = False
            members += np.flatnonzero(free & (alike[members[0]] >= least + _UNANCHORED)).tolist()
            free[members] = False
            yield Group([requests[n] for n in members])
