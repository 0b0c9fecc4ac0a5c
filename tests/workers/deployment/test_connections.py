"""Idle connections between a relay and the palace's server."""

import http.client
import time
from contextlib import closing

import httpx
import pytest

from stillroom_events.home import Home
from stillroom_events.settings import Settings
from stillroom_workers.events import EventLog
from stillroom_workers.sharing.distant_palace import NOBODY, DistantPalace, OutOfReach
from tests.served import Served
from tests.workers.deployment.site import Cable


@pytest.fixture(scope="module")
def served(module_rig):
    with Served(module_rig) as server:
        yield server


def test_a_call_on_a_connection_that_is_closed_just_then_is_sent_again_once(served, tmp_path):
    with closing(Cable(httpx.URL(served.url).port)) as cable:
        url = f"http://127.0.0.1:{cable.port}"
        settings = Settings(server_url=url, api_key=served.key)
        palace = DistantPalace(lambda: settings, EventLog(Home(tmp_path), Settings))
        assert palace.call("status", {}, NOBODY, None)["drawers"] == 0
        cable.drops = 1
        palace.call("remember", {"text": "The van leaves at dawn.", "wing": "shop"}, NOBODY, None)
        assert (cable.drops, palace.trouble, served.call("status")["drawers"]) == (0, None, 1)
        cable.drops = 3
        with pytest.raises(OutOfReach, match="cannot be reached"):
            palace.call("status", {}, NOBODY, None)
        assert cable.drops == 1


def test_the_server_keeps_an_idle_connection_for_longer_than_httpx_does(served):
    with closing(http.client.HTTPConnection("127.0.0.1", httpx.URL(served.url).port)) as connection:
        for idle_s in (0, httpx.Limits().keepalive_expiry + 1):
            time.sleep(idle_s)
            connection.request("GET", "/api/access", headers={"X-API-Key": served.key})
            with connection.getresponse() as reply:
                assert reply.status == 200 and reply.read()
