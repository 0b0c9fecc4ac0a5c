"""What was erased or private stays so, when changes cross or sharing is interrupted."""

import time

from stillroom_palace.erasure.order import Order
from stillroom_palace.knowledge.graph import diary
from stillroom_palace.sharing import holding
from tests.palace.erasure.test_erasure import erase
from tests.sharing.machines import converge


def write_diary(machine, text):
    with machine.palace.database.writing() as db:
        diary.write(db, "curator", text, topic="day", wing="shop", now=time.time())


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


def test_a_diary_written_while_sharing_was_off_stays_here(machine, on_server):
    team, member = machine("shop"), machine()
    team.say("Use Redis for the carts.")
    converge(team, member)
    write_diary(member, "A zebrafish diary.")
    with member.palace.database.writing() as db:
        holding.end(db)
        holding.begin(db, time.time() + holding._STARTING_S)
    member.sync()
    write_diary(member, "An axolotl diary.")
    member.sync()
    assert "zebrafish" not in on_server() and "axolotl" in on_server()
