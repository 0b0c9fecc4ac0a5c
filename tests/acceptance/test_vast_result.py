"""A result too large to mask while the session waits."""

from stillroom_events.home import Home, snapshots
from tests.rig import stored


def test_it_is_stored_whole_and_masked_and_forgetting_it_renews_the_snapshot(rig):
    rig.env["STILLROOM_EMBED_ROLES"] = "user"
    token = "ghp_" + "a1B2" * 9
    output = "a line of the build's log\n" * 40_000 + f"the quokka has {token}\n"
    use = {"tool_name": "Bash", "tool_use_id": "c1", "tool_input": {"command": "make"}}
    rig.hook("PostToolUse", **use, tool_response={"stdout": output})
    rig.cli("drain")
    assert output.replace(token, "[masked:github-token]") in "".join(text for *_, text in stored(rig.home))
    # Or the worker might be taking its own.
    rig.cli("stop")
    snapshots.take(home := Home(rig.home))
    rig.cli("forget", "--pattern", "quokka", "--yes")
    rig.cli("drain")
    [snapshot] = snapshots.newest_first(home)
    assert b"quokka" not in snapshot.read_bytes()
