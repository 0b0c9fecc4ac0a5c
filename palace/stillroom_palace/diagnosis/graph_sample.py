"""The facts that Threshold, Missing room and Blueprint share."""

from dataclasses import dataclass
from functools import cached_property

from stillroom_palace.diagnosis.examination import Examination
from stillroom_palace.knowledge.graph import entities
from stillroom_palace.knowledge.graph.facts import IN_WING
from stillroom_palace.knowledge.graph.vocabulary import STATED, takes_value

MOST_FACTS = 50_000
# In a smaller graph, one entity or fact alone would move a share by over five points.
FEWEST = 20
_AT_ONCE = 2000
_LATEST = f"""
    SELECT subject_id, predicate, object_id, subject, object, wing, origin, valid_to IS NOT NULL
    FROM facts WHERE {IN_WING} ORDER BY id DESC LIMIT :limit
"""


@dataclass(frozen=True, slots=True)
class Edge:
    """A fact, current or ended. Its ends are entity ids, with aliases resolved."""

    subject: str
    predicate: str
    object: str
    # The ends as they were written.
    subject_name: str
    object_name: str
    wing: str | None
    origin: str
    # Known only of a stated fact.
    ended: bool

    @property
    def stated(self) -> bool:
        return self.origin == STATED

    @property
    def is_link(self) -> bool:
        return not takes_value(self.subject, self.predicate)

    def __str__(self) -> str:
        return f"{self.subject_name} {self.predicate} {self.object_name}"


@dataclass(frozen=True)
class GraphSample:
    edges: list[Edge]
    # False if older facts were left out.
    whole: bool

    @cached_property
    def knowledge(self) -> list[Edge]:
        """The facts without keys' values and the garden's bookkeeping, which are not meant to link up."""
        return [e for e in self.edges if e.origin != "garden" and not e.subject.startswith("key:")]

    @cached_property
    def entities(self) -> dict[str, str]:
        """Map each entity of `knowledge` to a name that commands take."""
        names = {edge.subject: edge.subject_name for edge in self.knowledge}
        return names | {edge.object: edge.object_name for edge in self.knowledge if edge.is_link}


def graph_sample(exam: Examination) -> GraphSample:
    edges = []
    with exam.palace.database.reading() as db:
        aliases = entities.canonical_ids(db)
        rows = db.execute(_LATEST, {"wing": exam.wing, "limit": MOST_FACTS + 1})
        while batch := rows.fetchmany(_AT_ONCE):
            exam.step()
            for subject, predicate, object, *rest in batch:
                ends = aliases.get(subject, subject), aliases.get(object, object)
                edges.append(Edge(ends[0], predicate, ends[1], *rest))
    return GraphSample(edges[:MOST_FACTS], whole=len(edges) <= MOST_FACTS)
