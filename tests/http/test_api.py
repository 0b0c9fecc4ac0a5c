def test_the_servers_own_folder_is_not_the_callers_project(served):
    served.rig.cli("remember", "the quince is in the server's folder")
    served.call("remember", text="the quince is elsewhere", wing="orchard")
    assert served.call("remember", text="the quince is nowhere")["wing"] == "general"
    found = served.call("search", query="quince")["results"]
    assert {hit["wing"] for hit in found} == {"shop", "orchard", "general"}
    assert served.call("wake-up")["wing"] is None
    assert served.http.get("/openapi.json").status_code == 200
    assert served.http.get("/api/access").json() == {"read_only": False}
    assert served.client().get("/").status_code == 200
