"""Keys, Host, Origin and size."""

import http.client
import re
import stat
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from stillroom import Client, StillroomError
from stillroom_events.masking import mask


def test_without_the_key_nothing_is_told(served):
    paths = served.http.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path, methods in paths.items() for method in methods if path != "/health"]
    routes += [
        ("get", "/openapi.json"),
        ("post", "/mcp"),
        ("get", "/absent"),
        ("get", f"/stats?key={served.key}"),
    ]
    with served.client() as stranger, served.client(served.key[:-1]) as guesser:
        for client in (stranger, guesser):
            assert {client.request(method, path).status_code for method, path in routes} == {401}
        assert stranger.get("/health").json() == {"status": "ok"}
        assert stranger.head("/health").status_code == 200
        assert guesser.get("/health").status_code == 401
        for path in (
            "/viewer/..%2fclient.py",
            "/viewer/%2e%2e/api/access",
            "/viewer/%00",
            "/viewer/" + "a" * 999,
        ):
            assert stranger.get(path).status_code == 404
        assert stranger.get("/stats", headers={"X-API-Key": b"\xff"}).status_code == 401
        assert stranger.get("/stats", headers={"Authorization": f"Bearer {served.key}"}).status_code == 200


def test_a_named_key_works_until_it_is_revoked_and_is_written_nowhere(served):
    rig, owner = served.rig, Client(served.rig.home)
    key = rig.run("stillroom", "key-add", "laptop").stdout.decode().strip()
    with pytest.raises(StillroomError, match="already"):
        owner.call("key-add", name="laptop")
    with pytest.raises(StillroomError, match="bad argument"):
        owner.call("key-revoke", name="../config")
    assert "laptop" in [named["name"] for named in owner.call("key-list")["keys"]]

    with served.client(key) as laptop:
        assert laptop.post("/memory", json={"content": f"I was given {key} and {served.key}"}).is_success
        owner.call("key-revoke", name="laptop")
        assert laptop.get("/api/access").status_code == 401
    assert rig.files_holding(key) == []
    assert {path.name for path in rig.files_holding(served.key)} <= {"api-key", "viewer.html"}
    assert stat.S_IMODE((rig.home / "api-key").stat().st_mode) == 0o600
    assert served.key not in served.errors() + mask(f"{served.url}/#key={served.key}")


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:8085"}, 200),
        ({"Host": "PALACE.test"}, 200),
        ({"Host": "rebound.test"}, 403),
        ({"Host": "localhost.rebound.test"}, 403),
        ({"Host": "rebound.test@localhost"}, 403),
        ({"Host": "["}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Origin": "https://palace.test"}, 200),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Origin": "http://127.0.0.1"}, 403),
        ({"Origin": "https://other.test"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_other_hosts_and_origins_are_refused_even_with_the_key(served, headers, expected):
    assert [served.http.get(path, headers=headers).status_code for path in ("/", "/api/access")] == [
        expected
    ] * 2


@pytest.mark.parametrize("chunked", [False, True])
def test_a_large_body_is_refused_before_it_ends(served, chunked):
    with closing(http.client.HTTPConnection(urlsplit(served.url).netloc, timeout=30)) as connection:
        connection.putrequest("POST", "/api/remember")
        connection.putheader("X-API-Key", served.key)
        connection.putheader(*(("Transfer-Encoding", "chunked") if chunked else ("Content-Length", 10**10)))
        connection.endheaders(b"%x\r\n%s\r\n" % (1_000_001, b" " * 1_000_001) if chunked else None)
        assert connection.getresponse().status == 413


def test_the_viewer_is_public_and_locked_down_and_data_is_not_cached(served):
    with served.client() as stranger:
        page = stranger.get("/")
        assert page.text == stranger.get("/viewer/index.html").text and "<title>" in page.text
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'self'" in policy and "frame-ancestors 'none'" in policy
    assert not re.search(r"unsafe|\*|https?:", policy)
    for reply in (served.http.post("/api/status"), served.http.get("/absent")):
        assert reply.headers["Cache-Control"] == "no-store"
        assert reply.headers["X-Content-Type-Options"] == "nosniff"
