"""Supersession on made-up pairs of messages, since the real transcripts hold hardly any reversal."""

from collections import Counter
from pathlib import Path

from stillroom_palace import curation
from stillroom_palace.curation import conflicts
from stillroom_palace.entries import Content, Kind, Origin
from stillroom_palace.ingest import Ingest
from stillroom_palace.palace import Palace
from stillroom_palace.sources.base import Record

_REPLACED = """
    SELECT 1 FROM supersessions s JOIN drawers d ON d.id = s.drawer JOIN entries e ON e.id = d.entry WHERE wing = ?
"""


def figures(right: int, found: int, labelled: int) -> str:
    def share(whole: int) -> str:
        return f"{right}/{whole}" + (f" = {right / whole:.2f}" if whole else "")

    return f"precision {share(found):14} recall {share(labelled)}"


def report(palace: Palace) -> None:
    outcomes: Counter[tuple[str, str]] = Counter()
    for number, line in enumerate(Path(__file__).with_name("pairs.txt").read_text("utf-8").splitlines()):
        label, *texts = line.split(" | ")
        outcomes[label, _outcome(palace, f"pair-{number}", texts)] += 1
    right, wrong = outcomes["reversed", "replaced"], outcomes["stands", "replaced"]
    reversals = sum(count for (label, _), count in outcomes.items() if label == "reversed")
    print(f"made-up pairs       {figures(right, right + wrong, reversals)}")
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
    while curation.read_new(palace):
        pass
    with palace.database.reading() as db:
        if db.execute(_REPLACED, (wing,)).fetchone():
            return "replaced"
    return "conflict" if conflicts.check(palace, wing).conflicts else "nothing"
