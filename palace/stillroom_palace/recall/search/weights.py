"""All that was fitted with one embedding model. `python -m evals.recall.fit` writes the files in `fitted/`."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from stillroom_events.settings import DEFAULT_MODEL

FOLDER = Path(__file__).with_name("fitted")


@dataclass(frozen=True)
class Weights:
    """What each signal adds to the log odds."""

    model: str
    # That a span is the answer, by stage.
    stages: Mapping[str, Mapping[str, float]]
    # That the scope holds an answer at all.
    answered: Mapping[str, float]
    # That a passage bears on a prompt.
    reminder: Mapping[str, float]


def for_model(name: str | None) -> Weights:
    """A model without weights of its own borrows the default's."""
    return _shipped().get(name or DEFAULT_MODEL) or _shipped()[DEFAULT_MODEL]


@cache
def _shipped() -> dict[str, Weights]:
    every = (Weights(**json.loads(path.read_bytes())) for path in FOLDER.glob("*.json"))
    return {weights.model: weights for weights in every}
