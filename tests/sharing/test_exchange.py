"""What travels between palaces, and how changes that cross are settled."""

import random
import time

import pytest

from stillroom_events.exclusion import Exclusion
from stillroom_events.operations.graph import KG_ADD, KG_INVALIDATE
from stillroom_palace.erasure.order import Order
from stillroom_palace.knowledge.graph import diary, stated
from stillroom_palace.sharing import holding, outgoing
from stillroom_palace.transfer.joining import merging
from stillroom_palace.upkeep import standing
from tests.palace.erasure.test_erasure import erase
from tests.sharing.machines import converge

ENTRIES = "SELECT wing, from_hook, authored_at, branch, author, drawer_id, text FROM entries e, drawers ON entry = e.id"
FACT = {"subject": "shop", "predicate": "uses", "object": "zebrafish"}


def state(machine):
    with machine.palace.database.writing() as db:
        stated.add(db, KG_ADD.parse(FACT), "shop", time.time())
        diary.write(db, "curator", "Read up on the zebrafish.", topic="day", wing="shop", now=time.time())


def test_an_entry_arrives_once_and_follows_its_transcript(pair):
    one, other = pair
    one.say("Use Redis for the carts.")
    converge(one, other)
    assert other.rows(ENTRIES) == one.rows(ENTRIES) != []
    one.say("Use Redis for the carts.", at=time.time() - 5, record="r1", branch="carts")
    converge(one, other)
    assert other.rows(ENTRIES) == one.rows(ENTRIES)
    assert other.rows("SELECT from_hook, branch FROM entries") == [(0, "carts")]


def test_a_transcript_that_both_machines_read_is_not_doubled(pair):
    for each in pair:
        each.say("yes", at=1e9, record="r1")
        each.say("yes", at=1e9 + 9, record="r2")
    converge(*pair)
    assert [each.texts() for each in pair] == [["yes", "yes"]] * 2


def test_a_pin_and_a_rating_that_cross_both_hold_and_the_later_push_wins_a_field(pair, machine):
    one, other = pair
    note = one.remember("Deploy on Tuesdays.")
    converge(one, other)
    standing.pin(one.palace, note, pinned=True)
    standing.rate(one.palace, note, "useful", time.time() + 9999)
    standing.rate(other.palace, note, "not-useful", time.time() - 9999)
    converge(one, other)
    for each in (one, other, machine().sync()):
        assert each.rows("SELECT pinned, rating FROM standing") == [(1, -1)]
    standing.pin(other.palace, note, pinned=False)
    converge(other, one)
    assert one.rows("SELECT pinned FROM standing") == [(0,)]


def test_facts_diaries_and_their_ends_arrive(pair):
    one, other = pair
    state(one)
    converge(one, other)
    with other.palace.database.writing() as db:
        stated.invalidate(db, KG_INVALIDATE.parse(FACT), "shop", time.time())
    converge(other, one)
    for query in ("SELECT fact_id, ended_at FROM dated_facts WHERE ended_at", "SELECT entry FROM diaries"):
        assert one.rows(query) == other.rows(query) != []


def test_forgetting_reaches_a_machine_that_changed_the_entry_offline(pair, machine, on_server):
    one, other = pair
    one.say("The zebrafish plan is secret.")
    one.say("Order more tea.")
    state(one)
    converge(one, other)
    other.say("The zebrafish plan is secret.", record="r1")
    erase(one.palace, pattern="zebrafish")
    converge(one, other)
    late = machine("shop").sync()
    late.say("The zebrafish plan is secret.", at=time.time() - 60, record="r1")
    converge(late, one, other)
    assert "zebrafish" not in on_server()
    for each in (one, other, late):
        assert each.texts() == ["Order more tea."]
        assert not each.has_on_disk("zebrafish")


def test_two_machines_forget_different_parts_of_one_entry(pair):
    one, other = pair
    filler = "Plain words fill this paragraph. " * 40
    one.say(f"A zebrafish. {filler}\n\n{filler}\n\n{filler} A pangolin.")
    converge(one, other)
    erase(one.palace, pattern="zebrafish")
    erase(other.palace, pattern="pangolin")
    converge(one, other)
    assert one.texts() == other.texts() != []
    assert not any(each.has_on_disk(word) for each in pair for word in ("zebrafish", "pangolin"))


def test_a_forgotten_session_loses_what_it_said_offline_too(pair, on_server):
    one, other = pair
    one.say("The zebrafish plan.")
    converge(one, other)
    one.say("More on the zebrafish.")
    erase(other.palace, session="s1")
    converge(other, one)
    assert one.texts() == other.texts() == []
    assert "zebrafish" not in on_server()


