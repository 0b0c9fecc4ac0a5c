"""Exclusion by path: how an entry may be written, and what a session elsewhere leaves out."""

import json

import pytest

from stillroom_events.exclusion import is_excluded
from stillroom_events.home import Home
from stillroom_events.wire.captures import used_tool
from stillroom_hooks.actions.screening import screened
from stillroom_hooks.session import Session
from stillroom_palace.palace import Palace
from stillroom_palace.transfer.ingest import Ingest
from stillroom_palace.transfer.screening import Screen
from stillroom_palace.transfer.sources import SOURCES


@pytest.fixture
def top(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("clients/acme", "clients/acme-fans", "shop"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "clients/acme/plan.md").write_text("merger")
    (tmp_path / "shop/link.md").symlink_to(tmp_path / "clients/acme/plan.md")
    return tmp_path


@pytest.mark.parametrize(
    "entry",
    [
        *("~/clients/acme/**", "~/clients/acme/*", "~/clients/acme/", "./clients/acme", "../clients/acme"),
        *("$HOME/clients/acme", "${HOME}/clients/{acme,zeta}", "**/acme/**", "~/clients/**/acme", " Acme "),
        *("$NOT_SET_ANYWHERE/acme", "~/shop/../clients//acme", "clients\\acme"),
    ],
)
def test_an_entry_covers_its_folder_however_it_is_written(top, entry):
    assert all(
        is_excluded(str(top / path), [entry]) for path in ("clients/acme", "clients/acme/a", "shop/link.md")
    )
    assert not any(is_excluded(str(top / path), [entry]) for path in ("clients", "clients/acme-fans", "shop"))


def by_hook(top, cwd, name, arguments, output):
    session = Session(Home(top / "home"), "claude-code", "s", str(top / "shop"), {"exclude": "acme"})
    return str(
        list(map(vars, screened(session, [used_tool("c", name, arguments, output, failed=False)], str(cwd))))
    )


def by_transcript(top, cwd, name, arguments, output):
    palace, path = Palace(Home(top / "home")), top / "s.jsonl"
    for role, folder, block in (
        ("user", top / "shop", {"type": "text", "text": "Have a look."}),
        ("assistant", cwd, {"type": "tool_use", "id": "c", "name": name, "input": arguments}),
        ("user", cwd, {"type": "tool_result", "tool_use_id": "c", "content": output}),
    ):
        row = {"type": role, "sessionId": "s", "cwd": str(folder), "message": {"content": [block]}}
        with path.open("a") as file:
            file.write(json.dumps(row) + "\n")
        list(Ingest(palace, screen=Screen(["acme"])).file(path, SOURCES["claude-code"]))
    with palace.database.reading() as db:
        stored = str([text for (text,) in db.execute("SELECT text FROM drawers")])
    palace.close()
    return stored


@pytest.mark.parametrize("route", [by_hook, by_transcript])
@pytest.mark.parametrize(
    ("cwd", "name", "arguments"),
    [
        ("shop", "Read", {"file_path": "~/clients/acme/plan.md"}),
        ("shop", "Read", {"file_path": "link.md"}),
        ("shop", "Write", {"file_path": "../clients/acme/new plan.md", "content": "merger"}),
        ("shop", "Grep", {"pattern": "merger", "path": "../clients/acme"}),
        ("shop", "Bash", {"command": "cd ../clients && cd acme && cat plan.md"}),
        ("shop", "Bash", {"command": 'cat "$HOME"/clients/*/plan.md'}),
        ("shop", "Bash", {"command": "python -c \"print(open('link.md').read())\""}),
        ("clients/acme", "Bash", {"command": "make merger"}),
    ],
)
def test_a_call_that_touches_an_excluded_path_is_left_out_with_its_result(top, route, cwd, name, arguments):
    stored = route(top, top / cwd, name, arguments, "merger")
    assert "merger" not in stored and name not in stored


@pytest.mark.parametrize("route", [by_hook, by_transcript])
def test_a_search_from_above_keeps_only_the_other_files_lines(top, route):
    output = "../clients/acme/plan.md:1:merger\n../clients/acme-fans/a.md:1:posters\n"
    stored = route(top, top / "shop", "Bash", {"command": "grep -rn acme .."}, output)
    assert "posters" in stored and "merger" not in stored
