"""What ranking sees for each question, read once from a palace so that weights can be tried in seconds."""

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from evals.recall.corpus import TUNING, Question
from evals.recall.metrics import BUDGET
from stillroom_events.home import Home
from stillroom_palace.index.embedding import Embedder
from stillroom_palace.model.entries import Content, Kind, Origin
from stillroom_palace.palace import Palace
from stillroom_palace.recall.reminders import gate
from stillroom_palace.recall.search import answered, stages
from stillroom_palace.recall.search.candidates import Candidates
from stillroom_palace.recall.search.query import understand
from stillroom_palace.recall.search.ranking import rank
from stillroom_palace.recall.search.scope import Filters, Scope
from stillroom_palace.recall.search.search import depth_to_fill
from stillroom_palace.transfer.ingest import Ingest
from stillroom_palace.transfer.reading.base import Record
from stillroom_palace.upkeep import backfill

_SMALL_SET = Path(__file__).with_name("small_set.txt")
_YOUNG_SESSIONS = (1, 2, 4, 10)


@dataclass(frozen=True)
class Example:
    question: Question
    # Each stage's signals, by stage and name, with one element a span.
    signals: dict[tuple[str, str], NDArray[np.float32]]
    # Whether each span holds evidence.
    gold: NDArray[np.bool_]
    answered: dict[str, float]
    reminder: dict[str, float]

    @classmethod
    def of(cls, question: Question, spans: Candidates) -> "Example":
        signals = {
            (stage.__name__, name): signal.astype(np.float32)
            for stage in stages.STAGES
            for name, signal in stage(spans).items()
        }
        gold = [_holds(spans, index, question.evidence) for index in range(len(spans))]
        spoken = np.flatnonzero(spans.matches.scope.is_dialogue[spans.place]).tolist() or [0]
        reminder = gate.circumstances(spans.matches.scope, spans, spoken)
        reminder["alignment"] = float(spans.alignment[spoken].max())
        return cls(question, signals, np.array(gold), answered.signals(spans), reminder)


def candidates(
    palace: Palace, embedder: Embedder, question: Question, without: Iterable[str] = ()
) -> Candidates | None:
    """`without` names sessions to leave out."""
    asked_at = datetime.fromisoformat(question.asked_at) if question.asked_at else datetime.now().astimezone()
    hidden = tuple((session, -math.inf, math.inf) for session in without)
    query = understand(question.query, asked_at)
    scope = Scope(palace.catalog, Filters(question.wing, hidden=hidden))
    with palace.database.reading() as db:
        ranking = rank(palace, db, scope, query, embedder, depth=depth_to_fill(BUDGET))
    return ranking.spans if ranking else None


def read(palace: Palace, embedder: Embedder, questions: Sequence[Question]) -> Iterator[Example]:
    for question in questions:
        if spans := candidates(palace, embedder, question):
            yield Example.of(question, spans)


def of_young_wings(palace: Palace, embedder: Embedder, questions: Sequence[Question]) -> Iterator[Example]:
    """Ask each question of a few of its wing's sessions, among them one that answers it if any does."""
    chance, columns = random.Random(0), palace.catalog.columns
    names = {code: name for name, code in palace.catalog.sessions.items()}
    for question in questions:
        if not (whole := candidates(palace, embedder, question)):
            continue
        places = whole.place[Example.of(question, whole).gold]
        kept = [whole.rows[place]["session_id"] for place in places[:1].tolist()]
        if question.answerable and not kept:
            continue
        in_wing = (columns.wing == palace.catalog.wings[str(question.wing)]) & (columns.chars > 0)
        sessions = sorted(str(names[code]) for code in np.unique(columns.session[in_wing]).tolist())
        kept += chance.sample(sessions, min(chance.choice(_YOUNG_SESSIONS) - len(kept), len(sessions)))
        if spans := candidates(palace, embedder, question, set(sessions) - set(kept)):
            yield Example.of(question, spans)


def of_small_set(model: str, embedder: Embedder) -> list[Example]:
    """Each question is asked of all the notes, and of a few that do or do not hold its answer."""
    lines = [line for line in _SMALL_SET.read_text("utf-8").splitlines() if not line.startswith("#")]
    pairs = [line.partition(" | ")[::2] for line in lines]
    notes = [note for _, note in pairs if note]
    shuffled = random.Random(0).sample(notes, len(notes))
    wings = {"all": notes, "few": shuffled[:4], "some": shuffled[4:12], "rest": shuffled[12:]}
    with TemporaryDirectory() as folder, closing(Palace(Home(Path(folder)))) as palace:
        palace.use_model(model, embedder)
        for wing, texts in wings.items():
            Ingest(palace, wing=wing).records(
                Record(Origin(n, f"{wing}/{n}", f"{wing}/{n}"), [Content("user", Kind.MESSAGE, text)])
                for n, text in enumerate(texts, 1)
            )
        while backfill.embed_next(palace, embedder):
            pass
        questions = [
            replace(
                Question(f"{wing}-{n}", query, "small", TUNING, wing),
                evidence=(note,) if note in texts else (),
            )
            for wing, texts in wings.items()
            for n, (query, note) in enumerate(pairs)
        ]
        return list(read(palace, embedder, questions))


def _holds(spans: Candidates, index: int, evidence: Sequence[str]) -> bool:
    text, span = spans.rows[int(spans.place[index])]["text"], spans.spans[index]
    return any(
        text.find(wanted, max(span.start - len(wanted) + 1, 0), span.end + len(wanted) - 1) >= 0
        for wanted in evidence
    )
