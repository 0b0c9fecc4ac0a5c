"""With this folder as PYTHONPATH, hooks and commands wait twenty times as long before they give up.

A hook that runs out of time says nothing, so a test of what it says would otherwise time the machine.
Tests of giving up run without it.
"""

from stillroom_events import deadlines
from stillroom_events.home import pulse

TIMES = 20

deadlines.ANSWER_S *= TIMES
deadlines.ENQUEUE_S *= TIMES
pulse.STALLED_S *= TIMES
pulse.HUNG_S *= TIMES
deadlines.COLD_START_S *= TIMES
deadlines.HOOK_S *= TIMES

# Only now, since a module keeps the values that it imports by name.
from stillroom import connection  # noqa: E402
from stillroom_hooks import command  # noqa: E402

connection._SILENCE_S *= TIMES
command._STDIN_S *= TIMES
