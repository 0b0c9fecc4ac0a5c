"""Operations on the knowledge graph, key-value facts, tunnels and diaries."""

from stillroom_events.operations.base import Shape


class Fact(Shape):
    fact_id: str
    subject: str
    predicate: str
    object: str
    context: str | None = None
    wing: str | None = None
    origin: str
    valid_from: str | None = None
    valid_to: str | None = None
    # `fact:<id>` or `drawer:<id>`.
    superseded_by: str | None = None
    drawer_id: str | None = None


class DiaryEntry(Shape):
    entry_id: str
    agent: str
    topic: str
    wing: str | None
    written_at: str
    entry: str
