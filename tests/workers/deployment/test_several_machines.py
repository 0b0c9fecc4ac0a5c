"""One palace for several machines, as separate processes with separate homes."""

import json
import shutil
import signal
import sqlite3
from collections import Counter
from contextlib import closing
from itertools import count

import psutil
import pytest

from stillroom import Client
from stillroom_events.errors import NotFound
from stillroom_events.home import Home
from stillroom_events.home.locks import ProcessLock
from stillroom_events.wire import jobs, spool
from stillroom_palace.store import wings
from stillroom_workers.queueing.loans import QUEUE
from tests.rig import UNHURRIED_CODE, eventually, has_ended, stored

SECRET = "ghp_" + "k7Qw9Zx2Lm4Pv8Rt1Yb6Nc3Hs5Dg0Fj7Ua9E"


@pytest.fixture(scope="module")
def laptop(site):
    return site.client("laptop").unhurried()


@pytest.fixture(scope="module")
def desktop(site):
    return site.client("desktop").unhurried()


def turn(rig, session, prompt, aside, answer):
    """Only the transcript has the aside, as with anything that an agent says between two tools."""
    transcript = rig.transcript(session)
    rig.hook("UserPromptSubmit", session, prompt=prompt, transcript_path=transcript.path)
    transcript.user(prompt).assistant(aside).tool("Bash", {"command": "make"}, f"built for {prompt}")
    rig.hook("Stop", session, last_assistant_message=answer, transcript_path=transcript.path)
    transcript.assistant(answer)
    rig.hook("SessionEnd", session, transcript_path=transcript.path)
    return [prompt, aside, answer, f"built for {prompt}"]


def plug(rig, plugged):
    for cable in rig.cables:
        cable.plug(plugged)


def vectors(home):
    with closing(sqlite3.connect(home / "palace.sqlite3")) as db:
        return db.execute("SELECT count(*) FROM vectors").fetchone()[0]


def test_two_clients_share_their_work_through_an_outage_and_a_killed_embedder(site, laptop, desktop):
    doomed = site.embedder()
    eventually(lambda: site.writer.cli("status")["embedders"] == 1)
    owed = turn(desktop, "d1", "We decided to keep orders in PostgreSQL.", "Reading the schema.", "Migrated.")
    desktop.cli("drain")
    # A relay gives up a hook's call on a machine that is slow, so it may take another session.
    sessions = (f"briefed-{number}" for number in count())
    eventually(
        lambda: "orders in PostgreSQL" in laptop.hook("SessionStart", next(sessions), source="startup")
    )

    plug(laptop, False)
    owed += turn(laptop, "l1", "Refunds go out within nine days.", "Opening the policy.", "Refunds are set.")
    offline = eventually(lambda: (state := laptop.cli("status"))["queue"]["backend"] == "spool" and state)
    assert offline["queue"]["pending"] and "cannot be reached" in offline["warnings"][0]
    assert "yet to leave this machine" in laptop.error("drain", "--timeout", "0.5")
    # The host may clear its transcripts, and the machine restart, before the network is back.
    # The rest of a transcript that is slow to read moves to the bulk queue.
    eventually(lambda: not any(spool.waiting(Home(laptop.home), queue) for queue in (jobs.LIVE, jobs.BULK)))
    shutil.rmtree(laptop.root / "transcripts")
    laptop.stop()

    # Frozen first, so that it is sure to die with loans outstanding.
    doomed.send_signal(signal.SIGSTOP)
    old = desktop.transcript("old")
    for number in range(150):
        old.user(text := f"Parcel {number} left depot {number * 7} at dawn.")
        owed.append(text)
    assert desktop.cli("mine", old.path)["stored"] == 150
    eventually(lambda: site.redis.hlen(f"dramatiq:{QUEUE}.msgs") or vectors(site.writer.home) > 100)
    doomed.kill()
    survivor = site.embedder()

    plug(laptop, True)
    for rig in (laptop, desktop):
        state = rig.cli("drain", "--timeout", "120")
    assert (state["vectors_pending"], state["queue"]["dead"], state["warnings"]) == (0, 0, [])
    copies = Counter(text for _, _, text in stored(site.writer.home))
    assert [text for text in owed if copies[text] != 1] == []
    assert list(state["wings"]) == ["shop"]
    assert (
        desktop.texts("how soon do customers get their money back")[0] == "Refunds go out within nine days."
    )
    assert laptop.texts("which database holds the orders")[0] == "We decided to keep orders in PostgreSQL."
    assert site.chroma.vectors() == vectors(site.writer.home) > 150
    assert not list(site.writer.home.glob("index/*.sqlite3"))
    assert not any((rig.home / "palace.sqlite3").exists() for rig in (laptop, desktop))

    eventually(lambda: laptop.cli("status")["embedders"] == 1)
    note = "The courier comes on Tuesdays."
    laptop.cli("remember", note)
    laptop.cli("drain")
    survivor.terminate()
    assert json.loads(survivor.communicate()[0])["embedded"] >= 1
    assert desktop.cli("search", "weekday of deliveries", "--room", "notes")["results"][0]["text"] == note
    assert not (site.root / "no-home").exists()


