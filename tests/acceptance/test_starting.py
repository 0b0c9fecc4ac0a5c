"""Stillroom starts on any build of Python and in any locale, and the last `uninstall` ends it."""

import fcntl
import os

from stillroom_events import home as homes
from stillroom_events.home import Home
from stillroom_events.home.locks import ProcessLock
from tests.acceptance.installation import CHECKOUT

LEAN_BUILD = """
import os, sys
del os.posix_spawn
sys.modules.update(dict.fromkeys(["_bz2", "_lzma", "_zstd", "_curses", "readline", "_uuid"]))
"""


def test_the_worker_gets_its_own_session_on_a_python_that_lacks_optional_parts(rig):
    rig.env |= rig.running_first(LEAN_BUILD)
    rig.hook("UserPromptSubmit", prompt="The kiln cools overnight.")
    assert not rig.cli("drain")["warnings"]
    assert rig.texts("oven temperature at night") == ["The kiln cools overnight."]
    worker, _ = ProcessLock(Home(rig.home), "worker").holder()
    assert os.getsid(worker) != os.getsid(0)


def test_paths_and_words_outside_ascii_survive_a_locale_that_is_neither_installed_nor_utf8(rig):
    rig.without_model().env.update(LC_ALL="xx_XX.ISO-8859-1", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    (project := rig.root / "гончар").mkdir()
    transcript = rig.transcript("печь", project).user("Печь остывает ночью.")
    rig.hook("Stop", "печь", project, transcript_path=transcript.path)
    rig.cli("drain")
    [hit] = rig.cli("search", "остывает", cwd=project)["results"]
    assert (hit["wing"], hit["text"]) == ("гончар", "Печь остывает ночью.")


def test_a_durable_write_empties_the_drives_cache_where_that_takes_a_call_of_its_own(tmp_path, monkeypatch):
    flushed = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(
        fcntl, "fcntl", lambda file, command: flushed.append((os.fstat(file).st_ino, command))
    )
    homes.write_atomically(str(tmp_path / "job"), b"{}", durable=True)
    assert flushed == [((tmp_path / "job").stat().st_ino, 51), (tmp_path.stat().st_ino, 51)]


def test_nothing_else_calls_the_plain_sync():
    packages = ["client", "events", "hooks", "palace", "workers"]
    sources = [path for package in packages for path in (CHECKOUT / package).rglob("*.py")]
    assert [path.parent.name for path in sources if b"os.fsync(" in path.read_bytes()] == ["home"]


def test_the_last_uninstall_leaves_no_process_and_loses_no_job(rig):
    rig.without_model().env.update(HOME=str(rig.root), XDG_CONFIG_HOME=str(rig.root / "config"))
    home = Home(rig.home)
    rig.cli("install", "claude-code")
    rig.cli("install", "systemd")
    rig.cli("status")
    assert not rig.cli("uninstall", "claude-code")["stopped"] and rig.processes()
    rig.hook("Stop", last_assistant_message="Said just before.")
    assert rig.cli("uninstall", "systemd")["stopped"] and not rig.processes()

    rig.hook("UserPromptSubmit", prompt="Said in a session that is still open.")
    rig.hook("SessionStart", source="compact")
    assert not ProcessLock(home, "start").holder() and not rig.processes()

    # As when the plugin has been added since.
    rig.hook("SessionStart", "new", source="startup")
    assert ProcessLock(home, "start").holder() or rig.processes()
    assert rig.cli("drain")["drawers"] == 2


def test_a_model_that_crashes_the_worker_is_done_without(rig):
    rig.in_the_worker(
        """
import ctypes, resource
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
class Crashing:
    def find_spec(name, *rest):
        if name == "onnxruntime":
            ctypes.string_at(0)
sys.meta_path.insert(0, Crashing)
"""
    )
    rig.hook("UserPromptSubmit", prompt="The kiln cools overnight.")
    assert "keeps crashing" in str(rig.cli("drain")["warnings"])
    assert rig.texts("kiln") == ["The kiln cools overnight."]
