"""The handler that measures the palace."""

import threading
import time

from stillroom_events.errors import NotFound
from stillroom_events.operations.diagnosis import MEASURE, Measure, Scorecard
from stillroom_events.readings import CATEGORIES
from stillroom_palace.diagnosis import scorecard
from stillroom_palace.diagnosis.examination import Examination
from stillroom_palace.store import wings
from stillroom_workers.writer.handlers.call import Call, handles

_MODEL_LOAD_S = 12.0
# Any key may ask for a measurement, and several at once would starve the hooks.
_turn = threading.Lock()


@handles(MEASURE)
def measure(call: Call, request: Measure) -> Scorecard:
    worker = call.worker
    if request.wing and request.wing not in worker.palace.catalog.wing_sizes():
        raise NotFound(wings.unknown(request.wing))
    progress = {"done": 0, "total": len(CATEGORIES), "unit": "category"}

    def run() -> Scorecard:
        embedder = worker.model.ready(_MODEL_LOAD_S)
        reranker = worker.reranker.ready(_MODEL_LOAD_S) if worker.reranker else None
        step = worker.foreground.give_way
        exam = Examination(worker.palace, worker.home, request, time.time(), embedder, reranker, step)
        with _turn:
            return scorecard.measure(exam, lambda done: progress.update(done=done))

    card = call.patiently(run, progress)
    card.warnings += worker.model.warnings()
    return card
