"""A small healthy palace to plant defects in, and the readings taken from it."""

import time
from datetime import UTC, datetime
from typing import ClassVar

from stillroom_events.home import Home
from stillroom_events.operations.diagnosis import Measure
from stillroom_events.operations.graph import KgAdd
from stillroom_palace.diagnosis import scorecard
from stillroom_palace.diagnosis.examination import Examination
from stillroom_palace.knowledge import derived, notes
from stillroom_palace.knowledge.graph import entities, stated
from tests.palace.recall import corpus
from tests.palace.recall.library import Library, assistant, default_model


class Remembering:
    """The real model, which embeds each text only once however many tests file it."""

    _known: ClassVar = {}

    def embed(self, texts, query=False):
        new = [text for text in dict.fromkeys(texts) if (text, query) not in self._known]
        for text, embedding in zip(new, default_model().embed(new, query=query), strict=True):
            self._known[text, query] = embedding
        return [self._known[text, query] for text in texts]


class Clinic(Library):
    def __init__(self, folder):
        super().__init__(folder, Remembering())
        self.home = Home(folder)

    def furnish(self, topics=12):
        for topic in corpus.TOPICS[:topics]:
            self.session(topic.request, assistant(topic.answer))
        return self.settle()

    def settle(self):
        self.embed()
        while derived.catch_up(self.palace):
            pass
        return self

    def note(self, text, day=1, wing="shop"):
        now = datetime(2025, 2, day, tzinfo=UTC).timestamp()
        return notes.remember(self.palace, text, wing=wing, room="notes", project="/", now=now).drawer_id

    def state(self, subject, predicate, object, **more):
        request = KgAdd(subject=subject, predicate=predicate, object=object, **more)
        with self.palace.database.writing() as db:
            return stated.add(db, request, "shop", time.time() - 1)[0]

    def alias(self, alias, entity):
        with self.palace.database.writing() as db:
            entities.add_alias(db, alias, entity)

    def damage(self, statement):
        with self.palace.database.writing() as db:
            db.execute(statement)

    def card(self, *, model=True, step=lambda: None, **options):
        request = Measure(**{"sample": 10, "max_chars": 400, **options})
        embedder = self.model if model else None
        return scorecard.measure(
            Examination(self.palace, self.home, request, time.time(), embedder, step=step)
        )

    def category(self, name, **options):
        """Return the category, and its readings by name."""
        [found] = [each for each in self.card(category=name, **options).categories if each.name == name]
        return found, {reading.name: reading for reading in found.readings}
