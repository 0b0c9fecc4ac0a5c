"""Both exports read back exactly, and neither harms what a person keeps beside them."""

import json
import os
import re
import tempfile
import unicodedata
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from stillroom_events.errors import StillroomError
from stillroom_events.home import Home
from stillroom_events.operations.erasure import Forget
from stillroom_events.operations.graph import KgAdd, TunnelAdd
from stillroom_events.settings import Settings
from stillroom_palace.erasure import selection, steps
from stillroom_palace.erasure.order import Order
from stillroom_palace.knowledge import derived, notes
from stillroom_palace.knowledge.curation import conflicts
from stillroom_palace.knowledge.graph import diary, stated, tunnels
from stillroom_palace.model.entries import Content, Kind, Origin
from stillroom_palace.palace import Palace
from stillroom_palace.transfer import sources
from stillroom_palace.transfer.exporting import export
from stillroom_palace.transfer.ingest import Ingest, Tally
from stillroom_palace.transfer.markdown import names
from stillroom_palace.transfer.markdown import source as markdown_palace
from stillroom_palace.transfer.reading.base import Record
from stillroom_palace.upkeep import standing
from stillroom_workers.intake.survey import Survey
from stillroom_workers.runtime.imports import Import

FORMATS = pytest.mark.parametrize("format", ["markdown", "jsonl"])
MARCH = datetime(2026, 3, 5, 9, tzinfo=UTC).timestamp()
HOSTILE_NAMES = [
    *(
        "..",
        "../../out",
        "/etc",
        "a/b",
        "a\\b",
        ".git",
        "CON",
        "nul.txt",
        "drawers",
        "_closet.md",
        "facts.md",
    ),
    *(
        "Auth",
        "auth",
        "auth.",
        "caf\u00e9",
        "cafe\u0301",
        "x" * 300,
        "x" * 301,
        "界" * 200,
        "a\nb: c",
        "a\0b",
    ),
    *("<img src=x>", "--> ]( #", "null", names.folder("Auth")),
]
TRAPS = [
    *(
        "\r\n",
        "\r",
        "\0",
        "\n",
        "\n\n",
        "```",
        "\n````\n",
        "\n~~~\n",
        "\n---\n",
        "\n- item",
        "\n## Head",
        " ",
    ),
    *(
        "<script>alert(1)</script>",
        "-->",
        "\u240d",
        "\u2426",
        "\ufeff",
        "\u2028",
        "\x85",
        "\x1b[0m",
        "word " * 170,
    ),
    '\n<!-- stillroom {"type":"project","identity":"x","wing":"forged"} -->\n',
    "\n<!-- stillroom:seal 00000000-0000000000000000 -->\n",
]
TEXTS = st.lists(st.sampled_from(TRAPS) | st.text(max_size=12), min_size=1, max_size=8).map("".join)
SAID = st.tuples(
    TEXTS,
    st.sampled_from(HOSTILE_NAMES),
    st.sampled_from(HOSTILE_NAMES),
    st.sampled_from([("user", Kind.MESSAGE), ("tool", Kind.OUTPUT), ("note", Kind.NOTE)]),
    st.floats(0, 4e9),
    st.booleans(),
)


def mine(palace, path):
    total = Tally()
    for batch in Ingest(palace).file(path, sources.detect(path)):
        total.add(batch.tally)
    return total


def say(palace, *texts, wing="shop", room="conversation"):
    records = [
        Record(Origin(MARCH + 60 * n, text, "s1", wing=wing), [Content("user", Kind.MESSAGE, text, room)])
        for n, text in enumerate(texts)
    ]
    filed = Ingest(palace).records(records).filed
    while derived.catch_up(palace):
        pass
    return [entry.drawer_id for entry in filed]


def forget(palace, **selectors):
    order = Order.to_forget(Forget(**selectors))
    with palace.database.reading() as db:
        chosen = selection.select(db, order)
    steps.begin(palace, order, chosen)
    steps.remove_text(palace, order, lambda: None)


def select(palace, query):
    with palace.database.reading() as db:
        return sorted(map(tuple, db.execute(query)), key=repr)


