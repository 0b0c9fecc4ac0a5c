"""Transcripts with linked rows, and reading back what they left in a palace."""

import json
from datetime import UTC, datetime
from itertools import count

from stillroom_palace.knowledge import derived
from stillroom_palace.transfer.ingest import Ingest
from stillroom_palace.transfer.sources import SOURCES
from tests.palace.sessions import MORNING

_ids = count()
PLAN = "Implement the following plan:\n\n# Cache\nAlways cache the menu."


class Chat:
    """A Claude Code transcript. Each row is the child of the one before, unless it names another."""

    def __init__(self, folder, session="s1", start=MORNING, **fields):
        self.path, self.last, self._clock = folder / f"{session}.jsonl", None, count(start)
        self._fields = {"sessionId": session, "cwd": "/projects/shop", **fields}

    def write(self, **row):
        at = datetime.fromtimestamp(next(self._clock), UTC).isoformat()
        with self.path.open("a") as file:
            file.write(json.dumps({"timestamp": at, **row}) + "\n")

    def row(self, kind, content=None, **fields):
        own = f"u{next(_ids)}"
        message = {"message": {"role": kind, "content": content}} if content else {}
        self.write(
            **{"type": kind, "uuid": own, "parentUuid": self.last, **message, **self._fields, **fields}
        )
        self.last = own
        return own

    def turn(self, prompt, **fields):
        self.row("user", prompt, **fields)
        return self.row("assistant", f"Reply to: {prompt}")

    def call(self, name, command, **fields):
        block = {"type": "tool_use", "id": name, "name": "Bash", "input": {"command": command}}
        return self.row("assistant", [block], **fields)

    def result(self, name, text, **fields):
        return self.row("user", [{"type": "tool_result", "tool_use_id": name, "content": text}], **fields)

    def queue(self, operation, **fields):
        self.write(type="queue-operation", operation=operation, sessionId=self._fields["sessionId"], **fields)


def mine(palace, path, source="claude-code"):
    for _ in Ingest(palace, wing="shop").file(path, SOURCES[source]):
        pass
    while derived.catch_up(palace):
        pass


def column(palace, query):
    with palace.database.reading() as db:
        return [row[0] for row in db.execute(query)]


def texts(palace, condition):
    return column(
        palace, f"SELECT text FROM drawers d JOIN entries e ON e.id = d.entry WHERE {condition} ORDER BY d.id"
    )
