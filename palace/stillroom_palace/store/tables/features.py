"""Every table of `schema/`, by the feature that owns it."""

from typing import Annotated

from pydantic import Field

from stillroom_palace.store.tables.declaration import (
    Count,
    Export,
    Hash,
    Moment,
    Plain,
    derived,
    record,
    stated,
)

_DRAWER = "(SELECT id FROM drawers WHERE drawer_id = :drawer_id)"

_FACT = Export(
    "fact",
    dict.fromkeys(("fact_id", "subject", "predicate", "object"), Plain)
    | dict.fromkeys(("context", "wing"), Plain | None)
    | dict.fromkeys(("valid_from", "valid_to"), Moment | None)
    | dict.fromkeys(("superseded_by", "drawer_id"), Plain | None),
    order="id",
    source="dated_facts WHERE origin = 'stated' AND (:wing IS NULL OR wing IS NULL OR wing = :wing)",
    insert="facts (fact_id, triple, subject, predicate, object, subject_id, object_id, context, wing, origin,"
    " valid_from, valid_to, superseded_by, source) VALUES (:fact_id, :triple, :subject, :predicate, :object,"
    f" :subject_id, :object_id, :context, :wing, 'stated', :valid_from, :valid_to, :superseded_by, {_DRAWER})",
)
_INVALIDATION = Export(
    "invalidation",
    {"triple": Hash, "ended_at": Moment},
    source="invalidations WHERE :wing IS NULL OR triple IN (SELECT triple FROM facts WHERE wing = :wing)",
)
_ALIAS = Export(
    "alias",
    {"alias": Plain, "entity": Plain},
    source="aliases WHERE :wing IS NULL OR EXISTS (SELECT 1 FROM facts WHERE wing = :wing"
    " AND (subject_id IN (alias, entity) OR object_id IN (alias, entity)))",
    # An entity is never itself an alias.
    insert="aliases SELECT :alias, :entity"
    " WHERE NOT EXISTS (SELECT 1 FROM aliases WHERE alias = :entity OR entity = :alias)",
)
_TUNNEL = Export(
    "tunnel", {"wing": Plain, "room": Plain, "to_wing": Plain, "to_room": Plain, "label": Plain | None}
)
_DIARY = Export(
    "diary",
    {
        "entry_id": Plain,
        "agent": Plain,
        "topic": Plain,
        "wing": Plain | None,
        "written_at": Moment,
        "entry": Plain,
    },
    order="id",
)
GRAPH = (
    stated(
        "facts",
        *("subject", "predicate", "object", "context"),
        export=_FACT,
        drawer="source",
        time="valid_from",
        key="fact_id",
        derived_rows="+origin != 'stated'",
        follows_marks=True,
    ),
    stated("invalidations", export=_INVALIDATION),
    stated("aliases", "alias", "entity", export=_ALIAS),
    stated("tunnels", "room", "to_room", "label", export=_TUNNEL),
    stated("diaries", "agent", "topic", "entry", export=_DIARY, time="written_at", key="entry_id"),
    derived("withdrawals", outlasts_rebuild=True),
    derived("removals", drawer="call", follows_marks=True),
    *map(derived, ("runs", "open_calls")),
)

_Rating = Annotated[int, Field(ge=-1, le=1)]
_STANDING = Export(
    "standing", {"drawer_id": Plain, "used_at": Moment, "uses": Count, "rating": _Rating, "pinned": bool}
)
UPKEEP = (
    stated("standing", export=_STANDING, drawer="drawer"),
    derived("closets", "room", outlasts_rebuild=True),
    derived("clustered", "cluster", outlasts_rebuild=True),
    derived("upkeep_runs", outlasts_rebuild=True),
)

LESSONS = (
    stated("dismissals", export=Export("dismissal", {"drawer_id": Plain}), drawer="drawer"),
    stated("tellings", export=Export("telling", {"drawer_id": Plain, "session_id": Plain}), drawer="drawer"),
    *map(derived, ("failures", "requests")),
    *(derived(name, outlasts_rebuild=True) for name in ("unsettled", "recurrences")),
)

_SETTLEMENT = Export(
    "settlement",
    {"conflict_id": Plain, "wing": Plain, "earlier": Plain, "later": Plain, "kept": Plain | None},
)
_CURATOR_MARK = Export("curator_mark", {"session_id": Plain, "drawer_id": Plain})
_CLOSING = Export("closing", {"item_id": Plain, "drawer_id": Plain, "start": Count, "end": Count})
CURATION = (
    stated("closings", export=_CLOSING, drawer="drawer"),
    stated("settlements", export=_SETTLEMENT),
    stated("curator_marks", export=_CURATOR_MARK, drawer="through"),
    derived("statements", drawer="drawer", follows_marks=True),
    derived("claims", "claim", drawer="drawer", follows_marks=True),
    derived("loose_ends", "terms", drawer="drawer", follows_marks=True),
    *map(derived, ("preferences", "unremarkable")),
    derived("tags", "tag", outlasts_rebuild=True),
    *(
        derived(name, outlasts_rebuild=True)
        for name in ("appraisals", "likenesses", "supersessions", "conflicts")
    ),
    *(derived(name, outlasts_rebuild=True) for name in ("unweighed", "uncurated", "uncompared")),
)

_SUCCESSOR = Export(
    "successor",
    {"drawer_id": Plain, "successor_id": Plain},
    source="(SELECT d.drawer_id, later.drawer_id AS successor_id FROM outdated o"
    " CROSS JOIN drawers d ON d.id = o.drawer CROSS JOIN drawers later ON later.id = o.successor"
    " CROSS JOIN entries e ON e.id = d.entry WHERE :wing IS NULL OR e.wing = :wing)",
    insert="outdated SELECT o.drawer, later.id FROM outdated o, drawers later"
    f" WHERE o.drawer = {_DRAWER} AND o.successor IS NULL AND later.drawer_id = :successor_id"
    " ON CONFLICT (drawer) DO UPDATE SET successor = excluded.successor",
)
FILES = (record("outdated", export=_SUCCESSOR, drawer="drawer"), record("file_versions"))

ERASURE = (
    # Exported, so that mining a transcript again does not bring back what was forgotten.
    record("tombstones", export=Export("tombstone", {"hash": Hash, "at": Moment, "awaited": bool})),
    record("erasure", "order"),
    *map(record, ("condemned", "erased_ids")),
)

INDEXES = (
    derived("keywords", "terms", outlasts_rebuild=True),
    *(derived(name, outlasts_rebuild=True) for name in ("vectors", "embeddings")),
)

# An entry carries its own copy's hash. The rest are of what was forgotten or merged.
_COPY = Export(
    "copy",
    {"hash": Hash},
    source="(SELECT hash FROM copies EXCEPT SELECT hash FROM own_copies) WHERE :wing IS NULL",
)
FILING = (
    record("entries", "room", "tool", "target", "branch"),
    record("drawers", "text"),
    record("cursors", "state"),
    record("unreported"),
    record("projects", export=Export("project", {"identity": Plain, "wing": Plain})),
    record("copies", export=_COPY),
    *map(
        record, ("meta", "own_copies", "inherited", "rewound_agents", "unmarked", "misdated", "session_ends")
    ),
)

SHARING = tuple(map(record, ("held_wings", "shared_entries", "shared_rows")))

TABLES = [*GRAPH, *UPKEEP, *LESSONS, *CURATION, *FILES, *ERASURE, *INDEXES, *FILING, *SHARING]