def test_secrets_and_paused_words_never_leave_the_machine(site, laptop):
    # By default, Redis holds writes back from its file for up to 2 s while the disk is busy.
    site.redis.config_set("appendfsync", "no")
    turn(laptop, "l2", f"Deploy with {SECRET} now.", "Using <private>the back door</private>.", "Deployed.")
    laptop.cli("pause")
    turn(laptop, "l3", "Unspeakable plans for the weekend.", "Thinking of them.", "Noted.")
    laptop.cli("resume")
    laptop.cli("drain")
    assert "Deployed." in laptop.texts("deployed")
    sent = b"".join(path.read_bytes() for path in site.redis_folder.rglob("*.aof"))
    assert b"Deploy with" in sent
    for words in (SECRET, "back door", "Unspeakable"):
        assert words.encode() not in sent and not site.writer.files_holding(words)
    assert not laptop.files_holding(SECRET)


def test_a_reminder_crosses_machines_once_until_the_session_is_compacted(site, desktop):
    laptop = site.client("patient")
    laptop.in_the_worker(
        "from stillroom_workers.sharing import distant_palace; distant_palace.QUICK_S = 60", UNHURRIED_CODE
    )
    turn(
        desktop, "d2", "Invoices must be numbered with the prefix ZK and never reused.", "Noting.", "Agreed."
    )
    desktop.cli("drain")
    laptop.cli("status")

    def reminder():
        return laptop.cli("interject", "How must invoices be numbered?", "--session", "l4")["text"]

    assert "prefix ZK" in reminder()
    assert reminder() == ""
    laptop.hook("PreCompact", "l4")
    assert "prefix ZK" in reminder()


def test_a_session_that_ends_offline_reaches_its_machines_coordination_files_later(site, desktop):
    context = desktop.project / "project-context"
    context.mkdir()
    for name in ("HANDOFF.md", "PROVENANCE.md"):
        (context / name).write_text("# Ours\n")
    desktop.cli("init", "--quote")

    def end(session, decision):
        transcript = desktop.transcript(session).user(decision)
        transcript.tool("Write", {"file_path": str(desktop.project / f"{session}.py"), "content": "x"}, "ok")
        desktop.hook("SessionEnd", session, transcript_path=transcript.path)

    plug(desktop, False)
    try:
        end("d3", offline := "We decided to use Decimal for money.")
        eventually(lambda: list(desktop.home.glob("spool/handoffs/*.json")))
        assert (context / "HANDOFF.md").read_text() == "# Ours\n"
    finally:
        plug(desktop, True)
    eventually(lambda: offline in (context / "PROVENANCE.md").read_text())
    end("d4", "We decided to use Stripe for payments.")
    desktop.cli("drain")
    handoff = (context / "HANDOFF.md").read_text()
    assert handoff.startswith("# Ours\n") and all(f"touched: “{name}.py”" in handoff for name in ("d3", "d4"))
    assert not list(desktop.home.glob("spool/handoffs/*.json"))
    assert f"Decided (user): {offline}" in desktop.run("stillroom", "recap", "d3").stdout.decode()
    assert not (site.writer.project / "project-context").exists()


