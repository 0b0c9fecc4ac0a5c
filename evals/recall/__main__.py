"""Measure recall on LoCoMo, LongMemEval-S and coding questions."""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from evals.recall import sets
from evals.recall.corpus import Corpus
from evals.recall.run import SYSTEMS, Plan, Run
from stillroom import StillroomError

SETS = ("locomo", "longmemeval", "coding", "histories")


def main() -> None:
    options = _options()
    try:
        with tempfile.TemporaryDirectory(prefix="stillroom-recall-") as scratch:
            _measure(options, (options.work or Path(scratch)).resolve())
    except (StillroomError, OSError) as error:
        sys.exit(f"evals.recall: {error}")


def _measure(options: argparse.Namespace, work: Path) -> None:
    plan = Plan(options.systems, dict(options.set), options.ablate, options.mempalace)
    # Read every set first, so that a missing file does not end a long run halfway.
    corpora = [_load(name, options, work / name / "transcripts") for name in options.sets]
    results = {}
    for corpus in corpora:
        report = Run(corpus, work / corpus.name, plan).measure()
        if options.sample:
            report.notes.add(f"a sample of {len(corpus.questions)} questions")
        print(report, flush=True)
        if options.json:
            results[corpus.name] = report.as_json()
            options.json.write_text(json.dumps(results, indent=1) + "\n", "utf-8")


def _load(name: str, options: argparse.Namespace, out: Path) -> Corpus:
    data = options.data.resolve()
    try:
        if name == "histories":
            return sets.histories(data, options.sample)
        if name == "coding":
            return sets.coding(data, options.questions, options.sample)
        return (sets.locomo if name == "locomo" else sets.longmemeval)(data, out, options.sample)
    except (KeyError, ValueError) as error:
        raise StillroomError(f"the {name} data is not in the expected form: {error!r}") from error


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m evals.recall", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, metavar="DATA_FOLDER")
    add("--sets", type=_some_of(SETS), default=SETS[:3], help=f"some of {','.join(SETS)}; by default three")
    add("--systems", type=_some_of(SYSTEMS), help=f"some of {','.join(SYSTEMS)}; by default all that can run")
    add(
        "--work",
        type=Path,
        metavar="DIR",
        help="keep the palaces here between runs; one folder a data folder",
    )
    add("--sample", type=int, metavar="N", help="ask a seeded sample of each set's questions")
    add("--questions", type=Path, metavar="FILE", help="other coding questions")
    add("--ablate", action="store_true", help="add a row for each ranking stage switched off")
    add("--set", type=_setting, action="append", default=[], metavar="KEY=VALUE", help="a Stillroom setting")
    add("--mempalace", metavar="PYTHON", help="the Python of an environment that has MemPalace")
    add("--json", type=Path, metavar="FILE", help="also write every figure and each question's score")
    options = parser.parse_args()
    options.systems = options.systems or [
        name for name in SYSTEMS if name != "mempalace" or options.mempalace
    ]
    if "mempalace" in options.systems and not options.mempalace:
        parser.error("the system mempalace needs --mempalace PYTHON")
    if options.sample is not None and options.sample < 1:
        parser.error("--sample must be at least 1")
    return options


def _some_of(choices: Sequence[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        if not set(names := text.split(",")) <= set(choices):
            raise argparse.ArgumentTypeError(f"choose from {','.join(choices)}")
        return names

    return parse


def _setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not key or not equals:
        raise argparse.ArgumentTypeError("write it as KEY=VALUE")
    return key.lower().removeprefix("stillroom_"), value


if __name__ == "__main__":
    main()
