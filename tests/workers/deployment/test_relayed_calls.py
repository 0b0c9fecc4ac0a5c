"""What goes from a relay to the palace's machine. Released versions depend on it."""

import json
import os
from contextlib import closing
from pathlib import Path

import pytest
from pydantic import ValidationError

from stillroom_events.errors import StillroomError
from stillroom_events.home import Home
from stillroom_events.wire.callers import DistantCaller
from stillroom_workers.runtime.server import Envelope
from stillroom_workers.sharing.daemon import Relay
from stillroom_workers.sharing.distant_palace import QUICK_S, READ_S, OutOfReach
from tests.rig import Rig

SECRET = "ghp_" + "k7Qw9Zx2Lm4Pv8Rt1Yb6Nc3Hs5Dg0Fj7Ua9E"


class Echo:
    """In the palace's place, it answers with what it was sent."""

    trouble = None

    def call(self, operation, arguments, caller, patience_s):
        return json.loads(json.dumps({"sent": arguments, "caller": caller.model_dump(), "waits": patience_s}))


@pytest.fixture
def relay(tmp_path):
    rig = Rig(tmp_path)
    rig.configure(f'server_url = "http://127.0.0.1"\napi_key = "k"\nredis_url = "unix://{tmp_path}/off"')
    made = Relay(Home(rig.home))
    made.palace = Echo()
    with closing(made.database):
        yield made


def ask(relay, op, envelope=(), **arguments):
    return relay.answer(Envelope(op=op, arguments=arguments, **dict(envelope)), lambda step: None)


def test_a_hooks_call_carries_its_project_settings_and_marks(relay):
    for mark, at in (("forked", 5), ("compacted", 7)):
        (path := Path(relay.home.context_file("s1", mark))).touch()
        os.utime(path, (at, at))
    envelope = {"cwd": "/gone", "settings": {"interject_max_chars": 300, "exclude": ["private"]}}
    asked = ask(relay, "interject", envelope, text="Why?", session="s1", project="shop")
    assert asked["sent"] == {"text": "Why?", "session": "s1"}
    assert asked["caller"] == {
        "format": 1,
        "project": 'elsewhere:["/gone/shop", ""]',
        "settings": {"interject_max_chars": 300, "paused": False},
        "marks": {"compacted_at": 7, "forked_at": 5},
        "read_only": False,
    }


def test_arguments_go_masked_and_times_with_a_zone(relay):
    sent = ask(relay, "search", query=f"key {SECRET}", without=SECRET, since="March 2026")["sent"]
    assert sent.keys() == {"query", "without", "since"} and SECRET not in json.dumps(sent)
    assert sent["since"].startswith("2026-03-01T00:00:00") and sent["since"][19] in "Z+-"
    assert ask(relay, "forget", pattern=SECRET)["sent"] == {"pattern": SECRET}


def test_a_value_goes_masked_by_its_key_or_predicate(relay):
    assert ask(relay, "fact-set", key="db.password", value="hunter2")["sent"]["value"] == "[masked:password]"
    fact = {"subject": "db", "predicate": "password", "object": "hunter2"}
    for sent in (ask(relay, "kg-add", **fact, replaces="hunter1"), ask(relay, "kg-invalidate", **fact)):
        assert "hunter" not in json.dumps(sent)


def test_only_a_hook_is_answered_quickly_or_not_at_all(relay):
    assert ask(relay, "wake-up", session="s1")["waits"] == ask(relay, "curator-list")["waits"] == QUICK_S
    relay.palace.trouble = "it is away"
    with pytest.raises(OutOfReach):
        ask(relay, "known-fix", error="No such table", session="s1")
    assert ask(relay, "wake-up")["waits"] == ask(relay, "search", query="x", session="s1")["waits"] == READ_S
    assert ask(relay, "measure")["waits"] is ask(relay, "remember", text="A note.")["waits"] is None


def test_a_relay_refuses_what_another_has_passed_on(relay):
    with pytest.raises(StillroomError, match="itself a relay"):
        ask(relay, "search", {"relayed": True}, query="x")


def test_a_later_relays_new_field_is_ignored_and_its_new_format_refused(relay):
    caller = ask(relay, "wake-up")["caller"]
    assert DistantCaller.model_validate({**caller, "novel": 1}).model_dump() == caller
    with pytest.raises(ValidationError, match="update Stillroom on the palace's machine"):
        DistantCaller.model_validate({**caller, "format": 2})