def test_forgetting_from_a_client_reaches_chroma_and_is_not_undone_by_mining_again(site, laptop):
    transcript = laptop.transcript("l5").user("The quarry contract is void.").user("The lease stands.")
    laptop.cli("mine", transcript.path)
    laptop.cli("drain")
    before = site.chroma.vectors()
    assert laptop.cli("forget", "--pattern", "quarry", "--yes")["drawers"] == 1
    # It is all sent again, as a palace that was restored from a backup would need.
    assert laptop.cli("mine", transcript.path)["stored"] == 2
    laptop.cli("drain")
    assert site.chroma.vectors() == before - 1
    assert not site.writer.files_holding("quarry")
    assert [text for _, _, text in stored(site.writer.home, session_id="l5")] == ["The lease stands."]


def test_the_doctor_of_a_client_goes_the_whole_way_round(site, laptop):
    checks = {
        check["name"]: check for check in laptop.cli("doctor", env={"HOME": str(laptop.root)})["checks"]
    }
    assert all(checks[name]["ok"] for name in ("server", "round_trip", "redis", "vector_index"))
    assert "key" not in checks and not site.writer.files_holding("The doctor sent")


def test_a_client_with_a_read_only_key_is_told_that_its_sessions_get_no_briefing(site):
    kiosk = site.client("kiosk", "--read-only").unhurried()
    kiosk.cli("status")
    verified = Client(kiosk.home).call("verify")
    checks = {check["name"]: check for check in verified["checks"]}
    assert checks["server"]["ok"] and not checks["key"]["ok"] and not verified["ok"]
    assert "key-add" in checks["key"]["remedy"]
    kiosk.stop()


def test_a_second_writer_is_refused_while_the_first_runs_and_while_it_is_off(site):
    other = site.machine("other").without_model()
    other.configure(f'redis_url = "{site.redis_url()}"')
    assert "already has a writer" in other.error("status")
    site.writer.stop()
    assert "belongs to the palace in" in other.error("status")
    assert site.writer.cli("status")["queue"]["backend"] == "redis"


def test_a_client_is_told_what_needs_the_other_machine_or_another_setting(site, laptop):
    for command in ("export", "backup"):
        assert "machine that holds the palace" in laptop.error(command, "out")
    assert "only agents' histories" in laptop.cli("mine", laptop.project)["warnings"][-1]
    with pytest.raises(NotFound, match="no drawer"):
        Client(laptop.home).call("get", drawer_id="feedface")
    stranger = site.client("stranger")
    site.writer.cli("key-revoke", "stranger")
    assert "refuses the `api_key`" in stranger.error("search", "orders")
    wrong = site.embedder(redis_url=site.redis_url().replace("word", "ward"))
    assert "cannot be used" in (error := json.loads(wrong.communicate()[0])["error"]) and "ward" not in error


def test_a_client_can_ask_for_a_briefing_by_a_projects_stand_in_as_a_diagnosis_does(site, laptop):
    note = site.writer.cli("remember", "The kiln is fired on Thursdays.")["drawer_id"]
    briefing = Client(laptop.home).call("wake-up", project=wings.portable(str(site.writer.project)))
    assert note in briefing["drawer_ids"]


def test_a_relay_that_loses_its_file_makes_way_for_one_that_captures_again(site):
    rig = site.client("tidied").unhurried()
    rig.cli("drain")
    relay = psutil.Process(ProcessLock(Home(rig.home), "worker").holder()[0])
    (rig.home / "relay.sqlite3").unlink()
    eventually(lambda: has_ended(relay))
    rig.hook("Stop", "tidied", last_assistant_message="Said after tidying up.")
    rig.cli("drain")
    eventually(lambda: ("assistant", "message", "Said after tidying up.") in stored(site.writer.home))
