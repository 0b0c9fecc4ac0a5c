"""Threshold: did everything come in whole, only once, and without one sort crowding out the rest?"""

import re
from collections import Counter, defaultdict

from stillroom_events.operations.diagnosis import Category
from stillroom_events.readings import share
from stillroom_palace.diagnosis.advice import Finding, command, verdict
from stillroom_palace.diagnosis.examination import Examination
from stillroom_palace.diagnosis.graph_sample import FEWEST, graph_sample
from stillroom_palace.diagnosis.retrieval import piped
from stillroom_palace.knowledge.calls.tool_uses import SHELLS
from stillroom_palace.knowledge.graph import entities
from stillroom_palace.knowledge.graph.vocabulary import CONCEPT
from stillroom_palace.knowledge.language import technologies
from stillroom_palace.knowledge.language.small_talk import is_small_talk
from stillroom_palace.store.queries import samples

# The 1% is the bound that Structural Memory Evaluation sets for a clean graph.
_FLAWED, _CROWDED = 0.01, 0.8
_MOST_ENTRIES, _PROMPTS, _FEWEST_PROMPTS, _HITS = 50_000, 20, 5, 10
_DAY_S = 86400


def threshold(exam: Examination) -> Category:
    found = [measure(exam) for measure in (_duplicates, _gaps, _commonest_predicate, _commonest_kind)]
    return verdict("threshold", found)


def _duplicates(exam: Examination) -> Finding:
    names = exam.once(graph_sample).entities
    alike = defaultdict(list)
    for count, entity in enumerate(names):
        if count % 1000 == 0:
            exam.step()
        alike[_loosely(entity)].append(entity)
    groups = [sorted(group, key=lambda id: (len(id), id)) for group in alike.values() if len(group) > 1]
    pairs = sorted((names[other], names[first]) for first, *others in groups for other in others)
    reading = share(
        "duplicate_entities",
        "Entities that respell another",
        len(pairs),
        len(names),
        reason=f"it takes {FEWEST} entities in the graph",
        fewest=FEWEST,
        better="lower",
        threshold=_FLAWED,
        next_step=f"join each pair: {command('kg-alias', *pairs[0])}" if pairs else None,
    )
    return reading, [f"{other} and {first} look like one entity" for other, first in pairs]


def _loosely(entity: str) -> tuple[str, str]:
    """Return what is left of an entity under a coarser reading than the graph's own."""
    kind = entities.type_of(entity)
    name = entity.removeprefix(f"{kind}:")
    if kind == "file":
        return kind, re.sub(r"/(?:\.claude/|\.)?worktrees/[^/]+(?=/)", "", name.replace("\\", "/"))
    if kind == "commit":
        return kind, name[:7]
    if kind == "command":
        return kind, re.sub(r"^([a-z]{3,})\d[\d.]*(?=_|$)", r"\1", name)
    if kind not in (CONCEPT, "package", "person", "error"):
        return kind, name
    # `c`, `c++` and `c#` stay apart, and so do `1.10` and `11.0`.
    letters = re.sub(r"(?!(?<=\d)[._]\d)(?:[^\w+#]|_)", "", name.removeprefix("the_")) or name
    return kind, technologies.NAMES.get(letters, letters)


def _gaps(exam: Examination) -> Finding:
    exam.step()
    with exam.palace.database.reading() as db:
        rows = samples.gaps(db, exam.wing, SHELLS, exam.now + _DAY_S, _MOST_ENTRIES)
    gaps = [(gap, count, where) for gap, count, where in rows if gap]
    reading = share(
        "missing_fields",
        "Records that lack a field",
        sum(count for _, count, _ in gaps),
        sum(count for _, count, _ in rows),
        reason=f"it takes {FEWEST} records",
        fewest=FEWEST,
        better="lower",
        threshold=_FLAWED,
        next_step="an example names a damaged source: `stillroom mine` a whole copy, or `stillroom forget` it",
    )
    return reading, [f"Records without {gap}: {count:,}, as from {where}" for gap, count, where in gaps]


def _commonest_predicate(exam: Examination) -> Finding:
    facts = exam.once(graph_sample).knowledge
    reason = f"it takes {FEWEST} facts"
    exam.step()
    with exam.palace.database.reading() as db:
        worked = samples.has_work(db, exam.wing, SHELLS)
    if not worked:
        # Talk alone yields only `decided`, so its share would be all of them in any such palace.
        facts = [fact for fact in facts if fact.stated]
        reason = f"no session edited or ran anything, and under {FEWEST} facts were stated"
    [(predicate, count)] = Counter(fact.predicate for fact in facts).most_common(1) or [("", 0)]
    stated = sum(fact.stated for fact in facts if fact.predicate == predicate)
    reading = share(
        "commonest_predicate",
        "Facts with the commonest predicate",
        count,
        len(facts),
        reason=reason,
        fewest=FEWEST,
        better="lower",
        threshold=_CROWDED,
        next_step=(
            "state facts with predicates that say how things relate; `stillroom kg-stats` counts them"
            if 2 * stated > count
            else "run `stillroom rebuild`, which derives the facts again"
        ),
    )
    return reading, [f"{count:,} of {len(facts):,} facts are {predicate}"] if reading.weak else []


def _commonest_kind(exam: Examination) -> Finding:
    """Tool output is most of any palace's drawers, and does no harm there. What counts is what search returns."""
    with exam.palace.database.reading() as db:
        prompts = [row for row in samples.prompts(db, exam.wing) if not is_small_talk(row["text"])]
    prompts = exam.draw(prompts, lambda row: row["drawer_id"], min(_PROMPTS, exam.request.sample))
    kinds = Counter[str]()
    for prompt in prompts if len(prompts) >= _FEWEST_PROMPTS else ():
        hits = piped(exam, prompt["text"][:300], prompt["wing"])
        kinds.update([hit.kind for hit in hits if hit.drawer_id != prompt["drawer_id"]][:_HITS])
    [(kind, count)] = [each for each in kinds.most_common() if each[0] != "message"][:1] or [("", 0)]
    reading = share(
        "commonest_kind",
        "Hits of one kind other than dialogue",
        count,
        kinds.total(),
        reason=f"it takes {_FEWEST_PROMPTS} prompts, and {FEWEST} hits for them",
        fewest=FEWEST,
        sampled=True,
        better="lower",
        threshold=_CROWDED,
        next_step="search with `--role user` or `--role assistant`, or `stillroom forget` what is mere bulk",
    )
    example = f"Drawers of the kind {kind} took {count} of {kinds.total()} hits"
    return reading, [example] if reading.weak else []
