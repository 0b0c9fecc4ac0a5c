"""Several palaces in one process, each of which exchanges with the server only when it is told to."""

import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path

from stillroom_events.exclusion import Exclusion
from stillroom_events.home import Home
from stillroom_palace.erasure import steps
from stillroom_palace.knowledge import notes
from stillroom_palace.model.entries import Content, Kind, Origin
from stillroom_palace.palace import Palace
from stillroom_palace.store import wings
from stillroom_workers.postgres import connection
from stillroom_workers.postgres.exchange import Exchange
from stillroom_workers.postgres.server import Server


def clone(folder, remote):
    subprocess.run(["git", "init", "-q", str(folder)], check=True)
    if remote:
        subprocess.run(["git", "-C", str(folder), "remote", "add", "origin", remote], check=True)
    return folder


class Machine:
    def __init__(self, root, url, named=(), remote="https://example.com/team/shop.git", folder="shop"):
        self.root, self.url = Path(root), url
        self.project = str(clone(self.root / folder, remote))
        self.palace = Palace(Home(self.root / "home"))
        self.exclude = []
        self.exchange = Exchange(self.palace, named, self._erasing, lambda: None)

    @contextmanager
    def _erasing(self):
        self._finish_erasure()
        yield

    def _finish_erasure(self):
        if order := steps.unfinished(self.palace)[1]:
            steps.remove_text(self.palace, order, lambda: None)
            steps.remove_vectors(self.palace, lambda: None)
            steps.merge_keywords(self.palace, lambda: None)
            steps.drop_order(self.palace)
            steps.rewrite_file(self.palace)

    @contextmanager
    def server(self):
        with closing(connection.connect(self.url)) as connected:
            yield Server(connected)

    def sync(self):
        with self.server() as server:
            self.exchange.meet(server)
            rounds = (
                self.exchange.round(server, Exclusion(self.exclude), [self.project], embeds=False)
                for _ in range(20)
            )
            assert not all(rounds), "it never runs out of things to push"
        self._finish_erasure()
        assert not self.exchange.unreadable
        return self

    def say(self, text, session="s1", at=None, record=None, **origin):
        with self.palace.filing() as filing:
            said = Origin(at or time.time(), record, session, **origin)
            wing = wings.assign(filing.db, self.project)
            return filing.file(Content("user", Kind.MESSAGE, text), said, wing)

    def remember(self, text, wing=None):
        note = notes.remember(
            self.palace, text, wing=wing, room="notes", project=self.project, now=time.time()
        )
        return note.drawer_id

    def rows(self, query):
        with self.palace.database.reading() as db:
            return sorted(map(tuple, db.execute(query)), key=repr)

    def texts(self):
        return sorted(text for (text,) in self.rows("SELECT text FROM drawers"))

    def has_on_disk(self, words):
        return any(words.encode() in path.read_bytes() for path in (self.root / "home").glob("palace.*"))


def converge(*machines):
    for machine in machines * 2:
        machine.sync()
