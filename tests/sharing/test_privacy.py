"""What leaves a machine, and who may read it."""

import re
import time
import uuid
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest

from stillroom_events.errors import StillroomError
from stillroom_events.operations.graph import KG_ADD
from stillroom_palace.erasure.order import Order
from stillroom_palace.knowledge.graph import diary, stated
from stillroom_palace.model.entries import Content, Kind, Origin
from stillroom_palace.sharing import joining
from stillroom_palace.store.tables import uses as tables
from stillroom_palace.transfer.files.source import ProjectFiles
from stillroom_palace.transfer.ingest import Ingest
from stillroom_palace.transfer.joining import merging
from stillroom_palace.transfer.jsonl import rows
from stillroom_palace.transfer.sources import SOURCES
from stillroom_workers.postgres import connection
from tests.palace.erasure.test_erasure import erase
from tests.sharing.machines import converge
from tests.sharing.postgres import PASSWORD

MANUAL = (Path(__file__).parents[2] / "docs/sharing.md").read_text()


@pytest.fixture
def role(postgres, database):
    """Make a role with the statements that the manual gives for it."""

    def make(example):
        (block,) = [
            b for b in re.findall(r"```sql\n(.*?)```", MANUAL, re.S) if f"CREATE ROLE {example} " in b
        ]
        name = f"{example}_{uuid.uuid4().hex[:6]}"
        postgres.sql(database, block.replace(example, name).replace("choose-one", PASSWORD))
        return name

    return make


def state_backdated(machine, goods, wing="shop"):
    fact = {"subject": "shop", "predicate": "sells", "object": goods, "valid_from": "2020-01-01"}
    with machine.palace.database.writing() as db:
        stated.add(db, KG_ADD.parse(fact), wing, time.time())


def import_facts(machine, source):
    with source.palace.database.reading() as db:
        Ingest(machine.palace).records(map(rows.read, tables.exported(db, "fact", "shop")))


def test_a_fresh_clone_pulls_its_own_wing_and_no_other(machine):
    first = machine("*")
    first.say("Use Redis for the carts.")
    first.remember("Water the ferns.", wing="garden")
    first.sync()
    second = machine(folder="checkout", remote="git@example.com:team/shop.git").sync()
    assert second.palace.catalog.wing_sizes() == {"shop": 1}


def test_a_wing_that_is_not_named_sends_only_its_new_sessions(machine, on_server):
    first, second = machine("shop"), machine()
    first.say("Use Redis for the carts.")
    first.sync()
    second.say("An old zebrafish.", session="old", at=time.time() - 3600, record="r1")
    second.say("The old session goes on about the zebrafish.", session="old")
    with second.palace.database.writing() as db:
        diary.write(db, "curator", "A zebrafish diary.", topic="day", wing="shop", now=time.time() - 3600)
    second.say("Order more tea.", session="new")
    converge(second, first)
    assert first.texts() == ["Order more tea.", "Use Redis for the carts."]
    assert "zebrafish" not in on_server()
    second.exchange.named = ["shop"]
    converge(second, first)
    assert len(first.texts()) == 4 and first.rows("SELECT 1 FROM diaries")


@pytest.mark.parametrize(
    ("folder", "remote", "named"),
    [
        ("ferns", None, ()),
        ("shop", None, ()),
        *(("shop", "https://example.com/me/shop", (n,)) for n in ("*", "shop")),
    ],
)
def test_a_side_project_stays_here_even_with_the_name_of_the_teams(machine, on_server, folder, remote, named):
    team, side = machine("shop"), machine(*named, folder=folder, remote=remote)
    team.say("Use Redis for the carts.")
    team.sync()
    side.say("A zebrafish.", session="s2")
    side.remember("Always feed the zebrafish.")
    side.sync()
    assert "zebrafish" not in on_server() and "ferns" not in on_server()
    assert len(side.texts()) == 2


def test_a_private_wing_that_is_merged_into_the_teams_keeps_its_past(machine, on_server):
    team, member = machine("shop"), machine()
    team.say("Use Redis for the carts.")
    converge(team, member)
    with member.palace.database.writing() as db:
        diary.write(db, "curator", "A zebrafish diary.", topic="day", wing="ferns", now=time.time() - 3600)
    merging.merge(member.palace, "ferns", "shop")
    member.sync()
    assert "zebrafish" not in on_server() and "ferns" not in on_server()


