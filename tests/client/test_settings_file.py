"""Settings with comments and trailing commas, as Gemini CLI and OpenCode allow them."""

import json
import random
import re

import pytest

from stillroom.hosts import gemini
from stillroom.hosts.settings_file import SettingsFile
from stillroom_events.errors import StillroomError

COMMENTED = """\
// Mine.
{
\t"url": "https://kiln.example/*a*/,}", // Not a "comment.
\t/* Servers,
\t   by name. */
\t"mcp": {
\t\t"glaze": {"args": [1, 2,]} // The last.
\t},
}
"""


def change(path, settings):
    SettingsFile(path, comments=True).save(settings)
    assert SettingsFile(path, comments=True).settings == settings
    return path.read_bytes().decode()


@pytest.mark.parametrize("text", [COMMENTED, "\ufeff" + COMMENTED.replace("\n", "\r\n")])
def test_adding_and_removing_again_leaves_the_file_as_it_was(tmp_path, text):
    (path := tmp_path / "settings.json").write_bytes(text.encode())
    mine = SettingsFile(path, comments=True).settings
    assert mine == {"url": "https://kiln.example/*a*/,}", "mcp": {"glaze": {"args": [1, 2]}}}
    added = change(path, {**mine, "mcp": {**mine["mcp"], "ours": {"a": 1}}, "hooks": {"Stop": [{}]}})
    assert '[1, 2,]}, // The last.\n\t\t"ours": {\n\t\t\t"a": 1\n\t\t}\n' in added.replace("\r\n", "\n")
    assert change(path, mine) == text


def test_a_file_of_comments_alone_is_empty(tmp_path):
    (path := tmp_path / "settings.json").write_text("// Later.")
    assert change(path, {"a": 1}) == '// Later.\n{\n  "a": 1\n}\n'


@pytest.mark.parametrize("text", ["{,}", '{"a": [1,,]}', '{"a": 1} /* open', '{"a": 1 "b": 2}', "{'a': 1}"])
def test_what_no_host_reads_is_refused(tmp_path, text):
    (path := tmp_path / "settings.json").write_text(text)
    with pytest.raises(StillroomError, match="not valid JSON"):
        SettingsFile(path, comments=True)


def test_any_change_gives_the_new_settings_and_keeps_every_comment(tmp_path):
    chance, path = random.Random(1), tmp_path / "settings.json"

    def value(depth):
        if not depth or chance.random() < 0.2:
            return chance.choice([2, None, "//", '"/*', ",]", "é\\"])
        if chance.random() < 0.4:
            return [value(depth - 1) for _ in range(chance.randrange(4))]
        return {key: value(depth - 1) for key in chance.sample("abc", chance.randrange(4))}

    def gap():
        note = f"note{chance.getrandbits(40)}"
        return chance.choice(["", " ", "\n", f"// {note}\n", f'/* "{note}, */'])

    def written(found):
        if isinstance(found, dict):
            ends, members = "{}", [f'{gap()}"{key}"{gap()}:{written(inner)}' for key, inner in found.items()]
        elif isinstance(found, list):
            ends, members = "[]", [written(inner) for inner in found]
        else:
            return gap() + json.dumps(found) + gap()
        comma = chance.choice(["", ","]) if members else ""
        return gap() + ends[0] + ",".join(members) + comma + gap() + ends[1] + gap()

    for _ in range(200):
        path.write_text(text := written(old := {"a": value(3), "b": value(3)}))
        assert SettingsFile(path, comments=True).settings == old
        after = change(path, {key: value(3) for key in chance.sample("abc", chance.randrange(4))})
        assert re.findall(r"note\d+", after) == re.findall(r"note\d+", text)


def test_geminis_comments_outlast_an_install(tmp_path, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path))
    (path := tmp_path / ".gemini" / "settings.json").parent.mkdir()
    path.write_text(mine := '{\n  "ui": {} // Mine.\n}\n')
    assert gemini.INSTALLER.install()["changed"] and not gemini.INSTALLER.hooks.wiring().missing
    gemini.INSTALLER.uninstall()
    assert path.read_text() == mine
