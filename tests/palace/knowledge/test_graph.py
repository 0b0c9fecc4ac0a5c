"""What the graph learns from sessions, and what survives a rebuild."""

import time

import pytest

from stillroom_events.home import Home
from stillroom_events.operations.graph import KgAdd, KgInvalidate, TunnelAdd
from stillroom_palace.knowledge import derived
from stillroom_palace.knowledge.calls import packages, shell
from stillroom_palace.knowledge.graph import diary, entities, facts, queries, stated, traversal, tunnels
from stillroom_palace.palace import Palace
from tests.palace.sessions import MORNING, Sessions, edit, fail, run, said, tool


@pytest.fixture
def sessions(tmp_path):
    palace = Palace(Home(str(tmp_path / "home")))
    yield Sessions(palace)
    palace.close()


def everything(sessions):
    with sessions.palace.database.reading() as db:
        return facts.select(db, "1 ORDER BY valid_from, fact_id", {})


def holding(sessions, predicate):
    return {fact.object for fact in everything(sessions) if fact.predicate == predicate and not fact.valid_to}


@pytest.mark.parametrize("backwards", [False, True])
def test_only_what_succeeded_counts_as_done_in_any_order_of_arrival(sessions, backwards):
    sessions.file(
        edit("src/orders.py"),
        edit("src/failed.py", output="String to replace not found", failed=True),
        edit("src/refused.py", output="The user doesn't want to proceed with this tool use.", failed=True),
        run("cd api && uv add 'redis[hiredis]>=5' left-pad && ls"),
        fail("npm install nosuch", "npm error 404 nosuch is not in this registry"),
        run("pip install ghost | tail -1", "ERROR: No matching distribution found for ghost"),
        run("uv remove left-pad"),
        run("git commit -m 'Add refunds; npm i x'", "[main 1a2b3c4] Add refunds\n 1 file changed"),
        run("cat notes.txt", "[main 9999999] Somebody else's commit"),
        backwards=backwards,
    )
    assert holding(sessions, "edited") == {"file:shop/src/orders.py"}
    assert holding(sessions, "depends_on") == {"package:redis"}
    assert holding(sessions, "ran") == {"command:uv add", "command:uv remove", "command:git commit"}
    assert holding(sessions, "committed") == {"commit:1a2b3c4"}
    assert holding(sessions, "met_error") == {
        "error:npm error 404 nosuch is not in this registry",
        "error:ERROR: No matching distribution found for ghost",
    }
    assert all(fact.drawer_id for fact in everything(sessions))


def test_a_patch_edits_each_of_its_files(sessions):
    patch = "*** Update File: a.py\n@@\n-old\n+new\n*** Add File: src/b.py\n+born\n*** End Patch"
    sessions.file(tool("apply_patch", "Done", False, file_path="a.py", input=patch))
    assert holding(sessions, "edited") == {"file:shop/a.py", "file:shop/src/b.py"}


def test_silence_is_success_only_once_the_agent_goes_on_and_a_late_failure_overrules_it(sessions):
    call, failure = fail("make", "make: nothing of that name here")
    sessions.file([call])
    assert holding(sessions, "ran") == set()
    sessions.file(said("assistant", "Built."))
    assert holding(sessions, "ran") == {"command:make"}
    sessions.file([failure], run("tsc")[:1], said("user", "Stop that."))
    assert holding(sessions, "ran") == set()


@pytest.mark.parametrize(
    ("line", "added"),
    [
        ("pnpm add -D @types/node@20 zod 2>&1", ["@types/node", "zod"]),
        ("python3 -m pip install -r requirements.txt --upgrade pip httpx==0.27", ["httpx"]),
        ("cargo add serde --features derive", ["serde"]),
        ("go get github.com/lib/pq@v1.10.9", ["github.com/lib/pq"]),
        ("npm install -g typescript; cargo install ripgrep; pip install -e .; npm install", []),
        ("echo 'npm install a' # b\ncat > x <<'EOF'\nnpm install c\nEOF", []),
        ("which jq || pip install jq", []),
        ("pip install 'unclosed", []),
    ],
)
def test_a_dependency_is_a_package_that_a_manager_was_given_by_name(line, added):
    assert [name for command in shell.parse(line).commands for name in packages.added(command)] == added


