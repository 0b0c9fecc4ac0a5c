"""A palace with a Redis, a Chroma server and embedders of its own, as separate processes."""

import json
import signal
import sqlite3
from contextlib import closing

from stillroom_events.home import Home
from stillroom_events.home.config import RELAY_GONE
from stillroom_events.wire import jobs, spool
from stillroom_workers.queueing.loans import QUEUE
from tests.formats.fixtures import unpack
from tests.rig import eventually, stored


def vectors(home):
    with closing(sqlite3.connect(home / "palace.sqlite3")) as db:
        return db.execute("SELECT count(*) FROM vectors").fetchone()[0]


def test_an_import_is_embedded_whole_though_an_embedder_is_killed(site):
    writer, doomed = site.writer, site.embedder()
    eventually(lambda: writer.cli("status")["embedders"] == 1)
    # Frozen first, so that it is sure to die with loans outstanding.
    doomed.send_signal(signal.SIGSTOP)
    old = writer.transcript("old")
    for number in range(150):
        old.user(f"Crate {number} left depot {number * 7} at dawn.")
    assert writer.cli("mine", old.path)["stored"] == 150
    eventually(lambda: site.redis.hlen(f"dramatiq:{QUEUE}.msgs") or vectors(writer.home) > 100)
    doomed.kill()
    survivor = site.embedder()
    state = writer.cli("drain", "--timeout", "120")
    assert (state["vectors_pending"], state["queue"]["dead"], state["warnings"]) == (0, 0, [])
    assert site.chroma.vectors() == vectors(writer.home) >= 150
    assert not list(writer.home.glob("index/*.sqlite3"))

    eventually(lambda: writer.cli("status")["embedders"] == 1)
    note = "The courier comes on Tuesdays."
    writer.cli("remember", note)
    writer.cli("drain")
    survivor.terminate()
    assert json.loads(survivor.communicate()[0])["embedded"] >= 1
    assert writer.cli("search", "weekday of deliveries", "--room", "notes")["results"][0]["text"] == note
    assert not (site.root / "no-home").exists()


def test_forgetting_reaches_chroma(site):
    transcript = site.writer.transcript("l5").user("The quarry contract is void.").user("The lease stands.")
    site.writer.cli("mine", transcript.path)
    site.writer.cli("drain")
    before = site.chroma.vectors()
    assert site.writer.cli("forget", "--pattern", "quarry", "--yes")["drawers"] == 1
    site.writer.cli("drain")
    assert site.chroma.vectors() == before - 1


def test_an_embedder_with_the_wrong_password_says_so_without_it(site):
    wrong = site.embedder(redis_url=site.redis_url().replace("word", "ward"))
    assert "cannot be used" in (error := json.loads(wrong.communicate()[0])["error"]) and "ward" not in error


def test_a_second_writer_is_refused_while_the_first_runs_and_while_it_is_off(site):
    other = site.machine("other").without_model()
    other.configure(f'redis_url = "{site.redis_url()}"')
    assert "already has a writer" in other.error("status")
    site.writer.stop()
    assert "belongs to the palace in" in other.error("status")
    assert site.writer.cli("status")["queue"]["backend"] == "redis"


def test_a_former_relay_is_told_so_and_files_everything_itself_beside_the_other_palaces_queue(site):
    rig, owner = site.machine("laptop").without_model().unhurried(), site.redis.hgetall("stillroom:palace")
    rig.configure(
        f'redis_url = "{site.redis_url()}"\nserver_url = "https://palace.invalid"\nserver_ca = "ca.pem"'
    )
    assert RELAY_GONE in rig.hook("SessionStart", "first", source="startup")
    rig.cli("drain")
    rig.stop()

    unpack("1", released := rig.root / "released")
    [parcel] = released.glob("home/spool/outbox-*/*.json")
    spool.put(Home(rig.home), spool.outbox(jobs.LIVE), parcel.read_bytes())
    rig.hook("UserPromptSubmit", "mine", prompt=(decision := "We decided to use Decimal for money."))
    assert RELAY_GONE in rig.cli("drain")["warnings"]
    assert {text for *_, text in stored(rig.home)} == {decision, "The spare tyre is under the counter."}
    briefing = rig.hook("SessionStart", "next", source="startup")
    assert RELAY_GONE in briefing and decision in briefing
    checks = json.loads(rig.run("stillroom", "doctor", "--json", env={"HOME": str(rig.root)}).stdout)[
        "checks"
    ]
    assert [check["detail"] for check in checks if check["name"] == "settings"] == [RELAY_GONE]
    assert site.redis.hgetall("stillroom:palace") == owner and not site.writer.files_holding("Decimal")


def test_a_parcel_that_waits_in_redis_is_filed_by_its_palace(site, tmp_path):
    unpack("1", tmp_path)
    [parcel] = tmp_path.glob("home/spool/outbox-*/*.json")
    number = json.loads(parcel.read_bytes())["options"]["redis_message_id"]
    site.redis.hset(jobs.messages_key(jobs.LIVE), number, parcel.read_bytes())
    site.redis.rpush(jobs.ids_key(jobs.LIVE), number)
    site.writer.cli("drain")
    assert ("assistant", "message", "The spare tyre is under the counter.") in stored(site.writer.home)
