"""Mining a project's code, Markdown and text."""

import math
import subprocess
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stillroom_events import settings
from stillroom_events.coordination.sections import BEGIN, END
from stillroom_palace.erasure.order import Order
from stillroom_palace.transfer.exporting import export
from stillroom_palace.transfer.files.structure import Sizes, passages_of
from stillroom_palace.transfer.ingest import Ingest, Tally
from stillroom_palace.transfer.sources import SOURCES, available
from tests.palace.erasure.test_erasure import erase
from tests.palace.recall.library import Library
from tests.programs import require

FILLER = "This sentence makes the section long enough to stand alone. " * 4
GUIDE = (
    f"# Setup\n\n{FILLER}\n\n# Retries\n\nThe gateway retry limit is seven.\n{FILLER}\n\n# Logs\n\n{FILLER}\n"
)
SECRET = "Priya is leaving the company at the end of March."
REMOTE = {".git/config": '[remote "origin"]\nurl = https://example.com/acme/shop.git\n'}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


class Project(Library):
    def __init__(self, folder):
        super().__init__(folder / "home")
        self.root = folder / "shop"
        (self.root / ".git").mkdir(parents=True)

    def mine(self, files=(), below="", wing=None, **chosen):
        write(self.root, dict(files))
        total = Tally()
        for batch in Ingest(self.palace, wing=wing).file(
            self.root / below, available(settings.parse(chosen))[0]["project-files"]
        ):
            total.add(batch.tally)
        return total

    def read(self, path, format, wing=None):
        list(Ingest(self.palace, wing=wing).file(path, SOURCES[format]))

    def mine_notes(self, text, room="pay"):
        write(self.root.parent, {f"notes/wings/shop/{room}/facts.md": text})
        self.read(self.root.parent / "notes", "markdown-palace")

    def forget_drawer(self, number):
        erase(self.palace, drawer_ids=[sorted(self.current("d.id, drawer_id"))[number][1]])

    def column(self, name):
        with self.palace.database.reading() as db:
            return [
                row[0] for row in db.execute(f"SELECT {name} FROM entries e JOIN drawers d ON d.entry = e.id")
            ]

    def current(self, columns):
        query = f"SELECT {columns} FROM entries e JOIN drawers d ON d.entry = e.id"
        with self.palace.database.reading() as db:
            return list(map(tuple, db.execute(f"{query} WHERE d.id NOT IN (SELECT drawer FROM outdated)")))

    @property
    def files(self):
        return {path.removeprefix(f"{self.root}/") for path in self.column("source_file")}


@pytest.fixture
def project(tmp_path):
    with closing(Project(tmp_path)) as made:
        yield made


def test_it_reads_the_files_that_git_would(project):
    git = [require("git"), "-C", project.root, "-c", "core.excludesFile=/dev/null"]
    subprocess.run([*git, "init", "-q"], check=True)
    names = "a.py a.log keep.log mine.txt build/keep.log src/b.log src/top.txt top.txt src/gen/c.py gen/d.py"
    rules = {
        ".gitignore": "\ufeff*.log\r\n!keep.log\r\nbuild/\r\n/top.txt\r\n!\r\n",
        "src/.gitignore": "!b.log\ngen\n",
        ".git/info/exclude": "mine.txt\n",
    }
    write(project.root, {**dict.fromkeys(names.split(), "text"), **rules})
    listed = subprocess.check_output([*git, "ls-files", "-o", "--exclude-standard"], text=True).split()
    project.mine(below="src")
    assert project.files == {name for name in listed if name.startswith("src/")}
    assert project.mine().skipped["ignored"] == 5
    assert project.files == set(listed)


def test_each_file_that_is_left_out_has_its_reason(project, tmp_path):
    write(tmp_path, {"outside/notes.md": "Not this project's."})
    (project.root / "linked").symlink_to(tmp_path / "outside")
    (project.root / "linked.md").symlink_to(tmp_path / "outside/notes.md")
    names = ".env.local tls/server.key credentials.json secrets.py uv.lock app.min.js s.meta.json s.jsonl"
    odd = {"logo.png": b"\x89PNG\0", "old.txt": b"caf\xe9", "big.txt": "x\n" * 600_000, "b.js": "a;" * 2000}
    tally = project.mine({**dict.fromkeys(names.split(), "text"), **odd})
    assert project.files == {"secrets.py"}
    once = "lock_file history_side_file unknown_format binary not_utf8 too_large"
    assert tally.skipped == {"symlink": 2, "secret_file": 3, "minified": 2, **dict.fromkeys(once.split(), 1)}


