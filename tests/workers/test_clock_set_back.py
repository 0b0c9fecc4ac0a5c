import time
from unittest import mock

from stillroom_events.home import Home
from stillroom_events.wire import jobs
from tests.rig import stored


def test_a_capture_that_was_spooled_while_the_clock_was_ahead_is_filed_now(rig):
    said = {"type": "message", "role": "user", "text": "The van leaves at dawn."}
    job = {"host": "claude-code", "session_id": "s", "project": str(rig.project), "at": time.time()}
    with mock.patch("time.time_ns", return_value=time.time_ns() + 86400 * 10**9):
        jobs.enqueue(Home(rig.home), None, jobs.LIVE, "capture", {**job, "happenings": [said]})
    rig.without_model().cli("drain", "--timeout", "60")
    assert stored(rig.home) == [("user", "message", said["text"])]
