"""What was erased or private stays so, when changes cross or sharing is interrupted."""

import time

from stillroom_events.operations.graph import KG_ADD
from stillroom_palace.erasure.order import Order
from stillroom_palace.knowledge.graph import diary, stated
from stillroom_palace.sharing import holding
from tests.palace.erasure.test_erasure import erase
from tests.sharing.machines import converge

FACT = {"subject": "shop", "predicate": "uses", "object": "zebrafish"}


def write_diary(machine, text, ago_s=0):
    with machine.palace.database.writing() as db:
        diary.write(db, "curator", text, topic="day", wing="shop", now=time.time() - ago_s)


def test_two_redactions_of_one_text_both_hold(pair, on_server, monkeypatch):
    one, other = pair
    one.remember(text := "The gate opens with zebrafish, and the shed with axolotl.")
    write_diary(one, text)
    converge(one, other)
    for machine, word in ((one, "zebrafish"), (other, "axolotl")):
        for module in ("redaction", "records"):
            monkeypatch.setattr(
                f"stillroom_palace.erasure.{module}.mask", lambda t, *_, w=word: t.replace(w, "[masked:x]")
            )
        erase(machine.palace, Order("redact"))
    converge(one, other)
    left = "The gate opens with [masked:x], and the shed with [masked:x]."
    for machine in pair:
        assert machine.texts() == [left] and machine.rows("SELECT entry FROM diaries") == [(left,)]
    for word in ("zebrafish", "axolotl"):
        assert word not in on_server() and not one.has_on_disk(word) and not other.has_on_disk(word)


def test_a_fact_stated_while_sharing_was_off_and_an_old_diary_stay_here(machine, on_server):
    team, member = machine("shop"), machine()
    team.say("Use Redis for the carts.")
    converge(team, member)
    with member.palace.database.writing() as db:
        stated.add(db, KG_ADD.parse(FACT), "shop", time.time())
        holding.end(db)
        holding.begin(db, time.time() + holding._STARTING_S)
    member.sync()
    write_diary(member, "An imported zebrafish diary.", ago_s=3600)
    write_diary(member, "An axolotl diary.")
    member.sync()
    assert "zebrafish" not in on_server() and "axolotl" in on_server()
