"""With this folder as PYTHONPATH, hooks and commands wait twenty times as long before they give up.

A hook that runs out of time says nothing, so a test of what it says would otherwise time the machine.
Tests of giving up run without it.
"""

from stillroom_events.home import pulse
from stillroom_events.wire import channel, jobs
from stillroom_hooks import session
from stillroom_hooks.actions import briefing

TIMES = 20

channel.HOOK_WAITS_S *= TIMES
jobs._REDIS_TIMEOUT_S *= TIMES
pulse.STALLED_S *= TIMES
pulse.HUNG_S *= TIMES
briefing.COLD_START_S *= TIMES
session.DEADLINE_S *= TIMES

# Only now, since a module keeps the values that it imports by name.
from stillroom import client  # noqa: E402
from stillroom_hooks import command  # noqa: E402

client._SILENCE_S *= TIMES
command._STDIN_S *= TIMES