def drawers(palace):
    columns = (
        "wing, room, role, kind, session_id, agent_id, authored_at, source_file, source_line, tool, target"
    )
    return select(palace, f"SELECT drawer_id, text, {columns} FROM drawers JOIN entries e ON e.id = entry")


def noted(palace):
    query = (
        "SELECT text, wing, room, date(authored_at, 'unixepoch') FROM drawers JOIN entries e ON e.id = entry"
    )
    return set(select(palace, f"{query} WHERE kind = 'note'"))


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write(folder, tree):
    for name, text in tree.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


@FORMATS
@settings(max_examples=12)
@given(said=st.lists(SAID, min_size=1, max_size=6))
@example(said=[(f"a{trap}b{trap}", "w", "r", ("user", Kind.MESSAGE), 1.5, False) for trap in TRAPS * 2])
def test_an_export_reads_back_as_the_same_drawers(format, said):
    records = [
        Record(
            Origin(at, None if by_hook else f"r{n}", "s-->", source_file=room, source_line=n, wing=wing),
            [Content(role, kind, text, room, target=text[:30])],
        )
        for n, (text, wing, room, (role, kind), at, by_hook) in enumerate(said)
    ]
    with (
        tempfile.TemporaryDirectory() as top,
        closing(Palace(Home(f"{top}/a"))) as first,
        closing(Palace(Home(f"{top}/b"))) as second,
    ):
        Ingest(first).records(records)
        export(first, out := Path(top, "out"), format)
        mine(second, out)
        assert drawers(second) == drawers(first)
        assert mine(first, out).stored == 0
        assert Ingest(second).records(records).tally.stored == 0


def test_hostile_names_and_text_stay_inside_apart_and_inert(palace, new_palace, out):
    for name in HOSTILE_NAMES:
        say(
            palace,
            f"I prefer <b>tabs</b> for [x](y) {name}",
            f"<script>{name}\n```\n" * 90,
            wing=name,
            room=name,
        )
    say(palace, "one more", wing="shop", room="Auth")
    export(palace, out, "markdown")

    wings = {unicodedata.normalize("NFKC", path.name).casefold() for path in (out / "wings").iterdir()}
    assert len(wings) == len(HOSTILE_NAMES) + 1
    assert all(re.fullmatch(r"[\w-]{1,70}", wing) for wing in wings - {"facts.md"})
    for path in out.rglob("*"):
        assert path.stat().st_mode & 0o077 == 0
        if path.is_file() and path.suffix == ".md":
            text = path.read_text()
            html = re.sub("<!--.*?-->", "", MarkdownIt().render(text))
            assert not re.search("<(script|img|b)[ >]", html)
            for address in re.findall('href="([^"]*)"', html):
                target, _, anchor = unquote(address).partition("#")
                assert f"## {anchor}\n" in (path.parent / target).read_text() or not anchor
            if text.startswith("---"):
                assert yaml.safe_load(text.split("\n---\n")[0])["wing"] in [*HOSTILE_NAMES, "shop"]
    mine(second := new_palace(), out)
    assert drawers(second) == drawers(palace)


def test_the_tree_follows_curation(palace, out):
    long = "We use npm for packages. " + "Some background follows here. " * 40
    old, new, *_ = say(
        palace, long, "Switch to pnpm.", "The timeout is 30s.", "The timeout is 60s.", "Hello there"
    )
    say(palace, "Tokens expire hourly", wing="billing", room="auth")
    say(palace, "Logins are slow", room="auth")
    export(palace, out, "markdown")

    room = out / "wings/shop/conversation"
    assert {path.name for path in room.iterdir()} == {
        "_closet.md",
        "drawers",
        *(f"{h}.md" for h in names.HALLS),
    }
    assert "\nSwitch to pnpm.\n" in (room / "facts.md").read_text()
    assert "\nHello there\n" in (room / "events.md").read_text()
    (drawer,) = room.glob(f"drawers/2026-03-05-we-use-npm-*{old}.md")
    fields = yaml.safe_load(drawer.read_text().split("\n---\n")[0])
    assert (fields["superseded_by"], fields["valid_until"].timestamp()) == (new, MARCH + 60)
    assert re.search("30s.*\n.*60s", (out / "audits/contradictions.md").read_text())
    assert "(../../billing/auth/_closet.md)" in (out / "wings/shop/auth/_closet.md").read_text()


