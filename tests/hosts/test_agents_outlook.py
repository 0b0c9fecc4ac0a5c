"""What an agent's tools see of other projects, and what they may not do."""

import pytest

from stillroom.agent import AgentClient
from stillroom.client import Client
from stillroom_events.errors import StillroomError

READS = {
    "search": {"query": "merger"},
    "timeline": {},
    "closet": {},
    "check": {},
    "rooms": {},
    "diary-read": {},
    "fact-list": {},
    "kg-query": {"entity": "deal"},
    "kg-timeline": {},
    "traverse": {"start": "notes"},
}


def test_an_agent_sees_another_project_only_by_asking_and_never_an_excluded_one(rig, tmp_path, monkeypatch):
    monkeypatch.setenv("STILLROOM_HOME", str(rig.without_model().home))
    for name in ("acme", "fresh"):
        (tmp_path / name).mkdir()
    rig.cli("status")
    acme, fresh = AgentClient(str(tmp_path / "acme")), AgentClient(str(tmp_path / "fresh"))
    note = acme.call("remember", text="We decided on the merger.")["drawer_id"]
    acme.call("diary-write", entry="The merger is near.")
    acme.call("fact-set", key="topic", value="merger")
    acme.call("kg-add", subject="deal", predicate="is_a", object="merger")

    def leaks(client):
        answers = {name: str(client.call(name, **arguments)) for name, arguments in READS.items()}
        return [name for name, answer in answers.items() if "merger" in answer or "acme" in answer]

    assert leaks(fresh) == []
    assert fresh.call("search", query="merger", all=True)["results"]
    by_hand = Client(project=tmp_path / "fresh").call("search", query="merger")
    assert by_hand["results"] and "every wing" in str(by_hand["warnings"])
    fresh.call("remember", text="This one has a room of notes too.")
    assert leaks(fresh) == []

    monkeypatch.setenv("STILLROOM_EXCLUDE", "./acme/**")
    assert fresh.call("search", query="merger", all=True)["results"] == []
    assert "acme" not in fresh.call("status")["wings"]
    for client, name, arguments in (
        (acme, "search", {"query": "notes", "all": True}),
        (acme, "remember", {"text": "More."}),
        (fresh, "timeline", {"wing": "acme"}),
        (fresh, "timeline", {"wing": "wing_acme"}),
        (fresh, "get", {"drawer_id": note}),
    ):
        with pytest.raises(StillroomError, match="`exclude` covers"):
            client.call(name, **arguments)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        *((name, {}) for name in ("retry", "drain", "dead-letters", "decay", "stop")),
        *(("mine", {"paths": path}) for path in ("..", "~", "link")),
        ("mine", {"discover": True}),
        ("wake-up", {"project": ".."}),
    ],
)
def test_an_agent_neither_steers_the_worker_nor_reads_outside_its_project(
    tmp_path, monkeypatch, name, arguments
):
    monkeypatch.setenv("STILLROOM_HOME", str(tmp_path / "home"))
    (shop := tmp_path / "shop").mkdir()
    (shop / "link").symlink_to(tmp_path)
    with pytest.raises(StillroomError, match="only the user"):
        AgentClient(str(shop)).call(name, **arguments)
