"""The garden pass: importance, clusters and closets for a wing, then one line in the diary."""

import sqlite3
from collections import Counter
from collections.abc import Callable
from itertools import groupby

from stillroom_events.operations.upkeep import Garden, Gardened, GardenScope
from stillroom_palace.knowledge.curation.appraisal import appraise
from stillroom_palace.knowledge.graph import diary, facts
from stillroom_palace.knowledge.language.small_talk import is_small_talk, is_substantial
from stillroom_palace.palace import Palace
from stillroom_palace.recall.search.decay import DAY_S
from stillroom_palace.store.database import read_meta, write_meta
from stillroom_palace.store.queries import record, summaries
from stillroom_palace.upkeep import closets, clusters
from stillroom_palace.upkeep.pace import OutOfTime, Pace
from stillroom_palace.upkeep.spans import topic_words

LIMIT_S = 120.0
MOST_DRAWERS = 500
_APPRAISED_AT_ONCE, _PROGRESS_DRAWERS = 10, 50
# Where a pass over every wing ran out of time. The next starts after it, so that no wing is starved.
_STOPPED_IN = "garden_stopped_in"


Progress = Callable[[int, int], None]


def tend(
    palace: Palace, request: Garden, now: float, pace: Pace, progress: Progress = lambda done, total: None
) -> Gardened:
    """Tend `request.wing`, or every wing. `progress` hears how many of a wing's drawers are scanned."""
    scope = GardenScope(wing=request.wing, room=request.room, lookback_days=request.lookback_days)
    result = Gardened(scope=scope)
    if request.max_drawers > MOST_DRAWERS:
        result.warnings.append(f"max_drawers is capped at {MOST_DRAWERS}")
    stopped_in = ""
    for wing in [request.wing] if request.wing else _in_turn(palace):
        try:
            _cluster(palace, wing, request, now, pace, progress, result)
            for count in closets.refresh(palace, wing, request.room, pace):
                result.closets_refreshed += count
        except OutOfTime:
            result.timed_out, stopped_in = True, wing
            result.warnings.append(f"the garden stopped at its limit of {pace.limit_s:g} s, in {wing!r}")
            break
    if result.closets_refreshed and not result.drawers_analyzed:
        result.warnings.append(
            f"nothing from the last {request.lookback_days} days can be clustered; try more lookback days"
        )
    result.clusters.sort(key=lambda cluster: (-cluster.size, cluster.id))
    result.diary_entry = _account(result)
    with palace.database.writing() as db:
        if not request.wing or request.wing in palace.catalog.wings:
            diary.write(db, clusters.ORIGIN, result.diary_entry, topic="garden", wing=request.wing, now=now)
        if not request.wing:
            write_meta(db, _STOPPED_IN, stopped_in)
    return result


def _in_turn(palace: Palace) -> list[str]:
    with palace.database.reading() as db:
        last = read_meta(db, _STOPPED_IN) or ""
    return sorted(palace.catalog.wing_sizes(), key=lambda wing: (wing <= last, wing))


def _cluster(
    palace: Palace, wing: str, request: Garden, now: float, pace: Pace, progress: Progress, result: Gardened
) -> None:
    most, since = min(request.max_drawers, MOST_DRAWERS), now - request.lookback_days * DAY_S
    with pace.reading(palace) as db:
        recent = summaries.embeddable(db, wing, request.room, since, 10 * MOST_DRAWERS)
        numbers = [row["id"] for row in recent if _has_a_topic(row)][:most]
    for first in range(0, len(numbers), _APPRAISED_AT_ONCE):
        pace.step()
        batch = numbers[first : first + _APPRAISED_AT_ONCE]
        result.importance_backfilled += appraise(palace, batch)
        result.drawers_analyzed += len(batch)
        if (done := first + len(batch)) % _PROGRESS_DRAWERS == 0 or done == len(numbers):
            progress(done, len(numbers))
    with pace.reading(palace) as db:
        drawers = summaries.with_vectors(db, numbers)
        elsewhere = _clusters_outside(db, wing, request.room) if request.room else []
    if waiting := sum(drawer["vector"] is None for drawer in drawers):
        result.warnings.append(f"drawers of {wing!r} have no vector yet ({waiting}), and are not clustered")
    background = Counter(word for drawer in drawers for word in topic_words(drawer["text"]))
    pace.step()
    found = [
        clusters.describe(members, background)
        for members in clusters.components(drawers, request.cluster_threshold)
    ]
    kept = [clusters.describe(members, background) for members in elsewhere]
    pace.step()
    # One transaction, so that nobody sees the wing without its clusters.
    with palace.database.writing() as db:
        facts.clear(db, clusters.ORIGIN, wing)
        db.executemany("DELETE FROM clustered WHERE drawer = ?", zip(_clustered(db, wing)))
        for group in kept:
            clusters.record(db, group)
        for group in found:
            if edges := clusters.record(db, group):
                result.kg_edges_created += edges
                result.clusters.append(group.cluster)


def _has_a_topic(drawer: sqlite3.Row) -> bool:
    """Lines such as "go on" and "Now I'll run the tests" are alike, and would make clusters about nothing."""
    if drawer["role"] == "assistant":
        return is_substantial(drawer["text"])
    return drawer["role"] != "user" or not is_small_talk(drawer["text"])


def _clusters_outside(db: sqlite3.Connection, wing: str, room: str) -> list[list[sqlite3.Row]]:
    """Return the members that earlier clusters have in other rooms, where they are still enough."""
    drawers = summaries.with_vectors(db, _clustered(db, wing))
    outside = sorted((d for d in drawers if d["room"] != room), key=lambda drawer: drawer["cluster"])
    groups = [list(members) for _, members in groupby(outside, key=lambda drawer: drawer["cluster"])]
    return [members for members in groups if len(members) >= clusters.SMALLEST]


def _clustered(db: sqlite3.Connection, wing: str) -> list[int]:
    return record.in_wing(db, (drawer for (drawer,) in db.execute("SELECT drawer FROM clustered")), wing)


def _account(result: Gardened) -> str:
    """Numbers only: words from drawers would outlive their being forgotten."""
    place = "/".join(filter(None, (result.scope.wing or "every wing", result.scope.room)))
    counts = {
        "drawers analysed": result.drawers_analyzed,
        "clusters": len(result.clusters),
        "facts": result.kg_edges_created,
        "rated for importance": result.importance_backfilled,
        "closets": result.closets_refreshed,
    }
    ending = " It stopped at its time limit." if result.timed_out else ""
    return f"Garden run over {place}: {', '.join(f'{name} {n}' for name, n in counts.items())}.{ending}"
