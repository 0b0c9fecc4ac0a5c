"""Capture: put what a session said and did on the queue, masked."""

from __future__ import annotations

import os
import time

from stillroom_events.home import file_name
from stillroom_events.home.pauses import Pauses
from stillroom_events.home.project import current_branch
from stillroom_events.wire import jobs
from stillroom_events.wire.captures import Capture, Happening
from stillroom_hooks.session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

# Masking more than this would be felt, and the worker finds it in the transcript anyway.
_LEFT_TO_TRANSCRIPT = 250_000


def note_excluded(session: Session, *, starting: bool) -> None:
    """Keep the worker from picking up this session, even once its project is no longer excluded."""
    # Truncating renews the mark's time, by which it is pruned.
    with open(os.path.join(session.home.folder("excluded"), file_name(session.id)), "wb"):
        pass
    # The worker cannot see a session's own settings, and the session may be resumed or forked without them.
    if "exclude" in session.config.overrides:
        Pauses(session.home).note_session(session.id, paused=True, starting=starting)


def may_capture(session: Session, *, starting: bool = False) -> bool:
    """Tell whether this session may be captured now, and log the reason if not."""
    if session.excluded:
        note_excluded(session, starting=starting)
        session.skipped("capture", "excluded")
        return False
    pauses, paused = Pauses(session.home), session.config.flag("paused")
    pauses.note_session(session.id, paused=paused, starting=starting)
    if paused or pauses.active:
        session.skipped("capture", "paused")
        return False
    return True


def capture(
    session: Session,
    happenings: Sequence[Happening] = (),
    *,
    transcripts: tuple[str, ...] = (),
    agent_id: str | None = None,
    ended: bool = False,
    cwd: str = "",
    headless: bool = False,
) -> None:
    """Enqueue the transcripts by reference, and as text what they may not hold yet."""
    if not may_capture(session):
        return
    if session.config.items("exclude") and any(happening.type == "tool" for happening in happenings):
        from stillroom_hooks.actions.screening import screened

        happenings = screened(session, happenings, cwd or session.project)
    if any(os.path.isfile(path) for path in transcripts):
        happenings = [happening for happening in happenings if not _is_left_to_transcript(happening)]
    # Not at the top: a session's start needs this module, and has nothing to mask.
    from stillroom_events.masking import mask
    from stillroom_events.masking.repeats import Fingerprints
    from stillroom_hooks.actions.masking import masked

    fingerprints = Fingerprints(session.home, session.id)
    job = Capture(
        host=session.host,
        session_id=session.id,
        agent_id=agent_id,
        project=session.project,
        at=time.time(),
        transcripts=transcripts,
        happenings=tuple(masked(happening, fingerprints) for happening in happenings),
        ended=ended,
        emit_events=session.config.emits("capture"),
    )
    fingerprints.expire(ended=ended)
    if happenings:
        job.branch, job.headless = mask(current_branch(session.project) or "") or None, headless
    if "exclude" in session.config.overrides:
        job.exclude = tuple(session.config.items("exclude"))
    if ended:
        job.handoff = session.config.flag("handoff_on_end")
        job.handoff_emit_events = session.config.emits("coordination")
    fields = vars(job) | {"happenings": list(map(vars, job.happenings))}
    backend = jobs.enqueue(
        session.home, jobs.address_for(session.home, session.config), jobs.LIVE, "capture", fields
    )
    if session.wake_worker() and backend == "spool":
        from stillroom_events.wire import channel

        channel.nudge(session.home)


def _is_left_to_transcript(happening: Happening) -> bool:
    # A hook may see only a reply's last block, and so not where a private passage began.
    is_reply = happening.type == "message" and happening.role == "assistant"
    may_be_private = is_reply and "</private>" in happening.text.lower()
    return may_be_private or happening.has_chars(_LEFT_TO_TRANSCRIPT)
