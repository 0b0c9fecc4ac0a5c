"""Fit the ranking's weights, the test for a good match and the reminder gate, on the tuning part of each set."""

import argparse
import json
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

from evals.recall import examples, fitting, product, sets
from evals.recall.corpus import TUNING, Corpus, Question
from evals.recall.examples import Example
from stillroom import StillroomError
from stillroom_events.home import Home
from stillroom_events.settings import DEFAULT_MODEL
from stillroom_palace.index.embedding import Embedder
from stillroom_palace.index.loading import load_embedder
from stillroom_palace.palace import Palace
from stillroom_palace.recall.search import weights

# Every fit is drawn towards these, and not towards the last, so that fitting twice gives the same as fitting once.
_START = Path(__file__).with_name("starting_weights.json")

Reader = Callable[[Palace, Embedder, Sequence[Question]], Iterator[Example]]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals.recall.fit", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--work", type=Path, required=True, metavar="DIR", help="keeps palaces and signals")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="the embedding model; give each its own DIR")
    parser.add_argument("--again", action="store_true", help="read the signals again, after a change to them")
    options = parser.parse_args()
    try:
        print(f"Wrote {_fit(options.data.resolve(), options.work.resolve(), options.model, options.again)}")
    except (StillroomError, OSError) as error:
        sys.exit(f"evals.recall.fit: {error}")


def _fit(data: Path, work: Path, model: str, again: bool) -> Path:
    kept = work / f"signals-{Path(model).name}.pickle"
    if again or not kept.exists():
        embedder = load_embedder(model, download=True)
        corpora = sets.histories(data, None), sets.locomo(data, work / "locomo" / "transcripts", None)
        ways = zip(
            (*corpora, corpora[0]), (examples.read, examples.read, examples.of_young_wings), strict=True
        )
        read = [_read(corpus, work / corpus.name / "stillroom", model, embedder, way) for corpus, way in ways]
        kept.write_bytes(pickle.dumps([*read, examples.of_small_set(model, embedder)]))
    histories, locomo, young, small = pickle.loads(kept.read_bytes())
    start = json.loads(_START.read_bytes())
    fitted = weights.Weights(
        model,
        stages=fitting.stage_weights([histories, locomo], start["stages"]),
        answered=fitting.answered_weights([histories, young, small], start["answered"]),
        reminder=fitting.reminder_weights([histories, small], start["reminder"]),
    )
    path = weights.FOLDER / f"{Path(model).name}.json"
    path.write_text(json.dumps(asdict(fitted), indent=2) + "\n", "utf-8")
    return path


def _read(corpus: Corpus, home: Path, model: str, embedder: Embedder, way: Reader) -> list[Example]:
    questions = [question for question in corpus.questions if question.split == TUNING]
    wings = {question.wing: corpus.folders[question.wing] for question in questions}
    with product.running(home, {"embedding_model": model}) as client:
        product.mine(client, replace(corpus, folders=wings))
    with closing(Palace(Home(home))) as palace:
        return list(way(palace, embedder, questions))


if __name__ == "__main__":
    main()