def test_current_text_leads_and_the_old_is_outdated_until_it_returns(project):
    def found():
        hits = project.embed().search("gateway retry limit is seven").results
        return [("seven" in hit.text, hit.outdated, hit.source_line) for hit in hits if "retry" in hit.text]

    assert project.mine({"guide.md": GUIDE}).drawers == 3
    assert project.mine({"guide.md": GUIDE.replace("seven", "nine")}).drawers == 1
    assert found() == [(False, False, 5), (True, True, 5)]
    assert project.mine({"guide.md": "\n\n" + GUIDE}).drawers == 0
    assert found() == [(True, False, 7), (False, True, 5)]
    (project.root / "guide.md").unlink()
    assert project.mine().records == 0
    assert [outdated for _, outdated, _ in found()] == [True, True]
    project.mine({"guide.md": GUIDE})
    assert found()[0] == (True, False, 5)


def test_a_moved_project_keeps_its_passages_and_cites_the_new_path(project):
    project.mine({**REMOTE, "docs/guide.md": GUIDE, "gone.md": "Deleted before the move."})
    ids = project.column("drawer_id")
    (project.root / "gone.md").unlink()
    project.root = project.root.rename(project.root.with_name("moved"))
    assert project.mine().drawers == 0
    assert project.column("drawer_id") == ids and project.files == {"docs/guide.md", "gone.md"}
    assert project.current("source_file") == [(f"{project.root}/docs/guide.md",)] * 3


@pytest.mark.parametrize("place", ["clone", "worktree", "shop/.worktrees/fix"])
def test_the_checkout_that_was_mined_last_is_current(project, tmp_path, place):
    first, second = project.root, tmp_path / place
    write(first, {**REMOTE, ".git/info/exclude": ".worktrees", ".git/worktrees/fix/commondir": "../.."})
    write(second, REMOTE if place == "clone" else {".git": f"gitdir: {first}/.git/worktrees/fix"})
    holdings = {first: {"a.md": "Seven.", "old.md": "Old."}, second: {"a.md": "Nine.", "new.md": "New."}}
    for project.root in (first, second, first, second):
        project.mine(files := {**holdings[project.root], "same.md": "Same."})
        assert dict(project.current("source_file, text")) == {
            str(project.root / name): text for name, text in files.items()
        }
    assert len(project.column("text")) == 5


def test_a_worktree_inside_its_project_can_be_mined_into_a_named_wing(project):
    project.mine({"a.md": "Seven.", ".git/worktrees/fix/commondir": "../.."})
    first, project.root = project.root, project.root / ".worktrees/fix"
    project.mine({".git": f"gitdir: {first}/.git/worktrees/fix", "a.md": "Nine."}, wing="trial")
    assert project.current("wing, source_file") == [
        ("shop", str(first / "a.md")),
        ("trial", str(project.root / "a.md")),
    ]


def test_a_project_inside_another_checkout_is_left_alone(project):
    project.mine({**REMOTE, "a.md": "Ours.", "lib/.git/HEAD": "", "lib/b.md": "Theirs."})
    inner, project.root = project.root / "lib/b.md", project.root.with_name("clone")
    project.mine({**REMOTE, "a.md": "Ours."})
    assert project.current("source_file") == [(str(project.root / "a.md"),), (str(inner),)]


def test_projects_that_only_share_a_wing_are_not_checkouts_of_each_other(project, tmp_path):
    project.mine({**REMOTE, "README.md": "Shop."})
    project.root = tmp_path / "api"
    project.mine({".git/HEAD": "", "README.md": "Api.", "api.py": "api = 1"})
    export(project.palace, tmp_path / "out", "jsonl")
    with closing(Project(tmp_path / "new")) as clone:
        clone.read(tmp_path / "out/palace.jsonl", "jsonl-export", wing="work")
        clone.mine({**REMOTE, "README.md": "Shop."})
        assert dict(clone.current("text, source_file")) == {
            "Shop.": str(clone.root / "README.md"),
            "Api.": str(tmp_path / "api/README.md"),
            "api = 1": str(tmp_path / "api/api.py"),
        }


