"""The settings that a benchmark runs under."""

import os

from stillroom_events.home.config import PREFIX


def with_only(**settings: str) -> dict[str, str]:
    """Return an environment without the caller's settings, which would change the figures or lead to their queue."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(PREFIX)}
    return kept | {PREFIX + key.upper(): value for key, value in settings.items()}


def use_defaults() -> None:
    for name in os.environ.keys() - with_only().keys():
        del os.environ[name]
