"""The doctor's checks that need no worker."""

import json
import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from stillroom.local.care import palace_file, queued, recovery
from stillroom.local.care.restore import ASIDE
from stillroom_events import settings as declared
from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, palace_mark, sync_descriptor
from stillroom_events.home.config import RELAY_GONE, Config, from_environment, from_file
from stillroom_events.operations.care import Finding
from stillroom_events.wire.jobs import LIVE

_LEAST_FREE, _LOW_FREE = 100e6, 1e9
# Only for captures: an import's jobs may rightly wait for hours.
LONGEST_WAIT_S = 300


def settings(home: Home) -> Finding:
    try:
        values = declared.parse({**from_file(home), **from_environment()})
    except StillroomError as error:
        remedy = f"correct it in {home.config}, or in its STILLROOM_ variable"
        return Finding(name="settings", ok=False, detail=str(error), remedy=remedy)
    if Config(home).was_relay:
        return Finding(name="settings", ok=True, detail=RELAY_GONE, remedy=f"edit {home.config}")
    if unknown := declared.unknown_keys(home):
        detail = f"unknown, and ignored: {', '.join(unknown)}"
        return Finding(name="settings", ok=True, detail=detail, remedy=f"check the spelling in {home.config}")
    if values.paused:
        return Finding(name="settings", ok=True, detail="recording is paused", remedy="unset `paused`")
    return Finding(name="settings", ok=True, detail="they are valid")


def disk(home: Home) -> Finding:
    try:
        with tempfile.TemporaryFile(dir=home.folder()) as trial:
            os.write(trial.fileno(), bytes(4096))
            sync_descriptor(trial.fileno())
    except OSError as error:
        detail = f"cannot write in {home.path}: {error.strerror}"
        return Finding(
            name="disk", ok=False, detail=detail, remedy="free some space, or correct its permissions"
        )
    free = shutil.disk_usage(home.path).free
    detail = f"{free / 1e9:,.1f} GB free"
    if free < _LOW_FREE:
        return Finding(name="disk", ok=free >= _LEAST_FREE, detail=detail, remedy="free some space")
    if any(Path(home.join(ASIDE)).glob("*")):
        remedy = f"delete {home.join(ASIDE)} once you no longer need them"
        return Finding(
            name="disk", ok=True, detail=f"{detail}; earlier palaces are kept aside", remedy=remedy
        )
    return Finding(name="disk", ok=True, detail=detail)


def privacy(home: Home) -> Finding:
    if os.path.isdir(home.path) and os.stat(home.path).st_mode & 0o077:
        detail = f"other users can enter {home.path}"
        return Finding(name="privacy", ok=False, detail=detail, remedy="set its mode to 700")
    return Finding(name="privacy", ok=True, detail="only you can open the palace's folder")


def store(home: Home) -> Finding:
    path = Path(home.palace)
    lost = Finding(name="store", ok=False, detail=palace_mark.LOST, remedy=palace_mark.REMEDY)
    if palace_file.is_absent(path):
        unused = Finding(name="store", ok=True, detail="there is no palace yet")
        return lost if palace_mark.is_lost(home, None) else unused
    if newer := palace_file.too_new(path):
        return Finding(name="store", ok=False, detail=f"the palace's {newer}", remedy="upgrade Stillroom")
    if fault := palace_file.damage(path) or palace_mark.damage(home):
        return Finding(name="store", ok=False, detail=f"{path} is damaged: {fault}", remedy=recovery.REMEDY)
    if palace_mark.is_lost(home, palace_file.identity(path)):
        return lost
    return Finding(name="store", ok=True, detail=f"intact; drawers: {palace_file.drawers(path):,}")


def redis(home: Home) -> Finding:
    config = Config(home)
    if (url := queued.redis_url(home)) is None:
        if config.text("queue").lower() == "spool":
            return Finding(name="redis", ok=True, detail="the settings keep jobs in files on disk")
        detail = "none is installed, so jobs wait in files on disk"
        return Finding(name="redis", ok=True, detail=detail, remedy="install redis-server or valkey-server")
    if queued.in_redis(url) is not None:
        return Finding(name="redis", ok=True, detail="it answers")
    remedy = "start that server, or correct `redis_url`"
    if not config.text("redis_url"):
        remedy = f"run `stillroom stop`; if it stays down, see {home.join('worker.log')}"
    return Finding(
        name="redis", ok=False, detail="it does not answer, so jobs wait in files on disk", remedy=remedy
    )


def queue(home: Home) -> Finding:
    url = queued.redis_url(home)
    waiting = [*((url and queued.in_redis(url)) or []), *queued.in_spool(home)]
    oldest_s = 0.0
    for message in (message for name, message in waiting if name == LIVE):
        with suppress(ValueError, KeyError, TypeError, RecursionError):  # The worker will bury it.
            oldest_s = max(oldest_s, time.time() - json.loads(message)["message_timestamp"] / 1000)
    if oldest_s > LONGEST_WAIT_S:
        detail = f"{len(waiting):,} jobs wait, one from a session for {oldest_s / 60:,.0f} minutes"
        remedy = "run `stillroom stop`, and then `stillroom drain`"
        return Finding(name="queue", ok=False, detail=detail, remedy=remedy)
    return Finding(name="queue", ok=True, detail=f"{len(waiting):,} waiting" if waiting else "no job waits")


def dead_letters(home: Home) -> Finding:
    if count := len(queued.dead(home)):
        remedy = (
            f"`stillroom dead-letters` says why; run `stillroom retry`, or delete them in {home.spool}/dead"
        )
        return Finding(name="dead_letters", ok=False, detail=f"{count:,} failed for good", remedy=remedy)
    return Finding(name="dead_letters", ok=True, detail="no job has failed")