@pytest.mark.parametrize("format", ["jsonl", "markdown"])
def test_a_pruned_passage_leaves_an_export_and_does_not_return_from_one(project, tmp_path, format):
    project.mine({"guide.md": GUIDE})
    project.mine({"guide.md": GUIDE.replace("seven", "nine")})
    export(project.palace, out := tmp_path / "out", format)
    erase(project.palace, Order("prune", before=math.inf))
    project.read(*(out / "palace.jsonl", "jsonl-export") if format == "jsonl" else (out, "markdown-palace"))
    assert "seven" not in "".join(project.column("text"))
    assert export(project.palace, out, format).warnings == []
    assert not any("seven" in file.read_text() for file in out.rglob("*") if file.is_file())


def test_forgotten_lines_stay_out_when_the_cuts_move(project):
    guests = [f"guest{number:03} pin {number * 37 + 1000}" for number in range(150)]
    project.mine({"g.txt": "\n".join(guests)})
    project.forget_drawer(1)
    staying = "\n".join(project.column("text")).split()
    assert project.mine({"g.txt": "\n".join(guests) + "\n"}).drawers == 0
    for count in (1, 2, 5):
        added = [f"new line number {number:03}" for number in range(count)]
        project.mine({"g.txt": "\n".join(added + guests)})
        now = " ".join(text for _, text in sorted(project.current("source_line, text")))
        assert now.split() == " ".join(added).split() + staying


@pytest.mark.parametrize("marker", ["- ", "12. ", "## ", "> * "])
def test_a_forgotten_note_stays_out_of_a_file_under_any_marker(project, marker):
    project.mine_notes(f"- {SECRET}\n")
    project.forget_drawer(0)
    project.mine({"n.md": f"{marker}{SECRET}\n- A cat.\n"})
    assert project.column("text") == ["- A cat."]


def test_a_short_text_is_barred_only_as_a_whole_passage(project):
    project.mine({"a/n.py": "import os\n"})
    project.forget_drawer(0)
    project.mine({"renamed.py": "import os\n", "b/n.py": "import sys\nimport os\n"})
    assert project.column("text") == ["import sys\nimport os\n"]


@pytest.mark.parametrize("around", ["Alice: 4471", "Alice has the code, 4471, for now"])
def test_what_was_left_of_a_passage_can_be_forgotten_too(project, around):
    project.mine({"n.md": SECRET})
    project.forget_drawer(0)
    project.mine({"n.md": f"{around}\n{SECRET}\nBob has 9921\n"})
    project.forget_drawer(0)
    (project.root / "n.md").rename(project.root / "m.md")
    assert project.mine().drawers == 0


@pytest.mark.parametrize("bullet", ["Priya said no.", SECRET])
def test_a_forgotten_bullet_stays_out_under_any_heading_and_leaves_its_own_to_others(project, bullet):
    heading = "Decisions about the payment gateway migration"
    project.mine_notes(f"# {heading}\n\n- {bullet}\n")
    project.forget_drawer(0)
    project.mine_notes(f"# {heading}\n\n- {bullet}\n- Use Stripe.\n")
    project.mine_notes(f"# Payments\n\n- {bullet}\n", room="other")
    assert project.column("text") == [f"{heading}\n\nUse Stripe."]


def test_a_heading_that_held_the_pattern_stays_out(project):
    project.mine_notes("# Staff\n## Priya leaves\n\n- In March.\n")
    erase(project.palace, pattern="Priya")
    project.mine_notes("# Staff\n## Priya leaves\n\n- In March.\n- Order a cake.\n")
    assert project.column("text") == ["Staff\n\nOrder a cake."]