@FORMATS
def test_exporting_again_writes_only_what_changed_and_drops_what_was_forgotten(
    palace, new_palace, out, format
):
    say(palace, "first part. " * 60 + "\n\n" + "zebra here. " * 60 + "\n\n" + "last part. " * 60)
    say(palace, "zebra " * 200, room="animals")
    export(palace, out, format)
    export(palace, older := out.with_name("older"), format)
    assert export(palace, out, format).files_written == 0

    forget(palace, pattern="zebra")
    assert mine(palace, older).drawers == 0
    assert not export(palace, out, format).warnings
    assert not any(b"zebra" in content or "animals" in path.parts for path, content in files(out).items())
    mine(second := new_palace(), out)
    assert drawers(second) == drawers(palace) and len(drawers(second)) == 2


def test_a_persons_edits_are_kept_until_they_are_mined(palace, out):
    say(palace, "The cache lives in Redis", "Hello there")
    export(palace, out, "markdown")
    hall, view = out / "wings/shop/conversation/events.md", out / "timeline.md"
    hall.write_text(hall.read_text().replace("Hello there", "Hello again") + "- 2026-04-01 added by hand\n")
    view.write_text(view.read_text().replace("# Timeline", "- 2026-04-02 a launch\n# Timeline"))
    write(
        out,
        {
            "wings/shop/plan.txt": "2026-04-03 a plan",
            "README.md": "2026-04-04 read me",
            "wings/old/x/copy.md": (out / "user.md").read_text(),
        },
    )
    before = files(out)

    result = export(palace, out, "markdown")
    assert result.files_kept == ["wings/shop/conversation/events.md", "timeline.md"] and result.warnings
    assert files(out) == before

    mine(palace, out)
    assert noted(palace) == {
        ("Hello again", "shop", "conversation", "2026-03-05"),
        ("2026-04-01 added by hand", "shop", "conversation", "2026-04-01"),
        ("2026-04-02 a launch", "general", "timeline", "2026-04-02"),
        ("2026-04-03 a plan", "shop", "notes", "2026-04-03"),
        ("2026-04-04 read me", "general", "readme", "2026-04-04"),
    }
    assert export(palace, out, "markdown").files_kept == []
    assert all(text in hall.read_text() for text in ("Hello there", "Hello again", "added by hand"))
    assert files(out).keys() >= before.keys()


@FORMATS
def test_another_palace_cannot_wipe_an_export(palace, new_palace, out, format):
    say(palace, "The only copy")
    export(palace, out, format)
    assert export(new_palace(), out, format).files_kept
    assert any(b"\nThe only copy" in text or b'"The only copy"' in text for text in files(out).values())


def test_an_editors_line_ends_are_no_edit(palace, out):
    say(palace, "One  \nTwo", "A long line. \n" * 90)
    export(palace, out, "markdown")
    for path in out.rglob("*.md"):
        path.write_bytes(b"\xef\xbb\xbf" + re.sub(b" *\n", b"\r\n", path.read_bytes()))
    assert mine(palace, out).skipped == {"already_stored": 2} and not noted(palace)


def test_a_folder_that_holds_something_else_is_refused(palace, out, tmp_path):
    say(palace, "Hello")
    write(tmp_path, {"own/user.md": "mine"})
    with pytest.raises(StillroomError, match="holds something else"):
        export(palace, tmp_path / "own", "markdown")
    export(palace, out, "markdown", "shop")
    with pytest.raises(StillroomError, match="another format, wing"):
        export(palace, out, "markdown")
    (out / "wings/shop").rename(tmp_path / "moved")
    (out / "wings/shop").symlink_to(tmp_path / "own")
    with pytest.raises(StillroomError, match="is a link"):
        export(palace, out, "markdown", "shop")
    assert os.listdir(tmp_path / "own") == ["user.md"]


