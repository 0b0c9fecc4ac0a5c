"""palace-daemon's routes, called as its clients call them."""

import json

from tests.rig import Transcript, stored


def tool(served, name, **arguments):
    call = {
        "jsonrpc": "2.0",
        "id": 7,
        "method": "tools/call",
        "params": {"name": name, "arguments": arguments},
    }
    reply = served.http.post("/mcp", json=call).json()
    assert reply["id"] == 7
    return json.loads(reply["result"]["content"][0]["text"]) if "result" in reply else reply


def texts(served, wing):
    return [text for *_, text in stored(served.rig.home, wing=wing)]


def test_a_hit_has_its_place_both_flat_and_nested(served, wing):
    filed = served.http.post("/memory", json={"content": "bullace jam", "wing": wing, "room": "jars"}).json()
    assert filed["success"]
    found = served.http.get("/search", params={"q": "bullace", "limit": 5, "kind": "content"}).json()
    [hit] = found["results"]
    assert (hit["drawer_id"], hit["text"], hit["similarity"]) == (
        filed["drawer_id"],
        "bullace jam",
        hit["score"],
    )
    assert hit["metadata"] == {"wing": wing, "room": "jars", "source_file": None} and hit["wing"] == wing
    assert found["available_in_scope"] >= found["total_before_filter"] >= 1
    for narrowed in ({"kind": "checkpoint"}, {"room": "cellar"}):
        assert served.http.get("/search", params={"q": "bullace", **narrowed}).json()["results"] == []
    assert served.http.get("/search").json() == {"error": "bad argument `q`: Field required"}


def test_the_graph_the_stats_and_the_tools_describe_one_palace(served, wing):
    wings = [wing, f"{wing}-twin"]
    for name in wings:
        served.call("remember", text="damson", wing=name, room=f"{wing}-room")
    served.call("kg-add", subject="Plum Service", predicate="owned by", object="person:Ana", wing=wing)
    served.call("kg-add", subject="plums", predicate="uses", object="Kiln", wing=wing)
    served.call("kg-alias", alias="plums", entity="plum-service")
    served.call("kg-invalidate", subject="plums", predicate="uses", object="Kiln", wing=wing)
    served.call("fact-set", key="port", value="Kiln", wing=wing)
    served.call("drain")

    graph, rooms = served.http.get("/graph").json(), {"wing": wing, "rooms": {f"{wing}-room": 1}}
    assert graph["wings"] == served.call("status")["wings"] == tool(served, "mempalace_list_wings")["wings"]
    assert rooms in graph["rooms"] and rooms == tool(served, "mempalace_list_rooms", wing=wing)
    assert {"room": f"{wing}-room", "wings": wings} in graph["tunnels"]
    assert graph["tunnels"] == tool(served, "mempalace_list_tunnels")
    assert "error" in tool(served, "mempalace_delete_drawer")

    types = {entity["id"]: entity["type"] for entity in graph["kg_entities"]}
    assert {triple[end] for triple in graph["kg_triples"] for end in ("subject", "object")} == set(types)
    ended = {t["object"]: bool(t["valid_to"]) for t in graph["kg_triples"] if t["subject"] == "plum_service"}
    assert ended == {"person:ana": False, "kiln": True}
    assert (types["person:ana"], types["value:Kiln"]) == ("person", "value")

    stats = served.http.get("/stats").json()
    assert stats["status"]["total_drawers"] == sum(graph["wings"].values())
    assert stats["kg"]["triples"] == len(graph["kg_triples"])
    assert {"room": f"{wing}-room", "wings": wings, "count": 2} in stats["graph"]["top_tunnels"]


def test_a_long_note_is_moved_replaced_and_erased_whole(served, wing):
    long = " ".join(f"Greengage number {number} is ripe." for number in range(200))
    first = served.http.post("/memory", json={"content": long, "wing": wing}).json()["drawer_id"]
    second = served.call("get", drawer_id=first)["after"][0]["drawer_id"]

    def patch(drawer_id, **change):
        return served.http.patch(f"/memory/{drawer_id}", json=change)

    assert patch(first).status_code == 400
    assert patch(first, wing=wing).json()["drawer_id"] == first
    moved = patch(second, room="orchard").json()
    assert moved["room"] == "orchard" and texts(served, wing) == [long]
    assert patch(first, room="cellar").status_code == 404

    changed = patch(moved["drawer_id"], content=f"Not yet. {long}").json()
    assert changed["room"] == "orchard" and texts(served, wing) == [f"Not yet. {long}"]
    assert served.http.delete(f"/memory/{changed['drawer_id']}").json()["success"]
    assert texts(served, wing) == []


def test_what_was_said_can_be_mined_and_erased_but_not_reworded(served, allowed, wing):
    Transcript(allowed / "talk.jsonl", wing, allowed).user("the mirabelle is late").assistant("so it is")
    order = {"dir": str(allowed), "wing": wing, "mode": "convos", "extract": "exchange", "limit": 1}
    mined = served.http.post("/mine", json=order).json()
    assert mined["returncode"] == 0 and mined["stdout"] and "`limit`" in mined["stderr"]
    path = "/memory/" + served.call("search", query="mirabelle", role="user")["results"][0]["drawer_id"]
    assert served.http.patch(path, json={"content": "it is early"}).status_code == 409
    assert served.http.delete(path).is_success
    assert texts(served, wing) == ["so it is"]
