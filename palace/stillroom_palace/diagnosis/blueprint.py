"""Blueprint: does the graph keep to its vocabulary?"""

import re
from collections import Counter
from collections.abc import Iterable

from stillroom_events.operations.diagnosis import Category
from stillroom_events.readings import brief, category, share
from stillroom_palace.diagnosis.examination import Examination
from stillroom_palace.diagnosis.graph_sample import Edge, graph_sample
from stillroom_palace.knowledge.graph.entities import type_of
from stillroom_palace.knowledge.graph.vocabulary import CONCEPT, ENTITY_TYPES, PREDICATES, VALUE
from stillroom_palace.model.terms import stem

_FEWEST_STATED = 10
# As in `service:auth`, but not `https://…`, `localhost:8080` or `std::vector`.
_PREFIX = re.compile(r"([a-z]{2,20}):[^\W\d_]")
_AUXILIARIES = frozenset({"is", "are", "was", "were", "has", "have", "had", "been", "be"})
# They are read from curation's own tables, and never stored as facts.
_NEVER_STORED = frozenset({"has_category", "has_importance", "duplicates", "related_to"})


def blueprint(exam: Examination) -> Category:
    edges = exam.once(graph_sample).edges
    derived = [edge for edge in edges if not edge.stated]
    stated = [
        edge for edge in edges if edge.stated and not edge.ended and not edge.subject.startswith("key:")
    ]
    exam.step()
    broken = [(edge, fault) for edge in derived if (fault := _breach(edge))]
    exam.step()
    usual = _usual_spellings(edge.predicate for edge in stated)
    astray = [(edge, fault) for edge in stated if (fault := _drift(edge, usual))]
    storable = PREDICATES.keys() - _NEVER_STORED
    used = storable & {edge.predicate for edge in edges}
    readings = [
        share(
            "derived_conform",
            "Derived facts that fit the vocabulary",
            len(derived) - len(broken),
            len(derived),
            reason="no fact has been derived yet",
            threshold=1,
            next_step="run `stillroom rebuild`, which derives them again",
        ),
        share(
            "stated_conform",
            "Stated facts with known types and one spelling",
            len(stated) - len(astray),
            len(stated),
            reason=f"it takes {_FEWEST_STATED} stated facts",
            fewest=_FEWEST_STATED,
            threshold=0.9,
            next_step="end each example with `stillroom kg-invalidate`, and state it again with `stillroom kg-add`",
        ),
        share(
            "predicates_in_use",
            "Declared predicates in use",
            len(used),
            len(storable) if edges else 0,
            reason="the graph is empty",
            better=None,
        ),
    ]
    examples = [f"{brief(str(edge), 120)}: {fault}" for edge, fault in (broken + astray)[:5]]
    if edges and (unused := storable - used):
        examples.append(f"Declared and not in use: {', '.join(sorted(unused))}")
    return category("blueprint", readings, examples)


def _breach(edge: Edge) -> str | None:
    """Stillroom's own facts must keep to the letter."""
    if edge.predicate not in PREDICATES:
        return "the predicate is not declared"
    return _misfit(edge, edge.subject_name, edge.object_name, tolerated=())


def _drift(edge: Edge, usual: dict[str, str]) -> str | None:
    """A stated fact may have any predicate and untyped ends. It drifts where a query would miss it."""
    for name in (edge.subject, edge.object) if edge.is_link else (edge.subject,):
        if type_of(name) == CONCEPT and (prefix := _PREFIX.match(name)):
            return f"{prefix[1]} is none of the types {', '.join(ENTITY_TYPES)}"
    if usual[edge.predicate] != edge.predicate:
        return f"elsewhere the predicate is spelled {usual[edge.predicate]}"
    declared = PREDICATES.get(edge.predicate)
    # `api depends_on file:…` borrows an everyday word. Only a subject of the declared type means our predicate.
    if declared and declared.subject == type_of(edge.subject):
        return _misfit(edge, edge.subject, edge.object, tolerated=(CONCEPT, declared.subject))
    return None


def _misfit(edge: Edge, subject: str, object: str, tolerated: tuple[str, ...]) -> str | None:
    declared = PREDICATES[edge.predicate]
    fits = type_of(subject) == declared.subject and (
        declared.object == VALUE or type_of(object) in (declared.object, *tolerated)
    )
    return None if fits else f"the predicate leads from {declared.subject} to {declared.object}"


def _usual_spellings(predicates: Iterable[str]) -> dict[str, str]:
    """Map each predicate to the declared or else commonest one with its stems, as `depend_on` to `depends_on`."""

    def stems(predicate: str) -> tuple[str, ...]:
        words = predicate.split("_")
        return tuple(stem(word) for word in words if word not in _AUXILIARIES) or tuple(words)

    counts = Counter(predicates)
    usual: dict[tuple[str, ...], str] = {}
    for predicate in [*PREDICATES, *sorted(counts, key=lambda name: (-counts[name], name))]:
        usual.setdefault(stems(predicate), predicate)
    return {predicate: usual[stems(predicate)] for predicate in counts}