def test_a_hand_written_tree_is_filed_as_notes(palace, out):
    tree = {
        "user.md": "\ufeff# Me\r\n\r\n- Likes tabs (3 Feb 2025)\r\n",
        "timeline.md": "## 2025/2/4\n* Launched\n  at last\n\n## Feb 1, 2025 Hired a tester\n",
        "wings/shop/_closet.md": "---\ndate: 2025-01-01\n---\nA summary.\n",
        "wings/shop/auth/facts.md": (
            "---\ndate: 25.12.2024\n---\n# Facts\n\n## Tokens\nThey expire.\n```\n- not a bullet\n```\n\n"
            "1. **2025-01-02**: password=hunter2hunter2\n- [[drawers/why]]\n- 01/02/2025 which month?\n"
        ),
        "wings/shop/auth/drawers/2025-01-09-why.md": "---\ntitle: a: b\nValid-From: 'March 5th, 2025'\n---\nA\n\n- B\n",
        "wings/shop/rooms/db/drawers/2025-01-10-plain.md": "No front matter\n",
    }
    write(out, tree)
    with pytest.raises(StillroomError, match=r"facts.md: line 14: the date 01/02/2025 .* YYYY-MM-DD"):
        mine(palace, out)
    assert {(re.sub(r"\[masked.*", "*", text), *rest) for text, *rest in noted(palace)} == {
        ("Me\n\nLikes tabs (3 Feb 2025)", "general", "user", "2025-02-03"),
        ("2025/2/4\n\nLaunched\nat last", "general", "timeline", "2025-02-04"),
        ("Feb 1, 2025 Hired a tester", "general", "timeline", "2025-02-01"),
        ("Tokens\n\nThey expire.\n```\n- not a bullet\n```", "shop", "auth", "2024-12-25"),
        ("Tokens\n\n**2025-01-02**: password=*", "shop", "auth", "2025-01-02"),
        ("Tokens\n\n[[drawers/why]]", "shop", "auth", "2024-12-25"),
        ("A summary.", "shop", "notes", "2025-01-01"),
        ("title: a: b\n\nA\n\n- B", "shop", "auth", "2025-03-05"),
        ("No front matter", "shop", "db", "2025-01-10"),
    }


def test_json_lines_carry_all_that_cannot_be_derived(palace, new_palace, out):
    first, second = say(palace, "The timeout is 30s.", "The timeout is 60s.")
    notes.remember(palace, "A note", wing=None, room="auth", project="/src/billing", now=MARCH)
    conflicts.settle(palace, conflicts.check(palace).conflicts[0].conflict_id, first)
    standing.rate(palace, first, "useful", MARCH)
    standing.pin(palace, second, pinned=True)
    with palace.database.writing() as db:
        stated.add(db, KgAdd(subject="orders", predicate="in", object="Mongo", source=first), "shop", MARCH)
        stated.add(
            db, KgAdd(subject="orders", predicate="in", object="PG", replaces="Mongo"), "shop", MARCH + 9
        )
        stated.set_value(db, "region", "eu\r\n1", "shop", MARCH)
        diary.write(db, "reviewer", "A zebra test is flaky", topic="tests", wing="shop", now=MARCH)
        tunnels.add(db, TunnelAdd(room="conversation", to_wing="billing", to_room="auth"), "shop")
        db.execute("INSERT INTO aliases VALUES ('pg', 'postgresql')")
        db.execute("INSERT INTO invalidations VALUES (zeroblob(16), 5)")
    export(palace, out, "jsonl")
    mine(copy := new_palace(), out)

    tables = ("projects", "invalidations", "aliases", "tunnels", "diaries", "standing", "settlements")
    facts = "SELECT fact_id, triple, object, valid_from, valid_to, superseded_by, source FROM facts"
    for query in (f"{facts} WHERE origin = 'stated'", *(f"SELECT * FROM {table}" for table in tables)):
        assert select(copy, query) == select(palace, query) != []
    forget(palace, pattern="zebra")
    assert mine(palace, out).stored == 0

    export(copy, one := out.with_name("one"), "jsonl", "billing")
    assert not re.search("timeout|orders|zebra", (one / "palace.jsonl").read_text())


