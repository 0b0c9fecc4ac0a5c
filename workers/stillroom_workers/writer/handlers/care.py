"""Handlers that check the indexes and make them again."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from stillroom_events.errors import StillroomError
from stillroom_events.operations.care import REBUILD, VERIFY, Diagnosis, Finding, Rebuild, Rebuilt, Verify
from stillroom_events.operations.running import Drain
from stillroom_palace.diagnosis import soundness
from stillroom_palace.index.library_models import NEEDS_EXTRA
from stillroom_palace.index.nearest import IndexDamaged, IndexUnreachable
from stillroom_palace.transfer.joining import twins
from stillroom_workers.writer.handlers.call import Call, handles
from stillroom_workers.writer.handlers.running import drain

if TYPE_CHECKING:
    from stillroom_workers.writer.worker import Worker

_MODEL_LOAD_S = 20.0
_REBUILD = "run `stillroom rebuild`"
_GET_MODEL = (
    "go online once so that it can download, or correct its name in the settings; "
    "`stillroom events --event model_unavailable` gives the cause"
)
_GET_EXTRA = "in a clone, run `pipx install --force '.[models]'` and `stillroom stop`; or remove the setting"


@handles(VERIFY)
def verify(call: Call, request: Verify) -> Diagnosis:
    worker = call.worker
    checks = call.patiently(lambda: [_model(worker), _keywords(worker), _vectors(worker), _chores(worker)])
    with worker.database.reading() as db:
        if alike := ". ".join(twins.likely(db)):
            checks.append(Finding(name="wings", ok=True, detail=alike))
    return Diagnosis(ok=all(check.ok for check in checks), checks=checks)


@handles(REBUILD)
def rebuild(call: Call, request: Rebuild) -> Rebuilt:
    worker = call.worker

    def start() -> None:
        embedder = worker.model.ready(_MODEL_LOAD_S)
        if request.vectors and embedder is None:
            raise StillroomError("the embedding model is not loaded, so the vectors were kept")
        with _chores_held(worker):
            soundness.rebuild(worker.palace, embedder if request.vectors else None)
        for chore in worker.chores:
            chore.try_again()

    call.patiently(start)
    state = drain(call, Drain(timeout=None))
    vectors, _ = soundness.vector_counts(worker.palace)
    worker.events.emit("tool", "rebuild_completed", None, drawers=state.drawers, vectors=vectors)
    return Rebuilt(
        drawers=state.drawers, vectors=vectors, vectors_pending=state.vectors_pending, warnings=state.warnings
    )


@contextmanager
def _chores_held(worker: "Worker") -> Iterator[None]:
    with ExitStack() as stack:
        for chore in worker.chores:
            stack.enter_context(chore.held())
        # An erasure runs outside the chores too, and deletes the index.
        stack.enter_context(worker.eraser.index_turn)
        yield


def _model(worker: "Worker") -> Finding:
    model, deadline = worker.model, time.monotonic() + _MODEL_LOAD_S
    model.try_again()
    while not (model.ready() or model.failure) and time.monotonic() < deadline:
        time.sleep(0.05)
    if failed := [each for each in (model, worker.reranker) if each and each.failure]:
        remedy = _GET_EXTRA if failed[0].failure == NEEDS_EXTRA else _GET_MODEL
        return Finding(name="model", ok=False, detail=failed[0].warnings()[0], remedy=remedy)
    if (embedder := model.ready()) is None:
        return Finding(name="model", ok=True, detail="it is still downloading", remedy="check again later")
    dimensions = len(embedder.embed(["Does the model answer?"], query=True)[0].vector)
    name = worker.settings.at_start.embedding_model
    return Finding(name="model", ok=True, detail=f"{name} gives {dimensions} dimensions")


def _keywords(worker: "Worker") -> Finding:
    if fault := soundness.keyword_fault(worker.home.palace):
        return Finding(name="keyword_index", ok=False, detail=fault, remedy=_REBUILD)
    return Finding(name="keyword_index", ok=True, detail="it matches the drawers")


def _vectors(worker: "Worker") -> Finding:
    name, index = "vector_index", worker.palace.index
    stored, lost = soundness.vector_counts(worker.palace)
    if lost:
        return Finding(
            name=name, ok=False, detail=f"{lost:,} drawers have lost their vector", remedy=_REBUILD
        )
    if not stored or worker.model.ready() is None:
        return Finding(name=name, ok=True, detail="it is not in use yet")
    try:
        with _chores_held(worker):
            # Opening it again reads its files, and probes them with stored vectors.
            index.close()
            behind = index.catch_up()
    except IndexDamaged as damage:
        return Finding(name=name, ok=False, detail=str(damage), remedy=_REBUILD)
    except IndexUnreachable as error:
        return Finding(name=name, ok=False, detail=str(error), remedy="start it, or correct `chroma_url`")
    finally:
        worker.wake_chores()
    progress = "it is catching up with" if behind else "it finds a sample of"
    return Finding(name=name, ok=True, detail=f"{progress} the stored vectors ({stored:,})")


def _chores(worker: "Worker") -> Finding:
    if problems := [chore.problem for chore in worker.chores if chore.problem]:
        return Finding(name="background", ok=False, detail="; ".join(problems), remedy=_REBUILD)
    return Finding(name="background", ok=True, detail="embedding and curation are not failing")
