"""What was forgotten of a file or a mined note stays out, and nothing else does."""

import math
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stillroom_palace.erasure.order import Order
from stillroom_palace.store import forgotten_lines
from stillroom_palace.transfer.ingest import Ingest
from stillroom_palace.transfer.sources import SOURCES
from tests.palace.erasure.test_erasure import drawers, erase, remember
from tests.palace.transfer.test_project_files import GUIDE, Project, write

LICENCE = "Licensed under the Apache License, Version 2.0, and provided as is.\n"
PETS = "# Pets\n\nA bilby.\n\nIt sleeps behind the second boiler in the cellar of the shop.\n\nCode 4471\n"


@pytest.fixture
def project(tmp_path):
    with closing(Project(tmp_path)) as made:
        yield made


def held(project):
    return "\n".join(project.column("text"))


def move(project, name):
    project.root = project.root.rename(project.root.with_name(name))


@pytest.mark.parametrize("by_id", [False, True])
def test_a_passage_stays_out_when_its_file_or_project_is_renamed(project, by_id):
    project.mine({"n.md": PETS})
    erase(project.palace, **{"drawer_ids": project.column("drawer_id")} if by_id else {"pattern": "bilby"})
    (project.root / "n.md").rename(project.root / "m.md")
    project.mine()
    move(project, "store")
    project.mine()
    assert held(project) == ""


def test_only_the_forgotten_lines_are_left_out_of_a_passage_that_grew(project):
    project.mine({"n.md": PETS})
    erase(project.palace, pattern="bilby")
    project.mine({"n.md": f"# Hours\nNine to five.\n{PETS}y\n"})
    assert held(project).split() == "# Hours Nine to five. y".split()
    for gap in ("", "\n\n"):
        project.mine({"n.md": f"{gap}{PETS}Closed on Sundays.\n"})
        current = project.current("text, source_line")
        assert current == [("Closed on Sundays.", 8 + len(gap))]
    project.mine({"other.md": "# Pets\n\nA bilby.\n\nA cat.\n"})
    assert "bilby" not in held(project) and "# Pets" in held(project)


def test_lines_that_the_palace_still_holds_are_not_barred(project):
    project.mine({"n.md": LICENCE + PETS, "a.md": LICENCE})
    erase(project.palace, pattern="bilby")
    assert project.mine().drawers == 0
    project.mine({"b.md": LICENCE + "More.\n"})
    assert project.column("text") == [LICENCE, LICENCE + "More.\n"]


def test_forgetting_an_old_version_bars_nothing_of_the_current_one(project):
    project.mine({"guide.md": GUIDE.replace("seven", "bilby")})
    project.mine({"guide.md": GUIDE})
    erase(project.palace, pattern="bilby")
    project.mine({"guide.md": (latest := GUIDE.replace("seven", "nine"))})
    assert "".join(text for _, text in sorted(project.current("source_line, text"))) == latest


def test_a_forgotten_wing_bars_lines_only_in_its_own_files(project):
    project.mine({"n.md": LICENCE + PETS})
    erase(project.palace, wing="shop")
    project.mine({"docs/n.md": LICENCE + PETS, "new.md": LICENCE})
    assert project.files == {"new.md"}
    move(project, "store")
    project.mine()
    assert (LICENCE + PETS, "store") in project.current("text, wing")


def test_a_forgotten_file_is_counted_as_forgotten_each_time(project):
    project.mine({"guide.md": GUIDE})
    erase(project.palace, wing="shop")
    assert [project.mine().skipped for _ in range(2)] == [{"forgotten": 1}] * 2


def test_prune_takes_only_outdated_passages_and_they_may_return(project):
    project.mine({"guide.md": GUIDE})
    project.mine({"guide.md": GUIDE.replace("seven", "nine")})
    assert erase(project.palace, Order("prune", before=math.inf)) == 1
    assert "seven" not in held(project)
    project.mine({"guide.md": GUIDE})
    assert "".join(text for _, text in sorted(project.current("source_line, text"))) == GUIDE


def test_a_pattern_in_one_wing_bars_its_lines_there_alone(project):
    project.mine({"n.md": PETS})
    erase(project.palace, wing="shop", pattern="bilby")
    assert project.mine({"m.md": PETS}).drawers == 0
    move(project, "store")
    assert project.mine().drawers == 2


def test_a_mined_note_stays_out_of_a_renamed_room_until_it_is_remembered(project, tmp_path):
    def mine():
        list(Ingest(project.palace).file(tmp_path / "notes", SOURCES["markdown-palace"]))

    write(tmp_path, {"notes/wings/shop/pets/facts.md": "- A bilby.\n"})
    mine()
    assert erase(project.palace, pattern="bilby") == 1
    room = (tmp_path / "notes/wings/shop/pets").rename(tmp_path / "notes/wings/shop/animals")
    write(room, {"facts.md": "- A bilby.\n- A cat.\n"})
    mine()
    assert held(project) == "A cat."
    for room in ("pets", "animals", "elsewhere"):
        note = remember(project.palace, "A bilby.", room)
        assert drawers(project.palace)[note.drawer_id] == "A bilby."


def test_any_buried_text_is_left_out_between_any_other_lines(project):
    parts = st.lists(st.sampled_from(["\n", "\n\n", "}", " ", "Done. ", "好。", "word " * 9, "    x = 1\n"]))
    scopes = forgotten_lines.Scopes.of("shop", "n.md")

    @given(parts.map("".join), st.sampled_from(["above", "above " * 9]), st.integers(0, 200))
    def check(text, other, cut):
        with project.palace.database.writing() as db:
            db.execute("DELETE FROM tombstones")
            forgotten_lines.bury(db, text, [scopes.file], lambda line: False)
            whole = f"{other}\n{text}\n{other}"
            is_short = len("".join(text.split())) < 40
            passages = [f"{other}\n", f"{text}\n", other] if is_short else [whole[:cut], whole[cut:]]
            left = "".join(forgotten_lines.without(db, passages, [scopes.file]))
        assert left.split() == other.split() * 2 and left.count("\n") == text.count("\n") + 2

    check()
