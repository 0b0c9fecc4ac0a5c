"""The handler that measures the palace."""

import threading
import time

from stillroom_events.errors import NotFound
from stillroom_events.operations.diagnosis import MEASURE, Measure, Scorecard
from stillroom_events.readings import CATEGORIES
from stillroom_palace.diagnosis import scorecard
from stillroom_palace.diagnosis.examination import Examination
from stillroom_palace.store import wings
from stillroom_workers.models.loaded import Models
from stillroom_workers.writer.handlers.call import Call, handles

# Any key may ask for a measurement, and several at once would starve the hooks.
_turn = threading.Lock()


@handles(MEASURE)
def measure(call: Call, request: Measure, models: Models) -> Scorecard:
    if request.wing and request.wing not in call.palace.catalog.wing_sizes():
        raise NotFound(wings.unknown(request.wing))
    progress = {"done": 0, "total": len(CATEGORIES), "unit": "category"}

    def run() -> Scorecard:
        embedder, reranker = models.for_search()
        step = call.foreground.give_way
        exam = Examination(call.palace, call.home, request, time.time(), embedder, reranker, step)
        with _turn:
            return scorecard.measure(exam, lambda done: progress.update(done=done))

    card = call.patiently(run, progress)
    card.warnings += models.embedding.warnings()
    return card
