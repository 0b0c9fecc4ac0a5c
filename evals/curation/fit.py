"""Fit the weights that tell a user's rule from talk about a task: `python -m evals.curation.fit HISTORY...`.

It learns from the model-written sentences in `sentences/`, where "+" marks a rule. The prompts of the given Claude Code
histories count as talk, which nearly all are. They add no word to the weights, and only teach how people really type.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from stillroom_palace.knowledge.curation.speech import own_sentences
from stillroom_palace.knowledge.language import generality
from stillroom_palace.model.entries import Content, Kind
from stillroom_palace.store.cursors import Cursor
from stillroom_palace.transfer import sources

_FEWEST_SENTENCES = 3
_LIGHTEST = 0.1
_REAL_COUNTS = 2


def written() -> Iterator[tuple[str, bool]]:
    for path in sorted(Path(__file__).with_name("sentences").glob("*.txt")):
        yield from ((line[2:], line[0] == "+") for line in path.read_text("utf-8").splitlines())


def typed(folder: Path) -> Iterator[str]:
    for path in sorted(folder.rglob("*.jsonl")):
        for record in source.read(path, Cursor()) if (source := sources.detect(path)) else ():
            for said in getattr(record, "contents", ()):
                is_prompt = isinstance(said, Content) and (said.role, said.kind) == ("user", Kind.MESSAGE)
                if is_prompt and not record.origin.agent_id:
                    yield from (said.text[each.start : each.end] for each in own_sentences(said.text))


def fit(labelled: list[tuple[str, bool]], real: list[str]) -> dict[str, float]:
    found = [generality.features(text) for text in (*(text for text, _ in labelled), *real)]
    counts = Counter(feature for each in found[: len(labelled)] for feature in each)
    known = DictVectorizer().fit([{name: 1 for name, count in counts.items() if count >= _FEWEST_SENTENCES}])
    model = LogisticRegression(C=5, max_iter=1000).fit(
        known.transform([dict.fromkeys(each, generality.scale(each)) for each in found]),
        [is_rule for _, is_rule in labelled] + [False] * len(real),
        np.repeat([1, _REAL_COUNTS], [len(labelled), len(real)]),
    )
    weights = {"": model.intercept_[0]} | dict(zip(known.feature_names_, model.coef_[0], strict=True))
    return {name: round(float(weight), 1) for name, weight in weights.items() if abs(weight) >= _LIGHTEST}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals.curation.fit", description=__doc__)
    parser.add_argument("histories", nargs="+", type=Path, help="folders of transcripts")
    labelled = list(written())
    real = sorted({sentence for folder in parser.parse_args().histories for sentence in typed(folder)})
    weights = fit(labelled, real)
    generality.WEIGHTS.write_text(json.dumps(weights, separators=(",", ":")) + "\n", "utf-8")
    print(f"Fitted {len(weights):,} weights to {len(labelled):,} written and {len(real):,} real sentences.")


if __name__ == "__main__":
    main()
