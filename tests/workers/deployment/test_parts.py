"""A shared Redis, embedders and a Chroma server, each through the library."""

import json
from contextlib import closing

import numpy as np
import pytest
import redis

from stillroom_events.errors import StillroomError
from stillroom_events.home import Home
from stillroom_events.settings import Settings
from stillroom_events.wire import jobs, spool
from stillroom_palace.index.embedding import unit
from stillroom_palace.index.nearest import IndexDamaged, IndexUnreachable
from stillroom_palace.index.onnx_model import OnnxMiniLM
from stillroom_palace.knowledge import notes
from stillroom_palace.model.entries import Content, Kind, Origin
from stillroom_palace.palace import Palace
from stillroom_palace.store import backlog
from stillroom_palace.transfer.reading.base import Record
from stillroom_workers.embedder.borrower import Borrower
from stillroom_workers.events import EventLog
from stillroom_workers.intake.parcels import Parcel
from stillroom_workers.queueing import loans, shared_redis
from stillroom_workers.queueing.claim import Claim, SecondWriter
from stillroom_workers.writer.lending import Lending
from tests.rig import stored
from tests.workers.deployment.site import ChromaServer


@pytest.fixture
def url(redis_server):
    return f"redis://:p%40ss%2Fword@127.0.0.1:{redis_server}"


def test_a_moved_palace_takes_over_its_queue_once_the_old_writer_has_gone_and_keeps_it(tmp_path, url):
    client = redis.Redis.from_url(url)
    for name in ("old", "new"):
        Palace(Home(tmp_path / name)).close()
    old, moved = (Claim(client, Home(tmp_path / name), "one palace") for name in ("old", "new"))
    old.renew()
    with pytest.raises(SecondWriter, match="already has a writer"):
        moved.renew()
    Claim(client, Home(tmp_path / "old"), "restored in the same home").renew()
    old.renew()
    old.release()
    moved.renew()
    assert moved.held
    moved.release()
    with pytest.raises(SecondWriter, match="later copy"):
        old.renew()
    assert not old.held
    (tmp_path / "new" / "palace.sqlite3").replace(tmp_path / "old" / "palace.sqlite3")
    (back := Claim(client, Home(tmp_path / "old"), "one palace")).renew()
    assert back.held


@pytest.mark.parametrize(
    "start", ["rediss://:hush@127.0.0.1/0?ssl_ca_cert", "redis://:hush@127.0.0.1/0?ssl_ca_certs"]
)
def test_a_mistyped_option_of_redis_url_is_named_before_anything_connects(start):
    with pytest.raises(StillroomError, match="bad setting `redis_url`: an option") as caught:
        shared_redis.connect(f"{start}=ca.pem")
    assert "hush" not in str(caught.value)


def test_vectors_that_do_not_fit_or_come_from_another_model_are_never_stored(tmp_path, url):
    home, client = Home(tmp_path), redis.Redis.from_url(url)
    with closing(Palace(home)) as palace:
        model = OnnxMiniLM(download=True)
        palace.use_model("the default", model)
        notes.remember(palace, "The van leaves at dawn.", wing="shop", room="notes", project="", now=1.0)
        lending = Lending(
            palace, client, Settings(embedders_only=True), EventLog(home, Settings), lambda: None
        )
        loans.announce(client, "an embedder")
        lending.look_around()
        assert not lending.for_writer(16).drawers and lending.lend()
        [(number, message)] = client.hgetall(key := f"{jobs.NAMESPACE}:{loans.QUEUE}.msgs").items()
        job = json.loads(message)
        loan = loans.Loan.model_validate(job["args"][0])

        misfit = model.embed([f"A far longer text than this: {loan.texts[0]}"])[0].packed()
        lending.take_back(loans.Returned(loan_id=loan.loan_id, embeddings=[misfit]).model_dump(mode="json"))
        with palace.database.reading() as db:
            assert backlog.count(db) == 1
        assert not lending.lend() and list(lending.for_writer(16).to_embed.values()) == loan.texts

    other = loan.model_copy(update={"fingerprint": unit(np.ones(384, np.float32)).tobytes()})
    client.hset(key, number, json.dumps({**job, "args": [other.model_dump(mode="json")]}))
    with pytest.raises(StillroomError, match="uses another model, 'sentence-transformers"):
        Borrower(url, Settings().embedding_model).run()


