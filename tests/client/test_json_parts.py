import json

from stillroom.hosts.json_parts import JsonHooks
from stillroom_hooks.hosts.claude_code import HOST


def test_ungrouped_hooks_that_name_their_event_are_merged_in_and_taken_out(tmp_path):
    path, theirs = (
        tmp_path / "hooks.json",
        {"version": 1, "hooks": {"Stop": [{"bash": "say done"}], "Other": []}},
    )
    path.write_text(json.dumps(theirs))
    form = {"command_key": "bash", "grouped": False, "names_event": True, "suffix": " || true"}
    hooks = JsonHooks(HOST, lambda: path, lambda event, command: {"bash": command}, **form)
    assert hooks.install([]) and not hooks.install([])
    first, ours = json.loads(path.read_text())["hooks"]["Stop"]
    assert first == {"bash": "say done"} and ours["bash"].endswith("stillroom-hook claude-code Stop || true")
    assert hooks.wiring().is_wired and not hooks.wiring().missing
    assert hooks.uninstall() and json.loads(path.read_text()) == theirs
