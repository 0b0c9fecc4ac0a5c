"""Operations on the knowledge graph, key-value facts, tunnels and diaries."""

from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from stillroom_events.operations.base import Name, Offer, Operation, Positional, Request, Result, Shape, Typed
from stillroom_events.operations.moments import Moment

Term = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]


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


class Entity(Shape):
    id: str
    type: str
    aliases: list[str]


class KeyValue(Shape):
    key: str
    value: str
    wing: str | None
    fact_id: str
    valid_from: str | None
    valid_to: str | None
    superseded_by: str | None


class Tunnel(Shape):
    room: str
    wings: list[str]
    # Only a tunnel that a user added has these. `to_room` is in the second wing.
    to_room: str | None = None
    label: str | None = None


class Reached(Shape):
    name: str
    type: str
    hops: int
    via: str | None = None
    parent: str | None = None


class InWing(Request):
    wing: Name | None = Field(None, description="The wing; by default this project's.")


class Scoped(Request):
    wing: Name | None = Field(None, description="The wing to look in; by default this project's, else all.")
    all: bool = Field(False, description="Look in every wing.")

    @model_validator(mode="after")
    def _one_scope(self) -> Self:
        if self.wing and self.all:
            raise ValueError("give `wing` or `all`, not both")
        return self


class Triple(InWing):
    subject: Annotated[Term, Positional] = Field(description="An entity, such as `orders` or `person:Ana`.")
    predicate: Annotated[Name, Positional] = Field(description="The relation, such as `stored_in`.")
    object: Annotated[Term, Positional] = Field(description="Another entity, or a value.")


class KgAdd(Triple):
    """Add a fact to the knowledge graph."""

    context: Term | None = Field(None, description="Why, or in what circumstances, it holds.")
    valid_from: Moment | None = Field(None, description="When it began to hold; by default now.")
    source: Name | None = Field(None, description="The id of the drawer that it comes from.")
    replaces: Term | None = Field(None, description="The earlier object, whose fact this one supersedes.")


class FactAdded(Result):
    fact: Fact
    already_stored: bool


class KgInvalidate(Triple):
    """Record that a fact no longer holds. It stays in the timeline."""

    ended: Moment | None = Field(None, description="When it stopped holding; by default now.")


class KgQuery(Scoped):
    """Show the facts that hold of an entity."""

    entity: Annotated[Term, Positional] = Field(description="A name, an alias, a path or `drawer:ID`.")
    as_of: Moment | None = Field(None, description="Show what held at this date or time; by default now.")
    predicate: Name | None = Field(None, description="Only facts with this predicate.")
    limit: int = Field(50, ge=1, le=10_000, description="The most facts.")


class KgTimeline(Scoped):
    """Show facts in the order that they began, including those that have ended."""

    entity: Annotated[Term | None, Positional] = Field(None, description="Only the facts that name this.")
    limit: int = Field(50, ge=1, le=10_000, description="The most facts.")


class Facts(Result):
    facts: list[Fact]
    # The entities that the name was taken to mean.
    entities: list[Entity] = Field(default_factory=list)
    truncated: bool = False


class KgStats(Scoped):
    """Count the graph's entities and facts."""


class GraphStats(Result):
    entities: int
    facts: int
    current_facts: int
    aliases: int
    types: dict[str, int]
    predicates: dict[str, int]
    origins: dict[str, int]


class KgExport(Scoped):
    """List the whole graph, with an entity's id at each end of each fact. Ended facts are included."""

    limit: int = Field(100_000, ge=1, le=1_000_000, description="The most facts. Stated ones come first.")


class Node(Shape):
    id: str
    name: str
    # `value` for an object that is no entity.
    type: str


class Link(Shape):
    subject: str
    predicate: str
    object: str
    valid_from: str | None
    valid_to: str | None
    source_file: str | None


class WholeGraph(Result):
    nodes: list[Node]
    links: list[Link]
    truncated: bool


class KgAlias(Request):
    """Give an entity another name, in every wing."""

    alias: Annotated[Name, Positional] = Field(description="The other name.")
    entity: Annotated[Term, Positional] = Field(description="The entity.")
    remove: bool = Field(False, description="Take the alias away again.")


class Aliased(Result):
    entity: Entity


class Traverse(Scoped):
    """Walk outwards from an entity or a room, along current facts and through tunnels."""

    start: Annotated[Term, Positional] = Field(description="An entity or a room.")
    max_hops: int = Field(2, ge=1, le=10, description="How far to walk.")
    as_of: Moment | None = Field(None, description="Follow the facts that held then; by default now.")
    limit: int = Field(50, ge=1, le=1000, description="The most entities and rooms to reach.")


