"""Groups of drawers that say much the same, and the facts that record them."""

import hashlib
import math
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from stillroom_events.operations.upkeep import Cluster
from stillroom_palace.knowledge.graph import facts
from stillroom_palace.store.queries.record import exists
from stillroom_palace.upkeep.spans import topic_words

ORIGIN = "garden"
SMALLEST = 3
_LABEL_WORDS = 4
# Identical vectors must still meet a threshold of 1.
_ROUNDING = 1e-5


@dataclass(frozen=True, slots=True)
class Group:
    cluster: Cluster
    members: Sequence[sqlite3.Row]
    # The label's words are all from this member, so that forgetting it takes the label too.
    typical: sqlite3.Row


def components(drawers: Sequence[sqlite3.Row], threshold: float) -> Iterator[list[sqlite3.Row]]:
    """Yield the connected components of the drawers whose vectors are at least this alike."""
    embedded = [drawer for drawer in drawers if drawer["vector"]]
    if len(embedded) < SMALLEST:
        return
    vectors = np.stack([np.frombuffer(drawer["vector"], np.float32) for drawer in embedded])
    linked = vectors @ vectors.T >= threshold - _ROUNDING
    unseen = np.ones(len(embedded), np.bool_)
    for seed in range(len(embedded)):
        members, frontier = [], [seed] if unseen[seed] else []
        while frontier:
            unseen[frontier] = False
            members += frontier
            frontier = np.flatnonzero(linked[frontier].any(axis=0) & unseen).tolist()
        if len(members) >= SMALLEST:
            yield [embedded[member] for member in sorted(members)]


def describe(members: Sequence[sqlite3.Row], background: Counter[str]) -> Group:
    """Name a cluster by the words that its members share and that `background` counts least often."""
    ids = sorted(member["drawer_id"] for member in members)
    words = [topic_words(member["text"]) for member in members]
    shared = Counter(word for own in words for word in own)
    nth = max(range(len(members)), key=lambda n: sum(shared[w] - 1 for w in words[n]) / (len(words[n]) + 3))
    spelled = words[nth]
    telling = sorted(spelled, key=lambda word: -shared[word] / math.sqrt(max(background[word], shared[word])))
    categories = Counter(member["category"] for member in members if member["category"])
    common = [category for category, count in categories.most_common(1) if 3 * count >= len(members)]
    cluster = Cluster(
        id=f"cluster:{hashlib.sha256('|'.join(ids).encode()).hexdigest()[:12]}",
        label=" ".join(spelled[word] for word in spelled if word in telling[:_LABEL_WORDS]) or "unnamed",
        size=len(members),
        dominant_category=common[0] if common else None,
        rooms=sorted({member["room"] for member in members}),
        wing=members[0]["wing"],
        drawer_ids=ids,
    )
    return Group(cluster, members, members[nth])


def record(db: sqlite3.Connection, group: Group) -> int:
    """Write a cluster's facts and return their number: 0 if a member has gone since it was read."""
    cluster = group.cluster
    if not all(exists(db, member["id"]) for member in group.members):
        return 0
    about = {"is_a": "cluster", "has_label": cluster.label, "has_size": str(cluster.size)}
    if len(cluster.rooms) > 1:
        about["spans_rooms"] = ", ".join(cluster.rooms)
    triples = [(cluster.id, predicate, value, group.typical) for predicate, value in about.items()]
    triples += [(f"drawer:{m['drawer_id']}", "part_of_cluster", cluster.id, m) for m in group.members]
    formed_at = max(member["authored_at"] for member in group.members)
    for subject, predicate, value, source in triples:
        facts.add(
            db,
            subject,
            predicate,
            value,
            origin=ORIGIN,
            wing=cluster.wing,
            valid_from=formed_at,
            source=source["id"],
        )
    db.executemany(
        "INSERT OR REPLACE INTO clustered VALUES (?, ?)", [(m["id"], cluster.id) for m in group.members]
    )
    return len(triples)
