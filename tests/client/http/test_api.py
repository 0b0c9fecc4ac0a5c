"""The operations as routes, and what a caller may do with them."""

import json
import re
import sqlite3
import sys
from contextlib import closing

import pytest

from stillroom import Client
from stillroom.http.permissions import Permissions, is_served
from stillroom.http.replies import Refused
from stillroom.local.keys import Access
from stillroom_events.home import Home
from stillroom_events.operations import OPERATIONS
from stillroom_events.operations.base import Reach
from tests.rig import Transcript

TOKEN = "ghp_" + "a1B2" * 9


def status(client, op, /, **arguments):
    reply = client.post(f"/api/{op}", content=json.dumps(arguments))
    assert reply.is_success or list(reply.json()) == ["error"]
    return reply.status_code


def test_a_route_returns_what_the_client_does(served, wing):
    note = served.call("remember", text="Ünïcode 记 stays as it is", wing=wing)
    served.call("drain")
    opened = served.call("get", drawer_id=note["drawer_id"])
    assert opened == Client(served.rig.home).call("get", drawer_id=note["drawer_id"])
    assert opened["drawer"]["text"] == "Ünïcode 记 stays as it is"
    assert served.http.post("/api/status").json()["wings"][wing] == 1


def test_the_spec_has_every_operation_with_its_schemas(served):
    paths = served.http.get("/openapi.json").json()["paths"]
    for name, operation in OPERATIONS.items():
        route = paths[f"/api/{name}"]["post"]
        body = route["requestBody"]["content"]["application/json"]["schema"]
        assert set(body["properties"]) == set(operation.request.model_fields)
        assert operation.result.__name__ in json.dumps(route["responses"]["200"])
    assert [served.http.get(page).status_code for page in ("/docs", "/redoc")] == [404, 404]


def test_the_servers_own_folder_is_not_the_callers_project(served):
    served.rig.cli("remember", "the quince is in the server's folder")
    served.call("remember", text="the quince is elsewhere", wing="orchard")
    assert served.call("remember", text="the quince is nowhere")["wing"] == "general"
    found = served.call("search", query="quince")["results"]
    assert {hit["wing"] for hit in found} == {"shop", "orchard", "general"}
    assert served.call("wake-up")["wing"] is None


@pytest.mark.parametrize(
    ("path", "body", "expected"),
    [
        ("search", f'{{"query": {TOKEN}', 400),
        ("search", b'{"query": "\xff"}', 400),
        ("search", "[" * 100_000, 400),
        ("search", '{"query": "a", "limit": 1' + "0" * 5000 + "}", 400),
        ("search", f'["{TOKEN}"]', 422),
        ("search", f'{{"query": "a", "limit": "{TOKEN}"}}', 422),
        ("search", f'{{"query": "a", "{TOKEN}": 1}}', 422),
        ("search", f'{{"query": "a", "since": "2026-01-01 {TOKEN}"}}', 422),
        ("search", '{"query": "a", "op": "stop", "request": 1, "self": 1}', 422),
        ("get", f'{{"drawer_id": "{TOKEN}"}}', 404),
        (TOKEN, "{}", 404),
    ],
    ids=range(11),
)
def test_bad_input_gets_one_line_that_quotes_no_secret(served, path, body, expected):
    reply = served.http.post(f"/api/{path}", content=body)
    assert reply.status_code == expected
    assert "\n" not in reply.json()["error"] and TOKEN.lower() not in reply.text.lower()


def test_what_steers_the_machine_is_refused(served, allowed):
    local = {name for name, operation in OPERATIONS.items() if operation.local}
    for name in local - {"diagnose", "events", "pause", "resume"}:
        assert status(served.http, name) == 403
    assert status(served.http, "key-add", name="mine") == 403
    assert status(served.http, "backup", path=str(allowed)) == 403
    assert status(served.http, "mine", discover=True) == 403
    assert status(served.http, "events") == 200


def test_every_argument_that_sounds_like_a_path_is_marked():
    named, described = (
        re.compile("path|dir|folder|file|project|cwd"),
        re.compile(r"\b(folders?|directory|a file)\b", re.I),
    )
    unmarked = [
        f"{name}.{key}"
        for name, operation in OPERATIONS.items()
        for key, field in operation.request.model_fields.items()
        if is_served(operation)
        and (named.search(key) or described.search(field.description))
        and not {Reach.PATH, Reach.PROJECT, Reach.MACHINE}
        & {m for m in field.metadata if isinstance(m, Reach)}
    ]
    # This one is looked up in the record. Only a recorded file of the permitted checkout is opened for it.
    assert unmarked == ["history.target"]


def test_no_folder_is_allowed_by_default_and_the_home_never_is(tmp_path):
    home = Home(tmp_path / "home")
    for folders, path in [([], "notes"), ([tmp_path], "home/api-key"), ([tmp_path], "")]:
        with pytest.raises(Refused):
            Permissions(home, folders).check(
                Access(False), OPERATIONS["mine"], {"paths": str(tmp_path / path)}
            )


