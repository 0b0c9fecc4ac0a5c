"""What a Markdown tree shows, and what a person sets in it, outlasts mining and exporting again."""

import re

import pytest
import yaml

from stillroom_events.errors import StillroomError
from stillroom_events.operations.graph import KgAdd, TunnelAdd
from stillroom_palace.knowledge import derived, notes
from stillroom_palace.knowledge.curation import conflicts
from stillroom_palace.knowledge.graph import stated, tunnels
from stillroom_palace.store import wings
from stillroom_palace.transfer.exporting import export
from stillroom_palace.upkeep import standing
from tests.palace.transfer.test_export import MARCH, drawers, files, forget, mine, noted, say, select, write

FACTS = (
    "SELECT fact_id, object, wing, valid_from, ended_at, drawer_id FROM dated_facts WHERE origin = 'stated'"
)
OUTDATED = "SELECT DISTINCT kind FROM outdated JOIN drawers d ON d.id = drawer JOIN entries e ON e.id = entry"
LONG = "We use npm for packages. " + "Some background follows here. " * 40


def state_facts(palace, source=None):
    with palace.database.writing() as db:
        stated.add(
            db, KgAdd(subject="Billing", predicate="owned_by", object="Priya", source=source), "shop", MARCH
        )
        stated.set_value(db, "staging.host", "stg6 -->\n```", "shop", MARCH)
        stated.set_value(db, "staging.host", "stg7", "shop", MARCH + 9)
        stated.set_value(db, "region", "eu", "without drawers", MARCH)


def set_fields(out, **values):
    (file,) = out.glob("wings/*/*/drawers/*.md")
    for name, value in values.items():
        file.write_text(re.sub(f"(?m)^{name}: .*", f"{name}: {value}", file.read_text()))
    return file


def test_a_tree_that_moves_to_another_palace_loses_nothing(palace, new_palace, out):
    first, second, long = say(palace, "The timeout is 30s.", "The timeout is 60s.", LONG)
    say(palace, "Tokens expire hourly", wing="billing", room="auth")
    state_facts(palace, first)
    conflicts.settle(palace, conflicts.check(palace).conflicts[0].conflict_id, first)
    standing.rate(palace, second, "useful", MARCH)
    standing.pin(palace, long, pinned=True)
    with palace.database.writing() as db:
        tunnels.add(db, TunnelAdd(room="conversation", to_wing="billing", to_room="auth"), "shop")
    while derived.catch_up(palace):
        pass
    export(palace, out, "markdown")
    before = files(out)

    mine(copy := new_palace(), out)
    while derived.catch_up(copy):
        pass
    assert select(copy, FACTS) == select(palace, FACTS) and len(select(copy, FACTS)) == 4
    assert not export(copy, out, "markdown").warnings
    assert files(out) == before and not noted(copy)


def test_facts_stay_in_a_tree_until_they_are_mined_or_forgotten(palace, new_palace, out):
    state_facts(palace)
    export(palace, out, "markdown")
    assert export(new_palace(), out, "markdown").files_kept == ["reference.md"]
    forget(palace, pattern="Priya")
    assert mine(palace, out).stored == 0
    assert not export(palace, out, "markdown").warnings
    assert not re.search("(?i)priya", text := (out / "reference.md").read_text()) and "stg7" in text


def test_an_export_of_one_wing_has_no_other_wings_facts(palace, out):
    say(palace, "Hello")
    state_facts(palace)
    export(palace, out, "markdown", "shop")
    assert "region" not in (text := (out / "reference.md").read_text()) and "Priya" in text


@pytest.mark.parametrize("damage", ['"subjet":', '"subject"'])
def test_a_damaged_fact_is_named_and_its_file_kept(palace, new_palace, out, damage):
    state_facts(palace)
    export(palace, out, "markdown")
    write(out, {"reference.md": (out / "reference.md").read_text().replace('"subject":', damage, 1)})
    with pytest.raises(StillroomError, match=r"reference.md: line \d+: the export's comment is damaged"):
        mine(copy := new_palace(), out)
    assert len(select(copy, FACTS)) == 3
    assert export(copy, out, "markdown").files_kept == ["reference.md"]