class Traversal(Result):
    nodes: list[Reached]
    facts: list[Fact]
    truncated: bool


class Tunnels(Request):
    """List the rooms that link wings."""

    wing: Name | None = Field(None, description="Only tunnels with an end in this wing.")
    room: Name | None = Field(None, description="Only tunnels with an end in this room.")
    limit: int = Field(100, ge=1, le=10_000, description="The most tunnels.")


class TunnelAdd(InWing):
    """Link a room to a room of another wing."""

    room: Annotated[Name, Positional] = Field(description="The room at this end.")
    to_wing: Annotated[Name, Positional] = Field(description="The wing at the other end.")
    to_room: Name | None = Field(None, description="The room at the other end, if it has another name.")
    label: Name | None = Field(None, description="What the two have in common.")


class TunnelList(Result):
    tunnels: list[Tunnel]
    truncated: bool = False


class DiaryWrite(InWing):
    """Write in an agent's diary. Search never returns it."""

    entry: Annotated[str, Positional, Typed.PIPED] = Field(
        min_length=1, max_length=20_000, description="The entry."
    )
    agent: Name = Field("agent", description="Whose diary it is.")
    topic: Name = Field("general", description="What it is about.")


class DiaryRead(Scoped):
    """Read a diary, the latest first."""

    agent: Name | None = Field(None, description="Only this agent's.")
    limit: int = Field(10, ge=1, le=10_000, description="The most entries.")


class Diary(Result):
    entries: list[DiaryEntry]


class FactSet(InWing):
    """Keep an exact value under a key. An earlier value stays in the key's history."""

    key: Annotated[Name, Positional] = Field(description="The key.")
    value: Annotated[str, Positional, Typed.PIPED] = Field(
        min_length=1, max_length=20_000, description="The value."
    )


class FactGet(InWing):
    """Show the value of a key."""

    key: Annotated[Name, Positional] = Field(description="The key, exactly as it was set.")
    as_of: Moment | None = Field(None, description="Show the value at this date or time; by default now.")


class Value(Result, KeyValue):
    # Every value that the key has had, the latest first.
    history: list[KeyValue]


class FactList(Scoped):
    """List the keys and their values."""

    prefix: Annotated[Name | None, Positional] = Field(None, description="Only keys that start with this.")


class Values(Result):
    facts: list[KeyValue]


KG_ADD = Operation(
    "kg-add",
    KgAdd,
    FactAdded,
    "write",
    "Graph",
    for_agents=Offer("record", "subject predicate object source replaces"),
    prints="receipt",
)
KG_QUERY = Operation("kg-query", KgQuery, Facts, "read", "Graph", for_agents=Offer("facts", "entity as_of"))
KG_INVALIDATE = Operation(
    "kg-invalidate",
    KgInvalidate,
    Facts,
    "write",
    "Graph",
    for_agents=Offer("record", "subject predicate object"),
)
KG_TIMELINE = Operation(
    "kg-timeline", KgTimeline, Facts, "read", "Graph", for_agents=Offer("facts", "entity")
)
KG_STATS = Operation("kg-stats", KgStats, GraphStats, "read", "Graph", for_agents=Offer())
KG_EXPORT = Operation("kg-export", KgExport, WholeGraph, "read", "Graph")
KG_ALIAS = Operation("kg-alias", KgAlias, Aliased, "write", "Graph", for_agents=Offer(), prints="receipt")
TRAVERSE = Operation(
    "traverse", Traverse, Traversal, "read", "Graph", for_agents=Offer("facts", "start max_hops")
)
TUNNELS = Operation("tunnels", Tunnels, TunnelList, "read", "Graph", for_agents=Offer())
TUNNEL_ADD = Operation(
    "tunnel-add", TunnelAdd, TunnelList, "write", "Graph", for_agents=Offer(), prints="receipt"
)
DIARY_WRITE = Operation(
    "diary-write",
    DiaryWrite,
    Diary,
    "write",
    "Graph",
    for_agents=Offer("record", "entry agent"),
    prints="receipt",
)
DIARY_READ = Operation(
    "diary-read", DiaryRead, Diary, "read", "Graph", for_agents=Offer("browse", "agent limit")
)
FACT_SET = Operation(
    "fact-set", FactSet, Value, "write", "Graph", for_agents=Offer("record", "key value"), prints="receipt"
)
FACT_GET = Operation("fact-get", FactGet, Value, "read", "Graph", for_agents=Offer("facts", "key"))
FACT_LIST = Operation("fact-list", FactList, Values, "read", "Graph", for_agents=Offer("facts"))