@pytest.mark.parametrize("by_colleague", [False, True])
def test_a_merge_keeps_back_no_backdated_fact_that_waits_to_be_pushed(machine, on_server, by_colleague):
    team, member = machine("shop"), machine()
    team.say("Use Redis for the carts.")
    converge(team, member)
    state_backdated(member, "teapots")
    state_backdated(member, "zebrafish", "ferns")
    merging.merge(member.palace, "ferns", "shop")
    if by_colleague:
        merging.merge(team.palace, "shop", "store")
    converge(team, member)
    assert "teapots" in on_server() and "zebrafish" not in on_server()


def test_a_merge_of_two_held_wings_sends_what_waited_in_either_and_neithers_past(machine, on_server):
    team, member = machine("*"), machine()
    team.say("Use Redis for the carts.")
    for each in (team, member):
        each.remember("Deploy on Tuesdays.", wing="store")
    for wing in ("shop", "store"):
        state_backdated(member, f"zebrafish of the {wing}", wing)
    converge(team, member)
    assert set(member.exchange.held()) == {"shop", "store"}
    state_backdated(member, "teapots")
    state_backdated(member, "kettles", "store")
    merging.merge(member.palace, "shop", "store")
    member.sync()
    assert "teapots" in on_server() and "kettles" in on_server() and "zebrafish" not in on_server()


def test_a_colleagues_merge_into_a_name_that_is_private_here_keeps_that_wings_past(machine, on_server):
    team, member = machine("shop"), machine()
    team.say("Use Redis for the carts.")
    converge(team, member)
    state_backdated(member, "zebrafish", "store")
    merging.merge(team.palace, "shop", "store")
    converge(team, member)
    assert set(member.exchange.held()) == {"store"} and "zebrafish" not in on_server()


def test_a_fork_joins_once_its_user_says_that_it_is_the_same_project(machine):
    team, fork = machine("shop"), machine("shop", remote="https://example.com/me/shop")
    team.say("Use Redis for the carts.")
    fork.say("Order more tea.", session="s2")
    converge(team, fork)
    assert "wing-use shop" in fork.exchange.warnings[0]
    with fork.palace.database.writing() as db:
        joining.choose(db, "shop")
    converge(fork, team)
    assert team.texts() == fork.texts() == ["Order more tea.", "Use Redis for the carts."]


def test_old_facts_that_are_imported_after_joining_stay_here_and_those_stated_since_go(machine, on_server):
    team, member = machine("shop"), machine()
    team.say("Use Redis for the carts.")
    converge(team, member)
    state_backdated(home := machine(), "zebrafish")
    import_facts(member, home)
    assert home.rows("SELECT object FROM facts") == member.sync().rows("SELECT object FROM facts") != []
    state_backdated(member, "teapots")
    member.sync()
    assert "zebrafish" not in on_server() and "teapots" in on_server()


@pytest.mark.parametrize("stated_first", [True, False])
def test_an_import_keeps_back_no_backdated_fact_that_waits_to_be_pushed(machine, on_server, stated_first):
    team, member, home = machine("shop"), machine(), machine()
    team.say("Use Redis for the carts.")
    converge(team, member)
    state_backdated(home, "zebrafish")
    steps = [lambda: state_backdated(member, "teapots"), lambda: import_facts(member, home)]
    for step in steps if stated_first else reversed(steps):
        step()
    member.sync()
    assert "teapots" in on_server() and "zebrafish" not in on_server()
    member.exchange.named = ["shop"]
    member.sync()
    assert "zebrafish" in on_server()


def test_an_excluded_wing_is_neither_pulled_nor_pushed_until_it_is_let_in_again(pair, on_server):
    one, other = pair
    one.say("An axolotl.", session="s0")
    converge(one, other)
    other.say("A zebrafish.", session="s2")
    other.exclude = [other.project]
    state_backdated(other, "teapots")
    one.say("Use Redis for the carts.")
    erase(one.palace, Order("forget", session="s0"))
    converge(one, other)
    assert "zebrafish" not in on_server() and "teapots" not in on_server()
    assert other.texts() == ["A zebrafish.", "An axolotl."]
    assert "`exclude` covers the wing 'shop'" in other.exchange.warnings[0]
    other.exclude = []
    converge(other, one)
    assert one.texts() == other.texts() == ["A zebrafish.", "Use Redis for the carts."]
    assert "teapots" in on_server() and not other.exchange.warnings


