"""The pass that curates sessions once they are over, and curating on request."""

import time
from collections.abc import Callable

from stillroom_events.errors import NotFound
from stillroom_events.operations.curation import Curated
from stillroom_palace.knowledge.curation import appraisal, likeness, statements, supersession, waiting
from stillroom_palace.palace import Palace
from stillroom_palace.store.filing import Filing

_SCOPE = "FROM entries e JOIN drawers d ON d.entry = e.id {} WHERE (:id IS NULL OR e.session_id = :id)"


def catch_up(palace: Palace, now: float | None = None) -> bool:
    """Curate one batch of the drawers that are due. Return whether there may be more."""
    with palace.filing() as filing:
        if waiting.list_new(filing.db):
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
        if (
            session_id
            and not db.execute("SELECT 1 FROM entries WHERE session_id = ?", (session_id,)).fetchone()
        ):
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
        if waiting.list_new(filing.db):
            return True
        if session_id is None:
            rows = filing.db.execute("SELECT drawer FROM uncurated LIMIT ?", (appraisal.BATCH,))
            return _curate(filing, [drawer for (drawer,) in rows])
        found = waiting.of_session(filing.db, session_id, appraisal.BATCH)
        return _curate(filing, found or waiting.of_session(filing.db, waiting.AT_ONCE, appraisal.BATCH))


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

        def count(table: str, by: str) -> dict[str, int]:
            scope = _SCOPE.format(f"JOIN {table} t ON t.drawer = d.id")
            query = f"SELECT {by}, count(DISTINCT d.id) {scope} GROUP BY 1 ORDER BY 2 DESC"
            return dict(map(tuple, db.execute(query, {"id": session_id})))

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
