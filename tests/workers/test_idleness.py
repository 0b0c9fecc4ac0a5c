"""An idle worker lets go of its model and vectors, and has them back for whoever needs them."""

import pytest

from tests.rig import UNHURRIED_CODE, eventually

CAR = "My automobile would not start this morning."
DECISION = "We decided to keep the orders in PostgreSQL, because the invoices need transactions."


@pytest.fixture
def drowsy(rig):
    """The worker is idle whenever the file `idle` exists, and `model` exists while one is in memory."""
    rig.in_the_worker(
        f"""
import time, weakref
from pathlib import Path
from stillroom_palace.index.idleness import LastUse
from stillroom_workers.models import loaded
root, load, is_recent = Path({str(rig.root)!r}), loaded.load_embedder, LastUse.is_recent.fget
LastUse.is_recent = property(lambda use: is_recent(use) and not (root / "idle").exists())
def watched(name, *, download):
    if (root / "gone").exists() and not download:
        raise FileNotFoundError(name)
    if (root / "slow").exists():
        time.sleep(6)
    embedder = load(name, download=download)
    (root / "model").touch()
    weakref.finalize(embedder, (root / "model").unlink, missing_ok=True)
    return embedder
loaded.load_embedder = watched
""",
        everywhere=f"{UNHURRIED_CODE}\ndeadlines.ANSWER_S = 5",
    )
    for note in (CAR, DECISION, "Invoices are sent on the first Monday."):
        rig.cli("remember", note)
    rig.cli("drain")
    assert (rig.root / "model").exists()
    return rig


def fall_asleep(rig):
    def starts():
        return len(rig.events("--event", "worker_started"))

    before, pid = starts(), rig.cli("status")["worker"]["pid"]
    (rig.root / "idle").touch()
    eventually(lambda: starts() > before)
    assert not (rig.root / "model").exists() and rig.cli("status")["worker"]["pid"] == pid
    (rig.root / "idle").unlink()


def test_the_model_is_released_and_comes_back_for_a_search_a_session_and_a_prompt_but_not_for_upkeep(drowsy):
    fall_asleep(drowsy)
    drowsy.cli("garden")
    assert not any("model" in warning for warning in drowsy.cli("drain")["warnings"])
    assert not (drowsy.root / "model").exists()
    best = drowsy.cli("search", "car engine trouble")["results"][0]
    assert (best["text"], best["matched_via"]) == (CAR, "vector")

    fall_asleep(drowsy)
    drowsy.cli("wake-up")
    eventually((drowsy.root / "model").exists)

    # It now loads for longer than a hook waits in silence.
    fall_asleep(drowsy)
    (drowsy.root / "slow").touch()
    assert "PostgreSQL" in drowsy.hook("UserPromptSubmit", prompt="Which database do we keep the orders in?")
    assert (drowsy.root / "model").exists()


def test_a_model_whose_files_went_while_it_rested_is_fetched_again(drowsy):
    fall_asleep(drowsy)
    (drowsy.root / "gone").touch()
    found = drowsy.cli("search", "automobile start")
    assert found["results"][0]["text"] == CAR and "keywords only" in found["warnings"][0]
    eventually(lambda: not drowsy.cli("search", "car engine trouble")["warnings"])
    assert drowsy.texts("car engine trouble")[0] == CAR