def test_the_server_hears_of_no_new_name_for_an_excluded_wing(pair, on_server):
    one, _ = pair
    one.say("Use Redis for the carts.")
    one.sync().exclude = [one.project]
    merging.merge(one.palace, "shop", "zebrafish")
    one.sync()
    assert "zebrafish" not in on_server()


def test_mining_files_keeps_back_no_statement_that_waits_to_be_pushed(machine, on_server):
    team, member = machine("shop"), machine()
    team.say("Use Redis for the carts.")
    converge(team, member)
    fact = {"subject": "shop", "predicate": "sells", "object": "teapots", "valid_from": "2020-01-01"}
    with member.palace.database.writing() as db:
        stated.add(db, KG_ADD.parse(fact), "shop", time.time())
    (readme := Path(member.project, "README.md")).write_text("The shop opens at nine.")
    assert (
        sum(batch.tally.stored for batch in Ingest(member.palace).file(readme, SOURCES[ProjectFiles.name]))
        == 1
    )
    member.sync()
    assert "teapots" in on_server()


def test_forgetting_a_shared_session_does_not_reach_into_another_machines_private_wing(pair):
    one, other = pair
    one.say("Use Redis for the carts.")
    with one.palace.filing() as filing:
        filing.file(
            Content("user", Kind.MESSAGE, "Water the ferns."), Origin(time.time(), None, "s1"), "garden"
        )
    converge(one, other)
    erase(other.palace, Order("forget", session="s1"))
    converge(other, one)
    assert one.texts() == ["Water the ferns."]


def test_a_limited_role_is_a_colleague_in_its_wing_and_sees_no_other(machine, role):
    owner = machine("*")
    owner.say("Use Redis for the carts.")
    salaries = owner.remember("The salaries.", wing="payroll")
    owner.sync()
    guest = machine("shop", "payroll", role=(name := role("contractor")))
    guest.say("Order more tea.", session="s2")
    converge(guest, owner)
    authors = "SELECT author FROM entries WHERE wing = 'shop'"
    assert (owner.rows(authors), guest.rows(authors)) == ([(name,), (None,)], [("admin",), (None,)])
    assert guest.palace.catalog.wing_sizes() == {"shop": 2}
    assert guest.exchange.warnings == ["this role may not use the wing 'payroll', so it is not shared"]
    with guest.server() as server:
        for table in ("wings", "items", "passages", "stillroom.holding('salari', '{payroll,shop}', 9)"):
            source = table if "." in table else f"stillroom.{table}"
            assert not server.connection.execute(f"SELECT 1 FROM {source} WHERE wing != 'shop'").fetchall()
        assert not server.connection.execute("SELECT * FROM stillroom.owning(%s)", (salaries,)).fetchall()
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            server.open_wing("payroll-2", [])


def test_a_read_only_role_pulls_and_keeps_its_own_work(machine, role, on_server):
    owner = machine("shop")
    owner.say("Use Redis for the carts.")
    owner.sync()
    reader = machine("shop", role=role("reader"))
    reader.say("A zebrafish.", session="s2")
    assert reader.sync().texts() == ["A zebrafish.", "Use Redis for the carts."]
    assert "zebrafish" not in on_server()


@pytest.mark.parametrize("password", ["se@cret-word", "se/cret-word", "se%zzcret-word"])
def test_a_password_that_was_not_escaped_is_not_quoted(postgres, password):
    with pytest.raises(StillroomError, match="as %XX") as refusal:
        connection.connect(f"postgresql://admin:{password}@{quote(str(postgres.folder), safe='')}/db")
    assert "cret-word" not in str(refusal.value)


def test_newer_tables_are_refused(machine, postgres, database):
    one = machine().sync()
    postgres.sql(database, "UPDATE stillroom.server SET version = 99")
    with pytest.raises(StillroomError, match="upgrade"):
        one.sync()