@pytest.mark.parametrize("filed_before", [False, True])
def test_what_is_left_of_a_note_ends_with_it(project, filed_before):
    project.mine_notes(f"- {SECRET}\n")
    project.forget_drawer(0)
    grown = f"- {SECRET} Order a cake.\n"
    if filed_before:
        project.mine_notes(grown)
    project.mine_notes(f"---\nvalid_until: 2020-01-01\n---\n{grown}")
    assert [text.strip() for text in project.column("text")] == ["Order a cake."]
    assert project.current("text") == []


def test_a_byte_order_mark_and_crlf_change_nothing(project):
    project.mine({"guide.md": GUIDE})
    assert project.mine({"guide.md": "\ufeff" + GUIDE.replace("\n", "\r\n")}).skipped == {"already_stored": 1}


def test_a_key_longer_than_a_passage_is_masked_and_later_lines_stay_true(project):
    body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\n" * 26
    label = "PRIVATE " + "KEY"
    text = f"-----BEGIN {label}-----\n{body}-----END {label}-----\n{GUIDE}"
    project.mine({"deploy.md": text})
    assert "MIIE" not in "".join(project.column("text"))
    assert project.column("source_line")[-1] == text.split("\n").index("# Logs") + 1


def test_stillrooms_own_sections_are_left_out_and_later_lines_stay_true(project):
    text = f"# Handoff\n{FILLER}\n{BEGIN}\n### Session\n\n- Asked: bilby\n{END}\n{GUIDE}"
    damaged = text.replace(END, "")
    tally = project.mine({"project-context/HANDOFF.md": text, "project-context/PROVENANCE.md": damaged})
    assert tally.skipped == {"damaged_markers": 1}
    assert "bilby" not in "".join(project.column("text"))
    assert project.column("source_line")[-1] == text.split("\n").index("# Logs") + 1


def test_chunk_sizes_are_settings(project):
    project.mine({"guide.md": GUIDE * 2}, file_chunk_chars=2000, file_chunk_min_chars=2000)
    assert project.column("text") == [GUIDE * 2]


@pytest.mark.parametrize(
    ("suffix", "sections"),
    [
        (
            ".py",
            ["import os\n\n", "# Why.\n@cache\ndef a():\n    x = 1\n\n    return x\n\n", "class B: ...\n"],
        ),
        (".go", ["func a() {\n\treturn\n\n}\n", "func b() {}\n"]),
        (".md", ["# A\n\n```sh\n# a comment\n```\n\n", "B\n===\ntext\n", "## C\n"]),
    ],
)
def test_files_are_cut_at_their_structure(suffix, sections):
    assert [passage.text for passage in passages_of("".join(sections), suffix, Sizes(800, 0))] == sections


@given(
    st.lists(
        st.sampled_from(["\n", "\n\n", "# ", "```", "def f():", "    x", "é\f", "word " * 30, "}", "---"])
    ),
    st.sampled_from([".md", ".py"]),
)
def test_passages_lose_no_text_and_start_on_the_line_that_they_cite(parts, suffix):
    text = "".join(parts)
    found = list(passages_of(text, suffix, Sizes(100, 30)))
    assert "".join("".join(passage.text for passage in found).split()) == "".join(text.split())
    for passage in found:
        assert len(passage.text) <= 100
        assert passage.text.split("\n")[0] in text.split("\n")[passage.line - 1]


def test_mine_tells_a_project_from_a_history_folder_and_cites_path_and_line(shared):
    write(shared.project, {"docs/guide.md": GUIDE, ".env": "A=1"})
    history = shared.transcript("one").user("Hello there").path.parent
    write(history, {"notes.txt": "The gateway retry limit is a side file."})
    mined = shared.cli("mine", ".", history)
    assert (mined["files"], mined["stored"], mined["skipped"]) == (3, 2, {"secret_file": 1})
    assert mined["skipped_files"] == {"unknown_format": 1}
    write(shared.project, {"docs/guide.md": GUIDE.replace("seven", "nine")})
    shared.cli("mine", ".")
    shown = shared.run("stillroom", "search", "gateway", "--role", "file", "--room", "docs").stdout.decode()
    cited = [line.strip() for line in shown.splitlines() if "guide.md" in line]
    assert cited == [f"{shared.project}/docs/guide.md:5", f"{shared.project}/docs/guide.md:5 (outdated)"]
