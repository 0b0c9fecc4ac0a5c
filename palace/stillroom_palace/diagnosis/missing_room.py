"""Missing room: is what belongs together linked?"""

from collections import Counter, defaultdict
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from stillroom_events.operations.diagnosis import Category
from stillroom_events.readings import brief, reading, share
from stillroom_palace.diagnosis.advice import Finding, command, verdict
from stillroom_palace.diagnosis.examination import Examination
from stillroom_palace.diagnosis.graph_sample import FEWEST, graph_sample
from stillroom_palace.knowledge.graph import entities, tunnels
from stillroom_palace.store.queries import samples

if TYPE_CHECKING:
    from networkx import Graph

_TOO_SMALL = f"it takes {FEWEST} entities in the graph"
# The cosine at which the garden joins two drawers.
_RELATED = 0.8
_FEWEST_CLUSTERS, _MOST_CLUSTERED = 5, 20_000


def missing_room(exam: Examination) -> Category:
    graph = _graph(exam)
    return verdict(
        "missing-room", [_islands(exam, graph), _orphans(graph), _bridges(exam, graph), _unlinked(exam)]
    )


def _graph(exam: Examination) -> "Graph[str]":
    """Return the entities and their links. Ended facts count, since a query of the past follows them."""
    import networkx  # Only here: it would slow the worker's start, and stay in its memory.

    sample = exam.once(graph_sample)
    graph: Graph[str] = networkx.Graph()
    graph.add_nodes_from(sample.entities)
    for count, edge in enumerate(sample.knowledge):
        if count % 2000 == 0:
            exam.step()
        # Two projects that both ran `git commit` are not linked by that, and `traverse` agrees.
        if edge.is_link and edge.subject != edge.object and not edge.object.startswith("command:"):
            graph.add_edge(edge.subject, edge.object)
    graph.remove_nodes_from(
        [node for node in graph if node.startswith("command:") and not graph.degree(node)]
    )
    if sample.whole:
        with exam.palace.database.reading() as db:
            # Each of these yields a fact, unless its work was refused.
            sessions = samples.working_sessions(db, exam.wing)
            graph.add_nodes_from(entities.canonical(db, f"session:{session}") for session in sessions)
    return graph


def _islands(exam: Examination, graph: "Graph[str]") -> Finding:
    """Projects are rightly apart from each other. An island is what belongs to none, nor to the largest part."""
    import networkx

    exam.step()
    sample = exam.once(graph_sample)
    parts = sorted(networkx.connected_components(graph), key=lambda part: (-len(part), min(part)))
    islands = [p for p in parts[1:] if len(p) > 1 and not any(node.startswith("project:") for node in p)]
    centres = [max(sorted(island), key=lambda node: len(graph[node])) for island in islands[:5]]
    step = "run `stillroom rebuild`, which derives the sessions' links again"
    if centres and not centres[0].startswith("session:"):
        wing = next((e.wing for e in sample.knowledge if centres[0] in (e.subject, e.object)), None) or "WING"
        words = [f"project:{wing}", "involves", sample.entities[centres[0]], "--wing", wing]
        step = f"link each island to its project: {command('kg-add', *words)}"
    found = share(
        "isolated",
        "Entities on islands, apart from any project",
        sum(map(len, islands)),
        len(graph),
        reason=_TOO_SMALL,
        fewest=FEWEST,
        better="lower",
        # Beyond this, Structural Memory Evaluation calls a graph concerning.
        threshold=0.2,
        next_step=step,
    )
    return found, [
        f"An island of {len(island)} entities around {sample.entities[centre]}"
        for island, centre in zip(islands, centres, strict=False)
    ]


def _orphans(graph: "Graph[str]") -> Finding:
    orphans = sorted(node for node in graph if not graph[node])
    sessions = sum(node.startswith("session:") for node in orphans)
    found = share(
        "orphans",
        "Entities and working sessions with no link",
        len(orphans),
        len(graph),
        reason=_TOO_SMALL,
        fewest=FEWEST,
        better="lower",
        # The bound of Structural Memory Evaluation, as for `isolated`.
        threshold=0.05,
        next_step=(
            "run `stillroom drain`, and if they stay, `stillroom rebuild`"
            if 2 * sessions > len(orphans)
            else "link each to another entity with `stillroom kg-add`"
        ),
    )
    return found, [f"{orphan} has no link" for orphan in orphans[:5]]


def _bridges(exam: Examination, graph: "Graph[str]") -> Finding:
    """Leaves hang by one link, and sessions on their project, by design. So neither counts."""
    import networkx

    inner = networkx.Graph(graph.subgraph(node for node in graph if len(graph[node]) > 1))
    exam.step()
    bridges = sorted(
        sorted(ends)
        for ends in networkx.bridges(inner)
        if sorted(map(entities.type_of, ends)) != ["project", "session"]
    )
    value = len(bridges) if len(graph) >= FEWEST else None
    label = "Single links that hold two groups together"
    found = reading("bridges", label, value, unit="count", sample=graph.number_of_edges(), reason=_TOO_SMALL)
    names = exam.once(graph_sample).entities
    return found, [f"Only one link joins {brief(names[a])} and {brief(names[b])}" for a, b in bridges[:2]]


def _unlinked(exam: Examination) -> Finding:
    exam.step()
    vectors, rooms = dict[str, np.ndarray](), defaultdict[str, Counter[tuple[str, str]]](Counter)
    with exam.palace.database.reading() as db:
        for cluster, wing, room, vector in samples.clustered(db, _MOST_CLUSTERED):
            vectors[cluster] = vectors.get(cluster, 0) + np.frombuffer(vector, np.float32)
            rooms[cluster][wing, room] += 1
        exam.step()
        found_tunnels = tunnels.find(db) if vectors else []
    linked = {frozenset(pair) for tunnel in found_tunnels for pair in combinations(tunnel.wings, 2)}
    places = [rooms[cluster].most_common(1)[0][0] for cluster in vectors]
    own = [n for n, (wing, _) in enumerate(places) if exam.wing in (None, wing)]
    centres = np.array([vector / np.linalg.norm(vector) for vector in vectors.values()])
    gaps = []
    for n in own:
        exam.step()
        for other in np.flatnonzero(centres @ centres[n] >= _RELATED):
            if len(wings := frozenset((places[n][0], places[other][0]))) == 2 and wings not in linked:
                gaps.append(sorted((places[n], places[other])))
                break
    step = None
    if gaps:
        (wing, room), (to_wing, to_room) = min(gaps)
        words = [room, to_wing, "--wing", wing, "--to-room", to_room]
        step = f"join the wings: {command('tunnel-add', *words)}"
    found = share(
        "unlinked_clusters",
        "Clusters like one in a wing with no tunnel",
        len(gaps),
        len(own),
        reason=f"it takes {_FEWEST_CLUSTERS} clusters, which `stillroom garden` makes",
        fewest=_FEWEST_CLUSTERS,
        better="lower",
        threshold=0.2,
        next_step=step,
    )
    return found, [f"{'/'.join(here)} and {'/'.join(there)} share a topic" for here, there in sorted(gaps)]