@FORMATS
def test_project_files_keep_their_outdated_mark_and_leave_an_export_out(palace, new_palace, tmp_path, format):
    project = tmp_path / "shop"
    for text in ("The port of the shop is 80.\n", "The port of the shop is 8080.\n"):
        write(project, {"README.md": text, "pyproject.toml": ""})
        list(Ingest(palace).file(project, sources.SOURCES["project-files"]))
        export(palace, project / "memory", format)
    assert len(drawers(palace)) == 2
    mine(copy := new_palace(), project / "memory")
    query = (
        f"SELECT text, {'successor' if format == 'jsonl' else 1} FROM outdated JOIN drawers ON id = drawer"
    )
    assert select(copy, query) == select(palace, query) != []
    assert drawers(copy) == drawers(palace)


def test_damaged_and_newer_json_lines_are_named(palace, new_palace, out):
    say(palace, "One", "Two")
    export(palace, out, "jsonl")
    header, one, two, _ = (out / "palace.jsonl").read_text().splitlines()
    write(out, {"palace.jsonl": "\n".join([header, one.replace('"user"', '"boss"'), two, ""])})
    with pytest.raises(StillroomError, match="line 2 has a bad `role`"):
        mine(copy := new_palace(), out)
    assert [text for _, text, *_ in drawers(copy)] == ["Two"]
    write(out, {"palace.jsonl": json.dumps({"type": "stillroom-export", "version": 2})})
    with pytest.raises(StillroomError, match="upgrade Stillroom"):
        mine(copy, out)


def test_a_hand_written_note_that_has_ended_is_outdated(palace, out):
    fields = {
        "expired": "valid_until: 2024-06-01",
        "replaced": "superseded_by: current.md",
        "current": "valid_until: present\nsuperseded_by: none",
        "future": "valid_until: 2199-01-01",
    }
    outdated = "SELECT text FROM drawers WHERE id IN (SELECT drawer FROM outdated)"
    write(out, {f"wings/a/drawers/{name}.md": f"---\n{text}\n---\n{name}" for name, text in fields.items()})
    assert mine(palace, out).stored == 4
    assert select(palace, outdated) == [("expired",), ("replaced",)]
    write(out, {"wings/a/drawers/current.md": "---\nvalid_until: 2025-01-01\n---\ncurrent"})
    assert mine(palace, out).stored == 0
    assert ("current",) in select(palace, outdated)


def test_an_imported_fact_is_masked_by_its_key(palace, new_palace, out):
    with palace.database.writing() as db:
        stated.set_value(db, "db.host", "zorblat", "shop", MARCH)
    export(palace, out, "jsonl")
    saved = out / "palace.jsonl"
    saved.write_text(saved.read_text().replace("db.host", "db.password"))
    mine(copy := new_palace(), out)
    assert select(copy, "SELECT object, object_id FROM facts") == [("[masked:password]",) * 2]


def test_a_hand_written_file_is_masked_before_it_is_cut(palace, out):
    key = "-----BEGIN RSA PRIV" + f"ATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n{'MIIE' * 16}\n\n{'QUJD' * 16}"
    private = "<private>\n\n- my salary is 91000\n## CFO\n```\nleaving\n\n</private>"
    write(
        out,
        {
            "wings/me/notes/facts.md": f"- first\n\n{private}\n\n- second\n\n{key}\n\n- third\n\n<private>\n\n- x"
        },
    )
    assert mine(palace, out).skipped == {"private": 2}
    assert set(select(palace, "SELECT text, source_line FROM drawers JOIN entries e ON e.id = entry")) == {
        ("first", 1),
        ("second", 12),
        ("[masked:private-key]", 14),
        ("third", 21),
    }


def test_only_a_persons_tags_reach_across_exported_entries(palace, new_palace, out):
    say(palace, "Open with `<private>`", "Between them", "Close with </private> at last")
    export(palace, out, "markdown")
    mine(copy := new_palace(), out)
    assert drawers(copy) == drawers(palace)

    hall = out / "wings/shop/conversation/events.md"
    hall.write_text(
        hall.read_text().replace("\n## ", "\n<private>\n## ", 1) + "- salary\n</private>\n- open\n"
    )
    mine(other := new_palace(), out)
    assert [text for _, text, *_ in drawers(other)] == ["open"]
    mine(palace, out)
    assert export(palace, out, "markdown").files_kept == ["wings/shop/conversation/events.md"]


