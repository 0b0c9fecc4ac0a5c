"""Mine the transcripts, curate them, and compare the result with the labels."""

import argparse
import json
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from evals.curation import pairs
from stillroom_events.home import Home
from stillroom_palace.knowledge.curation import passes, sessions
from stillroom_palace.knowledge.language.rubric import Category
from stillroom_palace.palace import Palace
from stillroom_palace.transfer import sources
from stillroom_palace.transfer.ingest import Ingest

LABELS = json.loads(Path(__file__).with_name("labels.json").read_text("utf-8"))
# The labelled drawers: the first 400 messages of the main conversations by their ids, which are hashes.
SAMPLE = json.loads(Path(__file__).with_name("sample.json").read_text("utf-8"))
_OTHER_HOSTS = ("codex", "cursor", "gemini-cli", "opencode")
_CATEGORIES = "SELECT d.drawer_id, a.category FROM appraisals a JOIN drawers d ON d.id = a.drawer"
_SUPERSEDED = """
    SELECT DISTINCT a.drawer_id, b.drawer_id FROM supersessions s
    JOIN drawers a ON a.id = s.drawer JOIN drawers b ON b.id = s.successor
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder that holds transcripts/.")
    transcripts = parser.parse_args().data / "transcripts"
    with tempfile.TemporaryDirectory() as folder:
        palace = Palace(Home(folder))
        _mine(palace, (transcripts / "claude-code").rglob("*.jsonl"))
        started = time.process_time()
        while passes.catch_up(palace):
            pass
        drawers = sum(palace.catalog.wing_sizes().values())
        print(f"Curated {drawers:,} drawers in {time.process_time() - started:.1f} CPU s, without vectors.")
        _categories(palace)
        _mine(palace, (path for host in _OTHER_HOSTS for path in (transcripts / host).rglob("*")))
        # Cursor's messages bear their file's date, so a fresh copy would wait for its session to end.
        sessions.curate(palace, None)
        _decisions(palace)
        _supersessions(palace)
        pairs.report(palace)
        palace.close()


def _mine(palace: Palace, paths: Iterable[Path]) -> None:
    for path in sorted(paths):
        if path.is_file() and (source := sources.detect(path)):
            list(Ingest(palace).file(path, source))


def _categories(palace: Palace) -> None:
    with palace.database.reading() as db:
        given = dict(map(tuple, db.execute(_CATEGORIES)))
    for half, ids in SAMPLE.items():
        if not set(rows := ids.split()) <= given.keys():
            raise SystemExit("These are not the transcripts that were labelled.")
        wanted = {drawer_id: category for category, ids in LABELS[half].items() for drawer_id in ids}
        found = Counter(given[row] for row in rows if given[row])
        right = Counter(given[row] for row in rows if given[row] == wanted.get(row, ""))
        labelled = Counter(wanted.values())
        print(f"\n{half} ({len(rows)} drawers)")
        for name in Category:
            print(f"  {name:18}{pairs.figures(right[name], found[name], labelled[name])}")
        print(f"  {'all':18}{pairs.figures(right.total(), found.total(), labelled.total())}")


def _decisions(palace: Palace) -> None:
    """Half of these drawers were drawn for being called decisions, so they give a precision and no recall."""
    with palace.database.reading() as db:
        given = dict(map(tuple, db.execute(_CATEGORIES)))
    wanted, others = LABELS["blind"]["decision"], LABELS["blind"]["other"]
    right, wrong = (sum(given[drawer] == Category.DECISION for drawer in ids) for ids in (wanted, others))
    print(f"\noutside the sample ({len(wanted) + len(others)} drawers)")
    print(f"  {Category.DECISION:18}precision {pairs.share(right, right + wrong)}")


def _supersessions(palace: Palace) -> None:
    with palace.database.reading() as db:
        found = set(map(tuple, db.execute(_SUPERSEDED)))
        claims, conflicts = (
            db.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in ("claims", "conflicts")
        )
    labelled = set(map(tuple, LABELS["supersessions"]))
    print(f"\nreal supersessions  {pairs.figures(len(found & labelled), len(found), len(labelled))}")
    print(f"  among {claims} claims, with {conflicts} conflicts")


if __name__ == "__main__":
    main()
