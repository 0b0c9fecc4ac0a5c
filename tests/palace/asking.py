"""Sessions in which a user asks for things, for the tests of habits and routines."""

from itertools import count

from stillroom_palace.knowledge import derived
from stillroom_palace.knowledge.lessons import habits, requests, routines
from stillroom_palace.model.entries import Origin
from stillroom_palace.transfer.ingest import Ingest
from stillroom_palace.transfer.reading.base import Record
from tests.palace.sessions import MORNING, edit, said

TASKS = (
    ("Let customers filter orders by date", "orders.py", "Orders can now be filtered by a range of dates."),
    ("The invoice total ignores shipping", "invoice.py", "The invoice total now includes shipping costs."),
    ("Cache the product thumbnails", "images.py", "Thumbnails are cached on disk for one day."),
    ("Email a receipt after checkout", "mail.py", "A receipt is mailed once checkout succeeds."),
    ("Paginate the admin's customer table", "admin.py", "The customer table shows fifty rows a page."),
    ("Round currency amounts half to even", "money.py", "Amounts are rounded with banker's rounding."),
)


def turn(prompt, *steps, reply="Done."):
    return [
        *said("user", prompt),
        *(content for step in steps for content in step),
        *said("assistant", reply),
    ]


class Project:
    def __init__(self, palace, model=None):
        self.palace, self.model = palace, model
        self._sessions, self.records = count(), []

    def session(self, *turns, agent=None):
        number = next(self._sessions)
        start = MORNING + 86_400 * number
        self.records += [
            Record(Origin(start + n, f"r{start + n}", f"s{number}", agent), [content])
            for n, content in enumerate(content for one in turns for content in one)
        ]
        return self

    def after_tasks(self, *turns, tasks=TASKS, **where):
        """Give each turn a session of its own, in which some other task was done first."""
        for one, (prompt, path, reply) in zip(turns, tasks, strict=False):
            self.session(turn(prompt, edit(f"/shop/{path}"), reply=reply), one, **where)
        return self

    def settle(self):
        records, self.records = self.records, []
        Ingest(self.palace, wing="shop").records(records)
        while derived.catch_up(self.palace) or (self.model and requests.embed_next(self.palace, self.model)):
            pass
        return self

    def habits(self, wing="shop"):
        with self.settle().palace.database.reading() as db:
            return habits.find(db, wing)

    def routines(self):
        with self.settle().palace.database.reading() as db:
            return routines.find(db, "shop")

    def matching(self, prompt, session="new"):
        with self.settle().palace.database.reading() as db:
            return routines.matching(db, "shop", prompt, self.model, session)


def quoted(lesson, speaker="asked"):
    return [quotation.text for quotation in lesson.quotations if quotation.speaker == speaker]
