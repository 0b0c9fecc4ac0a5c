"""The settings that a benchmark runs under."""

import os


def use_defaults() -> None:
    """Drop the caller's settings, which would change the figures or lead to their own queue."""
    for name in [name for name in os.environ if name.startswith("STILLROOM_")]:
        del os.environ[name]