@pytest.mark.parametrize("refused", ["a loan", "calling the loans in"])
def test_lending_goes_on_by_itself_after_redis_refused_a_write(tmp_path, url, refused):
    home, client, woken = Home(tmp_path), redis.Redis.from_url(url), []
    with closing(Palace(home)) as palace:
        palace.use_model("the default", OnnxMiniLM(download=True))
        notes.remember(palace, "The van leaves at dawn.", wing="shop", room="notes", project="", now=1.0)
        lending = Lending(
            palace, client, Settings(embedders_only=True), EventLog(home, Settings), lambda: woken.append(1)
        )
        loans.announce(client, "an embedder")
        lending.look_around()
        client.config_set("min-replicas-to-write", 1)
        if refused == "calling the loans in":
            lending.call_in()
        assert not lending.lend()
        client.config_set("min-replicas-to-write", 0)
        woken.clear()
        lending.look_around()
        assert woken and lending.lend()


def test_a_chroma_server_that_was_away_is_caught_up_and_one_that_lost_its_data_is_refilled(
    tmp_path, unhurried_index
):
    vectors = unit(np.random.default_rng(1).normal(size=(80, 8)).astype(np.float32))
    server = ChromaServer(tmp_path / "chroma")

    def add(numbers):
        with palace.database.writing() as db:
            rows = [(str(number).encode(), vectors[number].tobytes()) for number in numbers]
            db.executemany("INSERT INTO vectors VALUES (NULL, ?, ?, x'', x'')", rows)

    def batches():
        return sum(1 for _ in iter(palace.index.catch_up, False))

    with closing(Palace(Home(tmp_path / "home"), chroma_url=server.url)) as palace:
        add(range(70))
        with server:
            assert batches() == 3
        add(range(70, 80))
        with pytest.raises(IndexUnreachable):
            batches()
        with server:
            assert batches() == 1 and palace.index.nearest(vectors[75], 1) == [76]
        server.folder = tmp_path / "empty"
        with server:
            palace.index.close()
            with pytest.raises(IndexDamaged):
                batches()
            assert batches() == 3 and server.vectors() == 80


def test_parcels_left_by_a_relay_are_filed_and_forgotten_text_leaves_one_that_failed(shared):
    def message(*texts):
        origin = Origin(1.0, None, "far", wing="far")
        records = [Record(origin=origin, contents=[Content("user", Kind.MESSAGE, text)]) for text in texts]
        return jobs.encode(jobs.LIVE, "file_parcel", Parcel(records=records).model_dump(mode="json"))[1]

    home = Home(shared.home)
    shared.stop()
    spool.put(home, spool.outbox(jobs.LIVE), message("The quarry is closed."))
    letter = {"queue": jobs.LIVE, "actor": "file_parcel", "error": ""}
    letter["message"] = message("The quarry reopens.", "The mill is open.").decode()
    (shared.home / "spool" / "dead" / "failed.json").write_text(json.dumps(letter))
    assert shared.cli("forget", "--pattern", "quarry", "--yes")["drawers"] == 1
    assert not shared.files_holding("quarry")
    shared.cli("retry")
    shared.cli("drain")
    assert stored(shared.home, wing="far") == [("user", "message", "The mill is open.")]


def test_a_handoff_that_a_relay_had_yet_to_write_is_written_here(rig):
    (context := rig.without_model().project / "project-context").mkdir()
    for name in ("HANDOFF.md", "PROVENANCE.md"):
        (context / name).write_text("# Ours\n")
    rig.cli("init", "--quote")
    rig.cli("mine", rig.transcript("far").user(decision := "We decided to use Decimal for money.").path)
    rig.stop()
    spool.put(
        Home(rig.home), "handoffs", json.dumps({"session_id": "far", "project": str(rig.project)}).encode()
    )
    rig.cli("drain")
    assert decision in (context / "PROVENANCE.md").read_text()
    assert not spool.waiting(Home(rig.home), "handoffs")
