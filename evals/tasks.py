"""Print a seeded sample of a palace's edits, each with the task that is named for it, to be labelled."""

import argparse
import random
import sqlite3
from pathlib import Path

from stillroom_palace.recall.history.telling import Session
from stillroom_palace.store.queries.record import moment

_SESSIONS = "SELECT DISTINCT wing, session_id FROM entries WHERE kind = 'edit' ORDER BY 1, 2"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals.tasks", description=__doc__)
    parser.add_argument("palace", type=Path, help="a palace.sqlite3")
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--each", type=int, default=25, help="edits from each wing")
    options = parser.parse_args()
    db = sqlite3.connect(f"{options.palace.resolve().as_uri()}?mode=ro", uri=True)
    db.row_factory = sqlite3.Row
    sessions = [Session(db, wing, session_id, []) for wing, session_id in db.execute(_SESSIONS).fetchall()]
    for wing in sorted({session.wing for session in sessions}):
        edits = [
            (s, task, edit) for s in sessions if s.wing == wing for task in s.tasks for edit in task.edits
        ]
        sample = random.Random(options.seed).sample(edits, min(options.each, len(edits)))
        for number, (session, task, edit) in enumerate(sample, 1):
            told = session.tell(task, [edit])
            print(f"{wing} {number}: {Path(edit['target'] or '').name} | {(told.reason or '')[:90]}")
            print(f"  named: {told.asked[:130]}")
            if told.in_reply_to:
                print(f"  offered: {told.in_reply_to[:100]}")
            for prompt in [row for row in task.prompts[1:] if moment(row) < moment(edit)][-2:]:
                print(f"  then: {' '.join(prompt['text'].split())[:110]}")


if __name__ == "__main__":
    main()