def test_every_heading_is_kept_with_what_stands_below_it(palace, out):
    hall = (
        "# Facts\n## Production database\n- port 5432\n- backups are nightly\n\n"
        "## Staging database ##\n- port 5433\n- backups are nightly\n\n## Payment provider is Adyen\n\n"
        "# Ported to C#\n# Billing\nInvoices\n--------\n- numbered\n"
    )
    days = "# 2026-03-05\n\n- Restart the cache\n\n# 2026-04-05\n- Restart the cache\n"
    write(out, {"wings/shop/db/facts.md": hall, "wings/shop/db/advice.md": "# Advice\n", "timeline.md": days})
    mine(palace, out)
    assert {text for text, wing, *_ in noted(palace) if wing == "shop"} == {
        "Production database\n\nport 5432",
        "Production database\n\nbackups are nightly",
        "Staging database\n\nport 5433",
        "Staging database\n\nbackups are nightly",
        "Payment provider is Adyen",
        "Ported to C#",
        "Billing\nInvoices\n\nnumbered",
    }
    assert {day for text, *_, day in noted(palace) if "Restart" in text} == {"2026-03-05", "2026-04-05"}


@settings(max_examples=25)
@given(
    st.lists(
        st.sampled_from(["# @", "## @", "### @", "- @", "  - @", "@", "", "---", "===", "```", "- [[@]]"])
    )
)
@example(["---", "role: @", "tags:", "  - @", "---", "# @", "## 2026-03-05-user-0123456789abcdef", "@"])
def test_no_written_word_is_lost(shapes):
    text = "\n".join(shape.replace("@", f"w{number}w") for number, shape in enumerate(shapes))
    with tempfile.TemporaryDirectory() as top:
        write(Path(top), {"user.md": text})
        read = " ".join(note.text for note in markdown_palace.items(Path(top), Path(top, "user.md")))
    assert set(re.findall(r"w\d+w", read)) == set(re.findall(r"w\d+w", text))


def survey(folder, **options):
    running = Import()
    found = Survey(running, Settings.model_validate({}), **options).below([folder])
    return [source.name for _, source in found], running.summary()


def test_every_file_of_a_hand_written_tree_is_read_or_counted(palace, out):
    pages = ("decisions.md", "meetings/x.md", "wings/w/r/n.txt", "wings/w/r/facts.md", "audits/a.md")
    others = ("wings/w/plan.png", "sync.sh", "passwords.txt", ".obsidian/x.md")
    write(out, {name: f"in {name}" for name in (*pages, *others)})
    write(out, {".aider.chat.history.md": "# aider chat started at 2026-03-01 10:00:00\n"})
    (out / "link.md").symlink_to(out / "passwords.txt")
    formats, summary = survey(out)
    assert formats == ["markdown-palace", "aider"]
    assert summary.skipped_files == {"unknown_format": 2, "secret_file": 1, "ignored": 1, "symlink": 1}
    mine(palace, out)
    places = [
        ("general", "decisions"),
        ("general", "meetings"),
        ("w", "r"),
        ("w", "r"),
        ("general", "audits"),
    ]
    assert {note[:3] for note in noted(palace)} == {
        (f"in {name}", *place) for name, place in zip(pages, places, strict=True)
    }


@pytest.mark.parametrize(
    ("paths", "format"),
    [
        (".git/HEAD wings/left/drawers/parts.md src/fly.py", "project-files"),
        (".git/HEAD wings/left/events.md src/fly.py", "project-files"),
        ("wings/left/drawers/parts.md src/fly.py", "project-files"),
        (".git/HEAD .gitignore LICENSE wings/left/drawers/parts.md plan.png", "markdown-palace"),
    ],
)
def test_a_project_with_wings_is_no_palace(out, paths, format):
    write(out, dict.fromkeys(["README.md", *paths.split()], "words"))
    formats, summary = survey(out)
    assert formats == [format]
    assert any("--format markdown-palace" in warning for warning in summary.warnings) == (
        format == "project-files"
    )
    assert survey(out, format="markdown-palace")[0] == ["markdown-palace"]
