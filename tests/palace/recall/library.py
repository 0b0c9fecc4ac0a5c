"""A palace driven through the library, with the real default model."""

from datetime import UTC, datetime
from functools import cache
from itertools import count

from stillroom_events.home import Home
from stillroom_events.operations.recall import Search
from stillroom_events.settings import DEFAULT_MODEL
from stillroom_palace.index.onnx_model import OnnxMiniLM
from stillroom_palace.model.entries import Content, Kind, Origin
from stillroom_palace.palace import Palace
from stillroom_palace.recall.search.search import search
from stillroom_palace.transfer.ingest import Ingest
from stillroom_palace.transfer.reading.base import Record
from stillroom_palace.upkeep import backfill


@cache
def default_model():
    return OnnxMiniLM(download=True)


def user(text):
    return Content("user", Kind.MESSAGE, text)


def assistant(text):
    return Content("assistant", Kind.MESSAGE, text)


def output(text):
    return Content("tool", Kind.OUTPUT, text, room="bash")


class Library:
    def __init__(self, folder, model=None, name=DEFAULT_MODEL):
        self.palace, self.model = Palace(Home(folder)), model or default_model()
        self.palace.use_model(name, self.model)
        self._numbers = count()

    def session(self, *contents, name=None, wing="shop", on="2025-01-15"):
        """File one session. A plain string is the user's message."""
        start = datetime.fromisoformat(on).replace(hour=12, tzinfo=UTC).timestamp()
        name = name or f"session-{next(self._numbers)}"
        records = [
            Record(Origin(start + n, f"{name}/{n}", name), [user(said) if isinstance(said, str) else said])
            for n, said in zip(self._numbers, contents, strict=False)
        ]
        Ingest(self.palace, wing=wing).records(records)
        return self

    def sessions(self, texts, **where):
        for text in texts:
            self.session(text, **where)
        return self

    def embed(self):
        while backfill.embed_next(self.palace, self.model):
            pass
        return self

    def search(self, query, wing="shop", reranker=None, **options):
        return search(self.palace, Search(query=query, **options), wing, self.model, reranker)

    def texts(self, query, **options):
        return [hit.text for hit in self.search(query, **options).results]

    def close(self):
        self.palace.close()
