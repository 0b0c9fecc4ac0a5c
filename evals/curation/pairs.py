"""Supersession on made-up pairs of messages, since the real transcripts hold hardly any reversal."""

from collections import Counter
from pathlib import Path

from stillroom_palace.knowledge.curation import conflicts, passes
from stillroom_palace.model.entries import Content, Kind, Origin
from stillroom_palace.palace import Palace
from stillroom_palace.transfer.ingest import Ingest
from stillroom_palace.transfer.reading.base import Record

# A rule that is written with the held-out pairs in view spoils them as a measure.
SETS = {
    "held-out pairs": "pairs_held_out.txt",
    "tuning pairs": "pairs_tuning.txt",
    "tidy pairs": "pairs.txt",
}
_REPLACED = """
    SELECT 1 FROM supersessions s JOIN drawers d ON d.id = s.drawer JOIN entries e ON e.id = d.entry WHERE wing = ?
"""


def share(part: int, whole: int) -> str:
    return f"{part}/{whole}" + (f" = {part / whole:.2f}" if whole else "")


def figures(right: int, found: int, labelled: int) -> str:
    return f"precision {share(right, found):14} recall {share(right, labelled)}"


def report(palace: Palace) -> None:
    for name, file in SETS.items():
        _report(palace, name, Path(__file__).with_name(file))


def _report(palace: Palace, name: str, path: Path) -> None:
    outcomes: Counter[tuple[str, str]] = Counter()
    for number, line in enumerate(path.read_text("utf-8").splitlines()):
        label, *texts = line.split(" | ")
        outcomes[label, _outcome(palace, f"{path.stem}-{number}", texts)] += 1
    right, wrong = outcomes["reversed", "replaced"], outcomes["stands", "replaced"]
    reversals = sum(count for (label, _), count in outcomes.items() if label == "reversed")
    print(f"{name:20}{figures(right, right + wrong, reversals)}")
    print(
        f"  listed as conflicts: {outcomes['reversed', 'conflict']} reversals, "
        f"and {outcomes['stands', 'conflict']} of {outcomes.total() - reversals} others"
    )


def _outcome(palace: Palace, wing: str, texts: list[str]) -> str:
    Ingest(palace, wing=wing).records(
        Record(
            Origin(86_400.0 * day, f"{wing}-{day}", f"{wing}-{day}"), [Content("user", Kind.MESSAGE, text)]
        )
        for day, text in enumerate(texts, 1)
    )
    while passes.read_new(palace):
        pass
    with palace.database.reading() as db:
        if db.execute(_REPLACED, (wing,)).fetchone():
            return "replaced"
    return "conflict" if conflicts.check(palace, wing).conflicts else "nothing"
