"""Handlers that check the indexes and make them again."""

import time

from stillroom_events.errors import StillroomError
from stillroom_events.home import Home
from stillroom_events.operations.care import REBUILD, VERIFY, Diagnosis, Finding, Rebuild, Rebuilt, Verify
from stillroom_palace.diagnosis import soundness
from stillroom_palace.index.library_models import NEEDS_EXTRA
from stillroom_palace.index.nearest import IndexDamaged, IndexUnreachable
from stillroom_palace.palace import Palace
from stillroom_palace.store import keywords
from stillroom_palace.transfer.joining import twins
from stillroom_workers.models.loaded import Models
from stillroom_workers.postgres.sharing import Sharing
from stillroom_workers.runtime.chores import Chores
from stillroom_workers.writer.erasing.eraser import Eraser
from stillroom_workers.writer.handlers.call import Call, handles
from stillroom_workers.writer.health import Health

_MODEL_LOAD_S = 20.0
_REBUILD = "run `stillroom rebuild`"
_GET_MODEL = (
    "go online once so that it can download, or correct its name in the settings; "
    "`stillroom events --event model_unavailable` gives the cause"
)
_GET_EXTRA = "in a clone, run `pipx install --force '.[models]'` and `stillroom stop`; or remove the setting"


@handles(VERIFY)
def verify(
    call: Call, request: Verify, models: Models, chores: Chores, eraser: Eraser, sharing: Sharing
) -> Diagnosis:
    checks = call.patiently(
        lambda: [
            _model(models),
            _keywords(call.home),
            _vectors(call.palace, models, chores, eraser),
            _chores(chores),
            *sharing.findings(),
        ]
    )
    with call.palace.database.reading() as db:
        if alike := ". ".join(twins.likely(db)):
            checks.append(Finding(name="wings", ok=True, detail=alike))
    return Diagnosis(ok=all(check.ok for check in checks), checks=checks)


@handles(REBUILD)
def rebuild(
    call: Call, request: Rebuild, models: Models, chores: Chores, eraser: Eraser, health: Health
) -> Rebuilt:
    def start() -> None:
        embedder = models.embedding.ready(_MODEL_LOAD_S)
        if request.vectors and embedder is None:
            raise StillroomError("the embedding model is not loaded, so the vectors were kept")
        # An erasure runs outside the chores too, and deletes the index.
        with chores.held(), eraser.index_turn:
            soundness.rebuild(call.palace, embedder if request.vectors else None)
        for chore in chores.each:
            chore.try_again()

    call.patiently(start)
    state = health.drain(None, call.report)
    vectors, _ = soundness.vector_counts(call.palace)
    call.events.emit("tool", "rebuild_completed", None, drawers=state.drawers, vectors=vectors)
    return Rebuilt(
        drawers=state.drawers, vectors=vectors, vectors_pending=state.vectors_pending, warnings=state.warnings
    )


def _model(models: Models) -> Finding:
    model, deadline = models.embedding, time.monotonic() + _MODEL_LOAD_S
    model.try_again()
    while not (model.ready() or model.failure) and time.monotonic() < deadline:
        time.sleep(0.05)
    if failed := [each for each in (model, models.reranker) if each and each.failure]:
        remedy = _GET_EXTRA if failed[0].failure == NEEDS_EXTRA else _GET_MODEL
        return Finding(name="model", ok=False, detail=failed[0].warnings()[0], remedy=remedy)
    if (embedder := model.ready()) is None:
        return Finding(name="model", ok=True, detail="it is still downloading", remedy="check again later")
    dimensions = len(embedder.embed(["Does the model answer?"], query=True)[0].vector)
    return Finding(name="model", ok=True, detail=f"{models.embedding_name} gives {dimensions} dimensions")


def _keywords(home: Home) -> Finding:
    if fault := keywords.fault(home.palace):
        return Finding(name="keyword_index", ok=False, detail=fault, remedy=_REBUILD)
    return Finding(name="keyword_index", ok=True, detail="it matches the drawers")


def _vectors(palace: Palace, models: Models, chores: Chores, eraser: Eraser) -> Finding:
    name, index = "vector_index", palace.index
    stored, lost = soundness.vector_counts(palace)
    if lost:
        return Finding(
            name=name, ok=False, detail=f"{lost:,} drawers have lost their vector", remedy=_REBUILD
        )
    if not index.is_needed():
        return Finding(name=name, ok=True, detail=f"not needed: search reads all {stored:,} vectors directly")
    if not stored or models.embedding.ready() is None:
        return Finding(name=name, ok=True, detail="it is not in use yet")
    try:
        with chores.held(), eraser.index_turn:
            # Opening it again reads its files, and probes them with stored vectors.
            index.close()
            behind = index.catch_up()
    except IndexDamaged as damage:
        return Finding(name=name, ok=False, detail=str(damage), remedy=_REBUILD)
    except IndexUnreachable as error:
        return Finding(name=name, ok=False, detail=str(error), remedy="start it, or correct `chroma_url`")
    finally:
        chores.wake()
    if passed_over := index.warnings():
        return Finding(name=name, ok=True, detail=passed_over[0])
    progress = "it is catching up with" if behind else "it finds a sample of"
    return Finding(name=name, ok=True, detail=f"{progress} the stored vectors ({stored:,})")


def _chores(chores: Chores) -> Finding:
    if problems := chores.problems:
        return Finding(name="background", ok=False, detail="; ".join(problems), remedy=_REBUILD)
    return Finding(name="background", ok=True, detail="embedding and curation are not failing")