def test_a_redaction_arrives_and_keeps_the_pin(pair, on_server, monkeypatch):
    one, other = pair
    note = one.remember("The gate opens with zebrafish today.")
    standing.pin(one.palace, note, pinned=True)
    converge(one, other)
    monkeypatch.setattr(
        "stillroom_palace.erasure.redaction.mask", lambda t, _: t.replace("zebrafish", "[masked:x]")
    )
    erase(one.palace, Order("redact"))
    converge(one, other)
    assert other.texts() == ["The gate opens with [masked:x] today."]
    assert other.rows("SELECT pinned FROM standing") == [(1,)]
    assert not other.has_on_disk("zebrafish") and "zebrafish" not in on_server()


def test_a_forgotten_note_can_be_remembered_again_on_purpose(pair):
    one, other = pair
    note = one.remember("Deploy on Tuesdays.")
    converge(one, other)
    erase(one.palace, drawer_ids=[note])
    converge(one, other)
    other.remember("Deploy on Tuesdays.")
    converge(other, one)
    assert one.texts() == other.texts() == ["Deploy on Tuesdays."]


@pytest.mark.parametrize("forgets", [False, True])
def test_a_push_whose_answer_was_lost_doubles_nothing_and_brings_nothing_back(pair, monkeypatch, forgets):
    one, other = pair
    one.say("The zebrafish plan.")
    state(one)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(outgoing.Batch, "acknowledge", lambda *_: 1 / 0)
        one.sync()
    if forgets:
        erase(one.palace, pattern="zebrafish")
    converge(other, one)
    for each in pair:
        assert [len(each.rows(f"SELECT 1 FROM {t}")) for t in ("drawers", "diaries")] == [1 - forgets] * 2


def test_a_server_restored_from_a_backup_gets_back_what_it_lost_and_forgets_again(pair, postgres, database):
    one, other = pair
    one.say("The zebrafish plan.")
    state(one)
    converge(one, other)
    backup = postgres.new_database(template=database)
    erase(one.palace, pattern="zebrafish")
    one.say("Order more tea.")
    converge(one, other)
    one.url = other.url = postgres.url(backup)
    converge(other, one)
    assert one.texts() == other.texts() == ["Order more tea."]
    bodies = repr(postgres.sql(backup, "SELECT body FROM stillroom.items"))
    assert "more tea" in bodies and "zebrafish" not in bodies


def test_a_merge_reaches_the_others_and_of_two_that_cross_the_first_stands(machine):
    one, other = machine("*"), machine("*")
    one.say("Use Redis for the carts.")
    one.remember("Deploy on Tuesdays.", wing="store")
    other.remember("Order more tea.", wing="store")
    state(one)
    converge(one, other)
    other.say("Said before the merge arrived.", session="s2")
    merging.merge(one.palace, "shop", "store")
    merging.merge(other.palace, "store", "shop")
    converge(one, other)
    for each in (one, other, machine().sync()):
        assert each.palace.catalog.wing_sizes() == {"store": 4}
        assert each.rows("SELECT wing FROM diaries") == [("store",)]


@pytest.mark.parametrize("seed", range(2))
def test_any_order_of_changes_and_exchanges_ends_alike_everywhere(machine, on_server, seed):
    chance, machines = random.Random(seed), [machine("shop").sync() for _ in range(3)]
    said, forgotten = set(), set()
    for step in range(60):
        one, action = (
            chance.choice(machines),
            chance.choice(["say", "confirm", "pin", "forget", "sync", "sync"]),
        )
        held = one.rows(
            "SELECT drawer_id, text, session_id, authored_at FROM drawers, entries e ON entry = e.id"
        )
        if action == "sync":
            one.sync()
        elif action == "say" or not held:
            said.add(text := f"Words number {step} end here.")
            one.say(text, session=f"s{step % 4}", at=time.time() - chance.uniform(1, 9999))
        else:
            drawer_id, text, session, at = chance.choice(held)
            if action == "confirm":
                one.say(text, session=session, at=at - 1, record=text)
            elif action == "pin":
                standing.pin(one.palace, drawer_id, pinned=chance.random() < 0.7)
            else:
                erase(one.palace, drawer_ids=[drawer_id])
                forgotten.add(text)
    converge(*machines)
    pins = "SELECT drawer_id, pinned FROM standing, drawers d ON drawer = d.id"
    for each in machines:
        assert each.texts() == sorted(said - forgotten)
        assert (each.rows(ENTRIES), each.rows(pins)) == (machines[0].rows(ENTRIES), machines[0].rows(pins))
    assert forgotten and not any(text in on_server() for text in forgotten)


def test_what_could_not_be_read_is_pulled_again_after_an_upgrade(pair, postgres, database, monkeypatch):
    one, other = pair
    one.say("Use Redis for the carts.")
    one.sync()
    postgres.sql(database, "UPDATE stillroom.items SET body = '?' || body")
    with other.server() as server:
        other.exchange.round(server, Exclusion(()), [other.project], embeds=False)
    assert (other.exchange.unreadable, other.texts()) == (1, [])
    postgres.sql(database, "UPDATE stillroom.items SET body = substr(body, 2)")
    other.exchange.unreadable = 0
    assert other.sync().texts() == []
    monkeypatch.setattr(holding, "__version__", "99")
    assert other.sync().texts() == one.texts()
