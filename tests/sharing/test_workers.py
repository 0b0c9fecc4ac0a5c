"""Two real workers and a server."""

from pathlib import Path

import pytest

from stillroom_events.home import Home
from tests.palace.test_forgetting_whole import copy
from tests.rig import Rig, eventually
from tests.sharing.machines import clone
from tests.sharing.postgres import PASSWORD


@pytest.fixture
def worker(postgres, database, tmp_path):
    made = []

    def make(more="", url=None):
        (root := tmp_path / f"m{len(made)}").mkdir()
        made.append(rig := Rig(root).unhurried())
        clone(rig.project, "https://example.com/team/shop.git")
        rig.configure(f'postgres_url = "{url or postgres.url(database)}"\n{more}')
        return rig

    yield make
    for rig in made:
        rig.stop()


def test_a_decision_reaches_another_briefing_unasked_and_forgetting_follows(worker, on_server):
    one, other = worker('shared_wings = "*"'), worker('exclude = ["~/office"]')
    one.cli("remember", "Deploy on Tuesdays.")
    one.cli("remember", "The ferns want water weekly.", "--wing", "garden")
    one.cli("remember", "Plants in the office are rented.", "--wing", "office")
    one.cli("drain")
    state = other.cli("drain")
    assert (state["wings"], state["vectors_pending"]) == ({"shop": 1}, 0)
    assert state["sharing"] == {
        "connected": True,
        "read_only": False,
        "wings": ["shop"],
        "to_push": 0,
        "to_pull": 0,
    }

    for query in ("ferns", "irrigating plants"):
        found = other.cli("search", query, "--all")
        assert (found["results"][0]["wing"], found["warnings"]) == ("garden", [])
        assert "rented" not in str(found)
    assert [other.cli("search", query, "--all")["weak_match"] for query in ("ferns", "zzqxv")] == [
        False,
        True,
    ]
    assert other.texts("when do we deploy", "--all")[0] == "Deploy on Tuesdays."
    assert not other.files_holding("ferns want")

    one.hook("UserPromptSubmit", prompt="We decided to use Zebrafish for the carts.")
    eventually(lambda: "Zebrafish" in other.cli("wake-up")["text"])
    assert "every machine" in str(other.cli("forget", "--pattern", "zebrafish", "--yes")["warnings"])
    other.cli("drain")
    one.cli("drain")
    assert not one.files_holding("Zebrafish") and "ebrafish" not in on_server()
    (finding,) = [check for check in one.cli("verify")["checks"] if check["name"] == "postgres"]
    assert finding["ok"] and "pgvector" in finding["detail"]


def test_forgetting_in_an_excluded_wing_says_that_the_others_keep_it_for_now(worker, on_server):
    rig = worker('shared_wings = "*"').without_model()
    rig.cli("remember", "The zebrafish are in the basement.")
    rig.cli("drain")
    settings = (rig.home / "config.toml").read_text()
    rig.configure(f'{settings}\nexclude = ["{rig.project}"]')
    rig.cli("drain")
    for flags in ((), ("--yes",)):
        (warning,) = rig.cli("forget", "--pattern", "zebrafish", *flags)["warnings"]
        assert "stays on the server and the other machines" in warning
    assert "not even erasures" in str(rig.cli("drain")["warnings"]) and "zebrafish" in on_server()
    rig.configure(settings)
    rig.cli("drain")
    assert "zebrafish" not in on_server()


def test_get_opens_what_a_search_found_on_the_server(worker):
    one, other = (worker(more).without_model() for more in ('shared_wings = "*"', 'exclude = ["~/office"]'))
    note = one.cli("remember", "The ferns want water weekly.", "--wing", "garden")
    closed = one.cli("remember", "Plants in the office are rented.", "--wing", "office")
    one.cli("drain")
    (hit,) = other.cli("search", "ferns", "--all")["results"]
    assert hit["drawer_id"] == note["drawer_id"]
    for typed in (hit["drawer_id"], f"[{hit['drawer_id'][:6].upper()}]"):
        drawer = other.cli("get", typed)["drawer"]
        assert (drawer["drawer_id"], drawer["wing"], drawer["text"]) == (
            hit["drawer_id"],
            "garden",
            hit["text"],
        )
    assert "there is no drawer" in other.error("get", closed["drawer_id"])
    assert not other.files_holding("ferns want")


def test_forgetting_reaches_the_palaces_that_another_machine_has_set_aside(worker):
    one, other = (worker('shared_wings = "*"').without_model() for _ in range(2))
    one.cli("remember", "The zebrafish are in the basement.")
    one.cli("remember", "Deploy on Tuesdays.")
    one.cli("diary-write", "I fed the zebrafish.", "--agent", "curator")
    for each in (one, other):
        each.cli("drain")
    aside = Home(copy(other.home, other.home / "replaced" / "earlier")).palace
    assert Path(aside).read_bytes().count(b"zebrafish") > 1
    one.cli("forget", "--pattern", "zebrafish", "--yes")
    for each in (one, other):
        each.cli("drain")
    eventually(lambda: not other.files_holding("zebrafish"))
    assert b"Deploy on Tuesdays." in Path(aside).read_bytes()


def test_a_refused_password_stops_only_sharing_and_is_never_shown(worker, postgres, database):
    rig = worker('shared_wings = "*"', postgres.url(database, "stranger")).without_model()
    rig.cli("remember", "Deploy on Tuesdays.")
    error = rig.error("drain")
    assert "all is stored here" in error and "password authentication failed" in error
    state, found = rig.cli("status"), rig.cli("search", "deploy", "--all")
    assert not state["sharing"]["connected"] and found["results"]
    assert found["warnings"][0].startswith("only this machine's wings were searched")
    assert "could not be asked" in (error := error + rig.error("get", "0123456789abcdef"))
    secret = PASSWORD.rpartition("/")[2]
    checks = rig.run("stillroom", "verify").stdout.decode()
    assert "password authentication failed" in checks
    assert secret not in f"{error}{state}{found}{checks}"
    assert {str(path).rpartition("/")[2] for path in rig.files_holding(secret)} <= {
        "config.toml",
        "config.cache",
    }
