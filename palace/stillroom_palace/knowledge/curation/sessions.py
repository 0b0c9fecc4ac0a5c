"""The pass that curates sessions once they are over, and curating on request."""

import json
import time
from collections.abc import Callable

from stillroom_events.errors import NotFound
from stillroom_events.operations.curation import Curated
from stillroom_palace.knowledge.curation import appraisal, likeness, statements, supersession, waiting
from stillroom_palace.palace import Palace
from stillroom_palace.store.filing import Filing
from stillroom_palace.store.queries import turns


def catch_up(palace: Palace, now: float | None = None) -> bool:
    """Curate one batch of the drawers that are due. Return whether there may be more."""
    with palace.filing() as filing:
        if _list_new(filing):
            return True
        return _curate(filing, waiting.due(filing.db, now or time.time(), appraisal.BATCH))


def end(palace: Palace, session_id: str, at: float) -> None:
    with palace.database.writing() as db:
        waiting.end_session(db, session_id, at)


def curate(
    palace: Palace, session_id: str | None, between_steps: Callable[[], None] = lambda: None
) -> Curated:
    """Curate a session, or all, whether or not it is over. The result counts all that is curated in it."""
    with palace.database.reading() as db:
        if session_id and not turns.has_session(db, session_id):
            raise NotFound(f"there is no session {session_id!r}")
    while (
        statements.catch_up(palace)
        or supersession.catch_up(palace)
        or _hurry(palace, session_id)
        or likeness.catch_up(palace)
    ):
        between_steps()
    return _summary(palace, session_id)


def _hurry(palace: Palace, session_id: str | None) -> bool:
    with palace.filing() as filing:
        if _list_new(filing):
            return True
        if session_id is None:
            rows = filing.db.execute("SELECT drawer FROM uncurated LIMIT ?", (appraisal.BATCH,))
            return _curate(filing, [drawer for (drawer,) in rows])
        found = waiting.of_session(filing.db, session_id, appraisal.BATCH)
        return _curate(filing, found or waiting.of_session(filing.db, waiting.AT_ONCE, appraisal.BATCH))


def _list_new(filing: Filing) -> bool:
    """A drawer's appraisal rests on its statements, so it waits until those are read."""
    return waiting.list_new(filing.db, statements.READ.position(filing.db))


def _curate(filing: Filing, drawers: list[int]) -> bool:
    appraisal.record(filing, drawers)
    rows = [(drawer,) for drawer in drawers]
    filing.db.executemany("DELETE FROM uncurated WHERE drawer = ?", rows)
    filing.db.executemany(
        "INSERT OR IGNORE INTO uncompared SELECT drawer FROM embeddings WHERE drawer = ?", rows
    )
    return bool(drawers)


def _summary(palace: Palace, session_id: str | None) -> Curated:
    with palace.database.reading() as db:
        numbers = None if session_id is None else json.dumps(turns.drawers_of(db, session_id))

        def count(table: str, by: str) -> dict[str, int]:
            scope = "?1 IS NULL OR drawer IN (SELECT value FROM json_each(?1))"
            query = (
                f"SELECT {by}, count(DISTINCT drawer) FROM {table} WHERE {scope} GROUP BY 1 ORDER BY 2 DESC"
            )
            return dict(map(tuple, db.execute(query, (numbers,))))

        categories, likenesses = (
            count("appraisals", "coalesce(category, 'none')"),
            count("likenesses", "predicate"),
        )
        superseded, uncompared = (
            sum(count(table, "''").values()) for table in ("supersessions", "uncompared")
        )
    return Curated(
        drawers=sum(categories.values()),
        categories=categories,
        duplicates=likenesses.get(likeness.DUPLICATES, 0),
        related=likenesses.get(likeness.RELATED_TO, 0),
        superseded=superseded,
        warnings=[f"{uncompared:,} drawers will be compared once they have vectors"] if uncompared else [],
    )