def test_only_allowed_folders_are_mined_or_written(served, allowed, wing):
    root = served.rig.root
    outside = root / f"allowed-{wing}"
    Transcript(outside / "private.jsonl", "private", outside).user("the medlar is private")
    Transcript(allowed / "plain" / "open.jsonl", wing, outside).user("the medlar is for everyone")
    (allowed / "door").symlink_to(outside)
    (allowed / "nested" / "deep").mkdir(parents=True)
    (allowed / "nested" / "deep" / "python").symlink_to(outside / "private.jsonl")
    (allowed / "relay").mkdir()
    (allowed / "relay" / "inner").symlink_to(allowed / "nested")
    (allowed / "plain" / "python3").symlink_to(sys.executable)

    ways_out = [
        outside,
        f"{allowed}/../../{outside.name}",
        allowed / "door",
        allowed / "nested",
        allowed / "relay",
    ]
    for path in map(str, [*ways_out, root / "absent", "plain", "~", f"{allowed}/\0"]):
        assert status(served.http, "mine", paths=[str(allowed / "plain"), path]) == 403, path
        assert status(served.http, "mine", paths=path) == 403
        assert status(served.http, "export", directory=path) == 403
        assert served.http.post("/mine", content=json.dumps({"dir": path})).status_code == 403
    assert served.call("search", query="medlar")["results"] == []

    assert served.call("mine", paths=[str(allowed / "plain")], wing=wing)["stored"] == 1
    assert served.call("export", directory=str(allowed / "out"), wing=wing)["drawers"] == 1


def test_a_projects_files_are_read_only_where_that_is_allowed(served, allowed):
    for project in (allowed, served.rig.project):
        (project / "project-context").mkdir()
        (project / "project-context" / "GLOSSARY.md").write_text(f"A loquat is a job in {project.name}.")
    assert allowed.name in served.call("wake-up", project=str(allowed))["text"]
    for nowhere in ({}, {"wing": "shop"}, {"project": None}, {"project": None, "wing": None}):
        assert "loquat" not in served.call("wake-up", **nowhere)["text"]
    for project in (str(served.rig.project), "", "."):
        assert status(served.http, "wake-up", project=project) == 403


def test_a_project_in_a_checkout_that_is_not_allowed_is_refused(tmp_path):
    (tmp_path / ".git").mkdir()
    permissions = Permissions(Home(tmp_path / "home"), [tmp_path / "docs"])
    with pytest.raises(Refused, match="checkout"):
        permissions.check(Access(False), OPERATIONS["wake-up"], {"project": str(tmp_path / "docs")})


def test_a_read_only_key_reads_and_changes_nothing(served, reader, wing):
    drawer = served.call("remember", text="We always deploy the sloe on Tuesdays.", wing=wing)["drawer_id"]
    served.call("drain")

    def held():
        with closing(sqlite3.connect(served.rig.home / "palace.sqlite3")) as db:
            tables = [
                db.execute(f"SELECT * FROM {name}").fetchall() for name in ("drawers", "facts", "projects")
            ]
        return tables, sorted(served.rig.home.glob("contexts/*")), sorted(served.rig.home.glob("events/*"))

    before = held()
    assert [client.get("/api/access").json() for client in (reader, served.http)] == [
        {"read_only": True, "name": "reader"},
        {"read_only": False, "name": None},
    ]
    samples = {"drawer_id": drawer, "wing": wing}
    for name, operation in OPERATIONS.items():
        fields = operation.request.model_fields
        given = {
            key: samples.get(key, "sloe") for key in fields if key in samples or fields[key].is_required()
        }
        answer = status(reader, name, **given)
        assert (answer == 403) == (operation.access != "read" or not is_served(operation)), name
        if "session" in fields:
            status(reader, name, **{**given, "session": wing})
    assert status(reader, "wake-up", wing=wing, session=wing) == 403
    for method, path in [
        ("POST", "/memory"),
        ("PATCH", f"/memory/{drawer}"),
        ("DELETE", f"/memory/{drawer}"),
    ]:
        assert reader.request(method, path, json={"content": "changed"}).status_code == 403
    assert held() == before


def test_opening_a_drawer_counts_as_a_use_unless_the_key_is_read_only(served, reader, wing):
    ids = [served.call("remember", text=text, wing=wing)["drawer_id"] for text in ("looked at", "used")]
    for client, drawer_id in zip((reader, served.http), ids, strict=True):
        assert status(client, "get", drawer_id=drawer_id) == 200
    served.call("decay")  # It stores the uses that the worker has noted.
    uses = {drawer["text"]: drawer["uses"] for drawer in served.call("drawers", wing=wing)["drawers"]}
    assert uses == {"looked at": 0, "used": 1}


def test_the_status_follows_the_kind_of_failure_and_not_its_wording(served, wing):
    assert status(served.http, "search", query="a", without="absent") == 400
    assert status(served.http, "kg-invalidate", subject="a", predicate="b", object="c", wing=wing) == 404
    # The worker expects no folder where a session's log should be.
    (blocked := served.rig.home / "events" / f"{wing}.jsonl").mkdir()
    try:
        assert status(served.http, "feed", session=wing) == 500
    finally:
        blocked.rmdir()
