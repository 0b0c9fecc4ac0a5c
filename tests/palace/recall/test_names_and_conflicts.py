import pytest

from stillroom_palace.knowledge import derived
from stillroom_palace.knowledge.curation import conflicts
from stillroom_palace.knowledge.graph import entities
from stillroom_palace.recall.briefing.compose import compose
from stillroom_palace.recall.reminders.memories import quotation
from stillroom_palace.store import drawers
from tests.palace.recall import corpus


def settled(library):
    while derived.catch_up(library.embed().palace):
        pass
    return library


@pytest.mark.parametrize("query", ["zanzibar", "When does Zanzibar restart?", "blue-heron", "the Blue Heron"])
def test_a_name_finds_what_was_said_under_its_alias(library, query):
    wanted = "LedgerService goes down at midnight."
    library.sessions([topic.answer for topic in corpus.TOPICS] + [wanted, "Restart the build agent."]).embed()
    assert library.texts(query)[:1] != [wanted]
    with library.palace.database.writing() as db:
        entities.add_alias(db, "Zanzibar", "ledger service")
        entities.add_alias(db, "blue_heron", "Zanzibar")
    assert library.texts(query)[0] == wanted


def test_both_sides_of_a_conflict_come_together_and_name_each_other_until_it_is_settled(library):
    library.session("We use npm.", on="2025-01-01").session("We use yarn.", on="2025-02-01")
    library.sessions([f"Run {n} of npm audit was clean." for n in range(12)])
    hits = {hit.text: hit for hit in settled(library).search("we use npm", limit=2, explain=True).results}
    npm, yarn = hits["We use npm."], hits["We use yarn."]
    assert (npm.conflicts_with, yarn.conflicts_with) == ([yarn.drawer_id], [npm.drawer_id])
    assert yarn.why["conflict"] > 0 == yarn.why["currency"]

    conflicts.settle(library.palace, conflicts.check(library.palace).conflicts[0].conflict_id, None)

    assert not any(hit.conflicts_with for hit in library.search("we use npm").results)


def test_briefings_and_reminders_say_that_a_side_is_disputed_until_it_is_settled(library):
    library.session("We decided to use npm.", on="2025-01-01").session("We use yarn.", on="2025-02-01")
    hits = {hit.text: hit for hit in settled(library).search("npm").results}
    npm, yarn = hits["We decided to use npm."], hits["We use yarn."]

    def marked():
        briefing = compose(library.palace, npm.wing, tokens=1500, session_id=None, notices=[]).briefing.text
        with library.palace.database.reading() as db:
            reminder = quotation(drawers.by_id(db, npm.drawer_id), npm.text).line()
        return [
            f"(conflicts with {yarn.drawer_id}) [{npm.drawer_id}]" in text for text in (briefing, reminder)
        ]

    assert marked() == [True, True]
    conflicts.settle(library.palace, conflicts.check(library.palace).conflicts[0].conflict_id, None)
    assert marked() == [False, False]


def test_a_side_that_differs_by_one_word_is_not_dropped_as_a_repeat(library):
    for month, store in ((1, "Cassandra"), (2, "Redis")):
        text = f"All of our archived customer orders and any refunds go in {store}."
        library.session(text, on=f"2025-0{month}-01")
    assert len(settled(library).texts("archived orders", max_chars=1000)) == 2
