"""`python -m stillroom_workers.recovery`: what `doctor --fix` runs while it holds the worker's lock."""

import sys

from stillroom_events.errors import StillroomError
from stillroom_events.home import Home
from stillroom_palace.transfer.recovery.recover import recover

if __name__ == "__main__":
    try:
        print(recover(Home()).model_dump_json())
    except (StillroomError, OSError) as error:
        sys.exit(str(error))