def test_a_replaced_decision_has_ended_and_names_its_successor(sessions):
    sessions.file(said("user", "We decided to use MongoDB for orders."))
    sessions.file(said("user", "We decided to use PostgreSQL for orders."), session="s2")
    with sessions.palace.database.writing() as db:
        db.execute("INSERT OR REPLACE INTO supersessions (drawer, start, successor) VALUES (1, 0, 2)")
        ids = entities.decisions_naming(db, "Orders", "shop")
        (then,), (now,) = (queries.about(db, ids, "shop", at, 10) for at in (MORNING, time.time()))
        assert entities.decisions_naming(db, "order", "shop") == []
    assert "MongoDB" in then.object and "PostgreSQL" in now.object
    assert (then.valid_to, then.superseded_by) == (now.valid_from, f"drawer:{now.drawer_id}")


def test_a_drawer_shows_what_curation_made_of_it(sessions):
    sessions.file(said("user", "First words."), said("user", "First words!"))
    with sessions.palace.database.writing() as db:
        db.execute(
            "INSERT OR REPLACE INTO appraisals (drawer, category, importance) VALUES (2, 'pattern', 0.15)"
        )
        db.execute("INSERT OR REPLACE INTO likenesses VALUES (2, 1, 'duplicates', 0.99)")
        first, second = (
            f"drawer:{row[0]}" for row in db.execute("SELECT drawer_id FROM drawers ORDER BY id")
        )
        found = queries.about(db, queries.resolve(db, second, "shop"), "shop", time.time(), 10)
    assert {fact.predicate: fact.object for fact in found} == {
        "has_category": "pattern",
        "has_importance": "0.15",
        "duplicates": first,
    }


def test_a_rebuild_gives_the_same_graph_and_keeps_what_people_added(sessions):
    sessions.file(
        run("uv add redis celery"), edit("auth.py"), said("user", "We decided to use Redis for jobs.")
    )
    sessions.file(edit("login.py"), wing="blog", session="s2")
    now = time.time()
    with sessions.palace.database.writing() as db:
        stated.add(db, KgAdd(subject="jobs", predicate="owned by", object="person:Ana"), "shop", now - 2)
        stated.set_value(db, "region", "eu", "shop", now - 1)
        stated.invalidate(
            db, KgInvalidate(subject="shop", predicate="depends_on", object="Celery"), "shop", now
        )
        entities.add_alias(db, "the cache", "redis")
        tunnel = tunnels.add(db, TunnelAdd(room="auth.py", to_wing="blog", to_room="login.py"), "shop")
        entry = diary.write(db, "reviewer", "All quiet.", topic="general", wing="shop", now=now)
    before = everything(sessions)
    with sessions.palace.database.writing() as db:
        facts.add(db, "cluster:1", "has_size", "3", origin="garden", wing="shop")
        db.execute("DELETE FROM statements")

    derived.start_again(sessions.palace)
    assert {fact.origin for fact in everything(sessions)} == {"stated"}
    sessions.settle()
    assert everything(sessions) == before and holding(sessions, "decided")
    with sessions.palace.database.reading() as db:
        assert [fact.object for fact in facts.current(db, "shop", 8)] == ["eu", "person:Ana"]
        assert entities.find(db, "The Cache", "shop") == ["package:redis"]
        assert (tunnels.find(db), diary.read(db)) == ([tunnel], [entry])
        assert db.execute("SELECT 1 FROM meta WHERE key = 'embedding_rules'").fetchone()


def test_derived_rows_go_with_their_drawers_and_stated_facts_stay(sessions):
    sessions.file(fail("make", "fatal: the spline is bent"), run("uv remove a"), run("tsc")[:1])
    with sessions.palace.database.writing() as db:
        facts.add(db, "spline", "is", "bent", origin="stated", source=1)
        db.execute("DELETE FROM entries")
        for table in ("runs", "removals", "open_calls"):
            assert not db.execute(f"SELECT 1 FROM {table}").fetchall()
    assert [(fact.subject, fact.drawer_id) for fact in everything(sessions)] == [("spline", None)]


