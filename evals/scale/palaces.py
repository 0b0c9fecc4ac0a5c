"""Large palaces of real text. Embedding all of it would take hours, so most vectors are real ones, perturbed."""

import gzip
import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

import numpy as np

from evals.recall.corpus import opaque_id, write_transcript
from stillroom_events.home import Home
from stillroom_events.settings import DEFAULT_MODEL
from stillroom_palace.index.embedding import Embedding, unit
from stillroom_palace.index.onnx_model import OnnxMiniLM
from stillroom_palace.knowledge import derived
from stillroom_palace.knowledge.lessons import requests
from stillroom_palace.model import passages
from stillroom_palace.palace import Palace
from stillroom_palace.upkeep import backfill

WINGS = 10
REAL_VECTORS = 500
# A perturbed vector has a cosine of about 0.85 with its original, as passages on one topic do.
_NOISE = 0.6


def haystacks(data: Path) -> Iterator[dict[str, list[list[dict[str, str]]]]]:
    [path] = (data / "longmemeval").glob("*.jsonl.gz")
    with gzip.open(path) as file:
        yield from map(json.loads, file)


def queries(data: Path) -> list[str]:
    coding = (data / "coding-questions.jsonl").read_bytes().splitlines()
    return [str(item["question"]) for item in haystacks(data)] + [
        json.loads(line)["query"] for line in coding
    ]


def write_transcripts(data: Path, out: Path, drawers: int) -> list[Path]:
    """Deal LongMemEval's sessions into wings, going round again under new ids if they run out."""
    folders = [out / f"wing-{number}" for number in range(WINGS)]
    sessions = (session for _ in count() for item in haystacks(data) for session in item["haystack_sessions"])
    for number, session in enumerate(sessions):
        started = datetime(2025, 1, 1) + timedelta(hours=number)
        turns = [(started, turn["role"], turn["content"]) for turn in session]
        # As in coding sessions, most of the text is tool output: every answer after the first is filed as that.
        turns[2:] = [
            (at, "user", f"<bash-stdout>{text}" if role == "assistant" else text)
            for at, role, text in turns[2:]
        ]
        write_transcript(folders[number % WINGS], opaque_id(out.name, str(number)), turns)
        if (drawers := drawers - sum(len(passages.split(text)) for _, _, text in turns)) <= 0:
            break
    return folders


class _Perturbing:
    def __init__(self, model: OnnxMiniLM) -> None:
        self._model, self._random = model, np.random.default_rng(0)
        self._real: list[Embedding] = []

    def embed(self, texts: Sequence[str], *, query: bool = False) -> list[Embedding]:
        if len(self._real) < REAL_VECTORS:
            self._real += self._model.embed(texts)
            return self._real[-len(texts) :]
        return [self._perturbed(self._real[self._random.integers(len(self._real))], text) for text in texts]

    def _perturbed(self, real: Embedding, text: str) -> Embedding:
        noise = self._random.normal(0, _NOISE / math.sqrt(len(real.vector)), len(real.vector))
        # As many word pieces as a text of this length has, so that they cost what real ones do.
        ends = np.arange(8, len(text), 8) if len(real.pieces) else np.zeros(0, np.intp)
        pieces = real.pieces[np.arange(len(ends)) % max(len(real.pieces), 1)]
        return replace(
            real, vector=unit(real.vector + noise), pieces=pieces, offsets=np.stack([ends - 1, ends], 1)
        )


def give_vectors(home: Path) -> None:
    """Give every drawer and request a vector, which is more than a palace of coding sessions has."""
    palace, model = Palace(Home(home)), OnnxMiniLM(download=True)
    palace.use_model(DEFAULT_MODEL, model)
    with palace.database.writing() as db:
        db.execute("INSERT OR IGNORE INTO embeddings SELECT id, 9, NULL FROM drawers")
    embedder = _Perturbing(model)
    with palace.database.redoable():
        while backfill.embed_next(palace, embedder) or requests.embed_next(palace, embedder):
            pass
        # Made-up vectors are not worth searching for duplicates.
        while derived.catch_up(palace):
            with palace.database.writing() as db:
                db.execute("DELETE FROM uncompared")
    palace.close()
