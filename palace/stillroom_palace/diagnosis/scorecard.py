"""Running the categories."""

from collections.abc import Callable, Iterator

from stillroom_events import __version__
from stillroom_events.operations.diagnosis import Category, CategoryName, Question, Questions, Scorecard
from stillroom_events.readings import CATEGORIES, category
from stillroom_palace.diagnosis.abacus import abacus
from stillroom_palace.diagnosis.archive import archive
from stillroom_palace.diagnosis.blueprint import blueprint
from stillroom_palace.diagnosis.crossing import crossing
from stillroom_palace.diagnosis.dissonance import dissonance
from stillroom_palace.diagnosis.examination import Examination
from stillroom_palace.diagnosis.handshake import handshake
from stillroom_palace.diagnosis.lookup import lookup
from stillroom_palace.diagnosis.missing_room import missing_room
from stillroom_palace.diagnosis.threshold import threshold
from stillroom_palace.model.entries import digest
from stillroom_palace.store.database import read_meta
from stillroom_palace.store.drawers import iso

MEASURES: dict[CategoryName, Callable[[Examination], Category]] = {
    "lookup": lookup,
    "crossing": crossing,
    "dissonance": dissonance,
    "threshold": threshold,
    "missing-room": missing_room,
    "archive": archive,
    "abacus": abacus,
    "blueprint": blueprint,
    "handshake": handshake,
}


def measure(exam: Examination, on_category: Callable[[int], None] = lambda done: None) -> Scorecard:
    palace, request, categories = exam.palace, exam.request, list[Category]()
    sizes = palace.catalog.wing_sizes()
    with palace.database.reading() as db:
        model = read_meta(db, "embedding_model") if exam.embedder else None
    for name in CATEGORIES:
        if name in (request.category or CATEGORIES):
            exam.step()
            categories.append(MEASURES[name](exam))
        else:
            categories.append(category(name, [], reason="it was not asked for"))
        on_category(len(categories))
    return Scorecard(
        measured_at=iso(exam.now),
        version=__version__,
        palace_id=palace.id,
        wing=exam.wing,
        drawers=sizes.get(exam.wing, 0) if exam.wing else sum(sizes.values()),
        max_chars=request.max_chars,
        sample=request.sample,
        anchor=exam.anchor,
        model=model,
        questions=_described(request.questions),
        categories=categories,
        warnings=list(_caveats(exam)),
    )


def _caveats(exam: Examination) -> Iterator[str]:
    catalog = exam.palace.catalog
    columns = catalog.columns
    if exam.embedder is None:
        yield "without the embedding model, condition A is not measurable and the others use keywords only"
    elif waiting := int((columns.wants_vector & (columns.vector == 0) & (columns.chars > 0)).sum()):
        yield f"{waiting:,} drawers wait for a vector, which lowers the readings; `stillroom drain` waits for them"
    for wing in sorted(
        {question.wing for question in exam.request.questions if question.wing} - {*catalog.wings}
    ):
        yield f"a question names the wing {wing!r}, and there is none"


def _described(questions: list[Question]) -> Questions:
    if not questions:
        note = "Questions were derived from the palace's own words, which is the easier test."
        return Questions(source="derived", count=0, digest=None, note=note)
    return Questions(
        source="file",
        count=len(questions),
        digest=digest(*sorted(question.model_dump_json() for question in questions))[:8].hex(),
        note="Lookup, Abacus and the hops use your questions. The others were derived: the easier test.",
    )