def test_a_walk_crosses_tunnels_and_keeps_to_its_bounds(sessions):
    sessions.file(edit("src/auth.py"), edit("src/tokens.py"), run("pytest"))
    sessions.file(edit("src/unrelated.py"), run("pytest"), session="s2")
    sessions.file(edit("lib/auth.py"), run("pytest"), session="s3", wing="blog")

    def walk(start, max_hops, limit=50):
        with sessions.palace.database.reading() as db:
            assert [(tunnel.room, tunnel.wings) for tunnel in tunnels.find(db)] == [
                ("auth.py", ["blog", "shop"])
            ]
            found = traversal.traverse(db, start, wing="shop", max_hops=max_hops, limit=limit, at=time.time())
        return {node.name: node.hops for node in found.nodes}, found.truncated

    assert walk("src/auth.py", 1) == ({"file:shop/src/auth.py": 0, "session:s1": 1}, False)
    reached, _ = walk("src/auth.py", 10)
    assert reached["file:shop/src/tokens.py"] == 2 and "session:s2" not in reached
    assert walk("room:auth.py", 2)[0]["file:blog/lib/auth.py"] == 2
    reached, truncated = walk("src/auth.py", 10, limit=3)
    assert len(reached) == 3 and truncated


def test_a_program_a_file_and_an_error_are_each_one_entity_however_they_were_reached(sessions):
    missing = "ModuleNotFoundError: No module named 'ledger'"
    sessions.file(
        *(run(f"{python} build.py") for python in ("python", "python3", "python3.12")),
        *(edit(f"/w/shop{tree}/app.py") for tree in ("", "/.worktrees/fix", "/.claude/worktrees/agent-1")),
        *(fail("make", f"{job}{missing}") for job in ("", "[CI/test-1]   | ", "web-1  | ")),
        *(fail("ty", f"{shell} command not found: ty") for shell in ("zsh:1:", "(eval):1:")),
    )
    assert holding(sessions, "ran") == {"command:python"}
    assert holding(sessions, "edited") == {"file:/w/shop/app.py"}
    assert holding(sessions, "met_error") == {f"error:{missing}", "error:command not found: ty"}


def test_a_stated_is_a_leads_to_an_entity_that_a_walk_goes_on_from(sessions):
    with sessions.palace.database.writing() as db:
        for subject, object in (("ledger", "service"), ("service", "deployable")):
            facts.add(db, subject, "is_a", object, origin="stated")
        walk = traversal.traverse(db, "ledger", wing=None, max_hops=2, limit=10, at=time.time())
    assert [node.name for node in walk.nodes] == ["ledger", "service", "deployable"]


@pytest.mark.parametrize(
    ("words", "kept"),
    [
        (("db", "has password", "swordfish"), "[masked:password]"),
        (("app", "stores_secret", "Vault"), "Vault"),
        (("api", "authorization", "OAuth2"), "OAuth2"),
        (("password", "is", "hashed with argon2"), "hashed with argon2"),
        (("STRIPE_API_KEY", "is", "a1B2c3d4e5"), "[masked:secret]"),
        (("key:prod", "has_value", "a1B2c3d4e5" * 3), "a1B2c3d4e5" * 3),
        (("password", "is", "hashed"), "hashed"),
        (("password", "stored_in", "vault2"), "vault2"),
        (("orders", "primary_key", "order_id2024"), "order_id2024"),
    ],
)
def test_an_object_is_masked_by_what_names_it_and_its_fact_can_be_ended(sessions, words, kept):
    triple = dict(zip(("subject", "predicate", "object"), words, strict=True))
    with sessions.palace.database.writing() as db:
        fact, _ = stated.add(db, KgAdd(**triple), "shop", MORNING)
        assert fact.object == kept and stated.add(db, KgAdd(**triple), "shop", MORNING + 1) == (fact, True)
        (ended,) = stated.invalidate(db, KgInvalidate(**triple), "shop", MORNING + 2)
    assert ended.fact_id == fact.fact_id and ended.valid_to
