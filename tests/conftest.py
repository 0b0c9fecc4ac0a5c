import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.rig import Rig

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")

# Tests get throwaway HOMEs, and share the one model cache so that it downloads once.
os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))


@pytest.fixture(autouse=True)
def _no_personal_settings(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("STILLROOM_", "CLAUDE_")) and not name.startswith("STILLROOM_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("STILLROOM_HOME", str(tmp_path / "unused-home"))


@pytest.fixture
def rig(tmp_path):
    """An empty palace with its own project, whose worker is stopped afterwards."""
    made = Rig(tmp_path)
    yield made
    made.stop()