@pytest.mark.parametrize(
    ("name", "value", "ends"),
    [
        ("valid_until", "2026-04-01", True),
        ("valid_until", "1 April 2026", True),
        ("superseded_by", "the pnpm note", True),
        ("valid_until", "2199-01-01", False),
        ("superseded_by", "N/A", False),
    ],
)
def test_an_end_that_is_set_in_a_drawer_file_counts_and_stays(palace, out, name, value, ends):
    say(palace, LONG)
    export(palace, out, "markdown")
    file = set_fields(out, **{name: value})
    export(palace, out, "markdown")
    mine(palace, out)
    assert select(palace, OUTDATED) == [("message",)] * ends
    assert not export(palace, out, "markdown").warnings
    assert str(yaml.safe_load(file.read_text().split("\n---\n")[0])[name]) == value
    forget(palace, wing="shop")
    assert mine(palace, out).stored == 0
    export(palace, out, "markdown")
    assert not file.exists()


def test_the_exports_own_validity_ends_nothing_and_follows_the_palace(palace, new_palace, out):
    _, later = say(palace, LONG, "Switch to pnpm.")
    export(palace, out, "markdown")
    assert later in set_fields(out).read_text()
    mine(copy := new_palace(), out)
    assert select(copy, OUTDATED) == []
    forget(palace, drawer_ids=[later])
    export(palace, out, "markdown")
    assert later not in set_fields(out).read_text()


def test_a_placeholder_names_no_successor(palace, out):
    empty = ['"-"', "—", "N/A", "n.a.", "TBD", "(none)", "None yet", "false", '"[[]]"', "<id>", "?"]
    named = ["none-left.md", '"[[ADR 7]]"', "current.md", "no more Redis", "新方案", "12"]
    for n, value in enumerate(empty + named):
        write(
            out,
            {f"wings/a/drawers/{n}.md": f"---\nvalid_until: N/A\nsuperseded_by: {value}\n---\nOf {value}"},
        )
    assert mine(palace, out).stored == len(empty + named)
    outdated = select(palace, "SELECT text FROM drawers JOIN outdated ON drawer = id")
    assert set(outdated) == {(f"Of {value}",) for value in named}


@pytest.mark.parametrize("project_first", [True, False])
def test_a_typed_wing_and_its_project_are_one_wing(palace, out, project_first):
    write(out, {"wings/My Shop/facts.md": "- by hand", "wings/my-shops/facts.md": "- elsewhere"})
    steps = [
        lambda: notes.remember(palace, "A note", wing=None, room="notes", project="/src/my-shop", now=MARCH),
        lambda: mine(palace, out),
    ]
    for step in steps if project_first else reversed(steps):
        step()
    with palace.database.reading() as db:
        own = wings.find(db, "/src/my-shop")
    assert {text for text, wing, *_ in noted(palace) if wing == own} == {"A note", "by hand"}
    forget(palace, wing=own)
    write(out, {"wings/my-shops/facts.md": "- elsewhere\n"})
    assert mine(palace, out).stored == 0


def test_exported_wings_with_alike_names_stay_apart(palace, new_palace, out):
    for wing in ("my-shop", "my_shop", "My-Shop"):
        say(palace, f"In {wing}", wing=wing)
    export(palace, out, "markdown")
    write(out, {"wings/my_shop/a.md": "by hand"})
    mine(copy := new_palace(), out)
    assert {note[:2] for note in noted(copy)} == {("by hand", "my_shop")}
    assert set(drawers(copy)) > set(drawers(palace))


def test_a_few_bad_dates_are_named_and_the_rest_counted(palace, out):
    write(out, {"wings/a/facts.md": "".join(f"- 0{day}/01/2026 item\n" for day in range(2, 7)) + "- sound"})
    with pytest.raises(StillroomError, match=r"line 1: .*line 2: .*line 3: [^:]*; and 2 more in this file"):
        mine(palace, out)
    assert [text for text, *_ in noted(palace)] == ["sound"]


@pytest.mark.parametrize(
    ("opening", "day"),
    [
        *((marks, "2026-03-13") for marks in ("- [x] ", "- [ ] **", "1. [X] ", "- ✅ ", "- ~~", "> ")),
        *((words, "2025-01-01") for words in ("- [x] due ", "- x ", "- >=", "- [1] ")),
    ],
)
def test_a_date_behind_a_tasks_box_is_the_items_own(palace, out, opening, day):
    write(out, {"wings/a/facts.md": f"---\ndate: 2025-01-01\n---\n{opening}2026-03-13 done"})
    mine(palace, out)
    assert [note[-1] for note in noted(palace)] == [day]
