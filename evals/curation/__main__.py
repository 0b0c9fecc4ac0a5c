"""Mine the transcripts, curate them, and compare the result with the labels."""

import argparse
import json
import tempfile
import time
from collections import Counter
from pathlib import Path

from evals.curation import pairs, sample
from stillroom_events.home import Home
from stillroom_palace import curation, sources
from stillroom_palace.curation.rubric import Category
from stillroom_palace.ingest import Ingest
from stillroom_palace.palace import Palace

LABELS = json.loads(Path(__file__).with_name("labels.json").read_text("utf-8"))
_SUPERSEDED = """
    SELECT DISTINCT a.drawer_id, b.drawer_id FROM supersessions s
    JOIN drawers a ON a.id = s.drawer JOIN drawers b ON b.id = s.successor
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder that holds transcripts/claude-code.")
    transcripts = parser.parse_args().data / "transcripts" / "claude-code"
    with tempfile.TemporaryDirectory() as folder:
        palace = Palace(Home(folder))
        for path in sorted(transcripts.rglob("*.jsonl")):
            if source := sources.detect(path):
                list(Ingest(palace).file(path, source))
        started = time.process_time()
        while curation.catch_up(palace):
            pass
        drawers = sum(palace.catalog.wing_sizes().values())
        print(f"Curated {drawers:,} drawers in {time.process_time() - started:.1f} CPU s, without vectors.")
        _categories(palace)
        _supersessions(palace)
        pairs.report(palace)
        palace.close()


def _categories(palace: Palace) -> None:
    with palace.database.reading() as db:
        given = dict(map(tuple, db.execute("SELECT drawer, category FROM appraisals")))
        halves = sample.halves(db)
    if sample.fingerprint(halves) != LABELS["sample"]:
        raise SystemExit("These are not the transcripts that were labelled.")
    for half, rows in halves.items():
        wanted = {drawer_id: category for category, ids in LABELS[half].items() for drawer_id in ids}
        found = Counter(given[row["id"]] for row in rows if given[row["id"]])
        right = Counter(
            given[row["id"]] for row in rows if given[row["id"]] == wanted.get(row["drawer_id"], "")
        )
        labelled = Counter(wanted.values())
        print(f"\n{half} ({len(rows)} drawers)")
        for name in Category:
            print(f"  {name:18}{pairs.figures(right[name], found[name], labelled[name])}")
        print(f"  {'all':18}{pairs.figures(right.total(), found.total(), labelled.total())}")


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
