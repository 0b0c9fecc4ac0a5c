"""`python -m stillroom_workers.recovery`: what `doctor --fix` runs while it holds the worker's lock."""

from stillroom_events.home import Home
from stillroom_palace.recovery.recover import recover

if __name__ == "__main__":
    print(recover(Home()).model_dump_json())
