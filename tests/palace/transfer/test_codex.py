"""Codex's sessions keep their wing when their folder goes, and stay readable when they are compressed."""

import sys
from contextlib import closing

import pytest

from stillroom_events.errors import StillroomError
from stillroom_events.home import Home
from stillroom_palace.palace import Palace
from stillroom_palace.store import wings
from stillroom_palace.transfer import places, sources
from stillroom_palace.transfer.reading import compressed
from tests.palace import histories
from tests.palace.histories import ANSWER, ASK, codex_message
from tests.palace.transfer.test_export import forget, select
from tests.palace.transfer.test_histories import dialogue, mine, stored

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

URL = "git@github.com:acme/invoicer.git"


@pytest.fixture
def palace(tmp_path):
    with closing(Palace(Home(str(tmp_path / "palace")))) as opened:
        yield opened


def session(tmp_path, name, folder, url):
    header = {"id": name, "cwd": str(folder), "git": {"repository_url": url}}
    rows = {"type": "session_meta", "payload": header}, codex_message("user", f"Said in {name}")
    return histories.lines(tmp_path / f"rollout-{name}.jsonl", *rows)


def clone(folder, url):
    histories.write(folder / ".git/config", f'[remote "origin"]\nurl = {url}\n')
    return folder


def wing_of(palace, folder):
    with palace.database.reading() as db:
        return wings.find(db, str(folder))


def compress(path):
    packed = path.with_name(f"{path.name}.zst")
    packed.write_bytes(zstd.compress(path.read_bytes()))
    path.unlink()
    return packed


def test_sessions_of_one_repository_share_a_wing_when_their_folders_are_gone(palace, tmp_path):
    urls = [
        URL,
        "https://me:hunter2@GitHub.com/acme/invoicer",
        "https://github.com/acme/invoicer.git?k=hunter2",
        "git+https://github.com/acme/invoicer.git?k=hunter2",
    ]
    for n, url in enumerate(urls):
        mine(palace, session(tmp_path, f"s{n}", tmp_path / f"worktrees/{n}/api", url), cut_short=lambda: True)
    assert stored(palace, "wing") == [("invoicer",)] * len(urls)
    assert wing_of(palace, clone(tmp_path / "api", URL)) == "invoicer"
    assert "hunter2" not in repr(
        [select(palace, f"SELECT * FROM {name}") for name in ("cursors", "projects")]
    )


@pytest.mark.parametrize(
    "url", [None, 5, "", "../up", "https://me:a/b#c@host/x", "/" * 100_000, "a\nb/c"], ids=range(7)
)
def test_an_unusable_remote_leaves_the_wing_to_the_folder(palace, tmp_path, url):
    mine(palace, session(tmp_path, "s", tmp_path / "api", url))
    assert stored(palace, "wing") == [("api",)]


def test_a_folders_own_remote_comes_before_the_recorded_one(palace, tmp_path):
    folder = clone(tmp_path / "api", "git@work:acme/renamed.git")
    mine(palace, session(tmp_path, "here", folder, URL))
    mine(palace, session(tmp_path, "nested", folder / "gone", URL))
    assert stored(palace, "wing") == [("renamed",), ("invoicer",)]


def test_an_old_session_does_not_take_a_folder_from_its_wing(palace, tmp_path):
    (folder := tmp_path / "scratch").mkdir()
    for name, cwd, url in (("a", tmp_path / "gone", URL), ("b", folder, None), ("c", folder, URL)):
        mine(palace, session(tmp_path, name, cwd, url))
    assert stored(palace, "wing") == [("invoicer",), ("scratch",), ("invoicer",)]
    assert wing_of(palace, folder) == "scratch"


@pytest.mark.parametrize("header_lines", [0, 1])
def test_a_session_is_stored_once_through_compression_and_resuming(palace, tmp_path, header_lines):
    path = histories.codex(tmp_path, "/src/kiln")
    path.write_text(text := "".join(path.read_text().splitlines(keepends=True)[1 - header_lines :]))
    assert mine(palace, path).stored == 4
    packed = compress(path)
    assert mine(palace, packed).skipped["already_stored"] == 4
    assert mine(palace, packed).records == 0
    path.write_text(text + histories.lines(tmp_path / "more", codex_message("user", "And now?")).read_text())
    assert mine(palace, compress(path)).stored == 1
    assert mine(palace, histories.write(path, text)).stored == 0


def test_a_compressed_session_is_discovered_and_read(palace, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / ".codex"))
    packed = compress(histories.codex(tmp_path, "/src/kiln"))
    assert [path for place in places.usual([]) if place.source == "codex" for path in place.files()] == [
        packed
    ]
    mine(palace, packed, cut_short=lambda: True)
    assert dialogue(palace) == [("user", ASK), ("assistant", ANSWER)]


def test_compression_brings_back_nothing_that_was_forgotten(palace, tmp_path):
    mine(palace, path := histories.codex(tmp_path, "/src/kiln"))
    forget(palace, wing="kiln")
    assert mine(palace, compress(path)).stored == 0


@pytest.mark.parametrize("damage", [lambda packed: packed[:-9], lambda packed: b"not Zstandard"])
def test_a_damaged_compressed_session_is_named(palace, tmp_path, damage):
    packed = compress(histories.codex(tmp_path, "/src/kiln"))
    packed.write_bytes(damage(packed.read_bytes()))
    with pytest.raises(StillroomError, match="damaged or cut short"):
        mine(palace, packed)


@pytest.mark.parametrize("filler", ["\n", "x"], ids=["blank lines", "one line"])
def test_the_size_limit_holds_for_what_a_session_unpacks_to(palace, tmp_path, monkeypatch, filler):
    monkeypatch.setattr(compressed, "LARGEST_FILE", 50_000)
    path = histories.codex(tmp_path, "/src/kiln")
    path.write_text(path.read_text() + filler * 100_000)
    with pytest.raises(StillroomError, match="unpacks to more than the limit"):
        mine(palace, compress(path))
    assert dialogue(palace) == [("user", ASK), ("assistant", ANSWER)]


def test_other_compressed_lines_are_no_session(tmp_path):
    packed = compress(histories.lines(tmp_path / "rollout-1.jsonl", {"reward": 1}))
    assert not sources.SOURCES["codex"].recognises(packed)
