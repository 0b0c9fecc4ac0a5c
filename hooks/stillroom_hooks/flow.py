"""What a hook does at each moment of a session, whichever host runs it.

An action is imported where it is needed, since most calls need only one.
"""

from __future__ import annotations

import os

from stillroom_events.home import Home, probes, remove
from stillroom_hooks import hosts
from stillroom_hooks.hosts import Event, Host
from stillroom_hooks.session import Session, log_failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from stillroom_hooks.hosts import Payload

# More than this, with no transcript to leave it to, is masked after the hook has returned.
_MASKED_IN_PASSING = 1_000_000


def handle(home: Home, host: Host, payload: Payload, name: str = "") -> Payload | None:
    """Act on one payload, and return what to print. `name` is the event's, if the payload lacks it."""
    name = name or hosts.required(payload, "hook_event_name")
    if (moment := host.events.get(name)) is None or (event := host.read(name, payload)) is None:
        return None
    probes.note_fired(home, host.name, event.session_id)
    # Sessions that were open at an `uninstall` keep their hooks, which then only queue.
    if os.path.exists(home.unwired):
        # Only a new process of the host has read the settings again.
        if moment == hosts.START and event.source == "startup":
            remove(home.unwired)
        else:
            home.starts_worker = False
    session = Session(home, host.name, event.session_id, event.project)
    if moment in host.briefs_late:
        event.heard = False
        if not session.excluded:
            open(home.context_file(session.id, "unbriefed"), "wb").close()
    context = _STEPS[moment](session, host, event)
    news = _news_of_damage(session) if event.heard and moment in (hosts.START, hosts.PROMPT) else ""
    return host.reply(name, _fitted(context or news, host.most_bytes), news) if context or news else None


def _start(session: Session, host: Host, event: Event) -> str:
    from stillroom_events.home.pauses import Pauses
    from stillroom_hooks.actions import briefing, capture, interject

    if event.source == "fork":
        # Also if it is excluded, since it may be resumed without that.
        Pauses(session.home).note_fork(session.id)
    if session.excluded:
        capture.note_excluded(session, starting=True)
    else:
        if event.source == "fork":
            interject.note_fork(session)
        elif event.source == "compact":
            interject.note_compaction(session)
        capture.may_capture(session, starting=True)
        if not event.heard:
            session.wake_worker()
    return briefing.briefing(session) if event.heard else ""


def _prompt(session: Session, host: Host, event: Event) -> str:
    from stillroom_hooks.actions.interject import interject

    # Asking comes first, so that the worker is not busy filing this very prompt.
    try:
        if not _reaches_main_context(event):
            return ""
        if host.compaction_mark and event.transcripts and not session.excluded:
            _look_for_compaction(session, event.transcripts[0], host.compaction_mark)
        owed = _owed_briefing(session) if host.briefs_late else ""
        reminder = interject(session, "prompt_submit", event.happening.text) if event.happening else ""
        return "\n\n".join(filter(None, (owed, reminder)))
    finally:
        _capture(session, event)


def _before_tool(session: Session, host: Host, event: Event) -> str:
    from stillroom_hooks.actions.interject import before_tool

    return (
        before_tool(session, event.happening.input)
        if event.happening and _reaches_main_context(event)
        else ""
    )


def _after_tool(session: Session, host: Host, event: Event) -> str:
    # First, so that the capture never waits for the worker.
    _capture(session, event)
    use = event.happening
    if use and event.heard and event.is_command and (use.failed or "|" in str(use.input)):
        from stillroom_hooks.actions.fixes import remedy

        if fix := remedy(session, use, event.agent_id):
            return fix
    return "" if hosts.BEFORE_TOOL in host.events.values() else _before_tool(session, host, event)


def _stop(session: Session, host: Host, event: Event) -> str:
    _capture(session, event)
    if not (event.happening and _reaches_main_context(event)):
        return ""
    from stillroom_hooks.actions import curator, interject

    # A reply here forces another turn, whose end must not force one more.
    reminder = interject.on_completion(session, event.happening.text, forced=event.forced)
    if reminder or event.forced or not event.curator:
        return reminder
    # The session's end cannot reach the model, so the curator is asked for at the end of a turn.
    return curator.after_turn(session, event.curator)


def _compaction(session: Session, host: Host, event: Event) -> str:
    from stillroom_hooks.actions.interject import note_compaction

    note_compaction(session)
    _capture(session, event)
    return ""


def _end(session: Session, host: Host, event: Event) -> str:
    _capture(session, event, ended=True)
    return ""


_STEPS: dict[str, Callable[[Session, Host, Event], str]] = {
    hosts.START: _start,
    hosts.PROMPT: _prompt,
    hosts.BEFORE_TOOL: _before_tool,
    hosts.AFTER_TOOL: _after_tool,
    hosts.STOP: _stop,
    hosts.COMPACTION: _compaction,
    hosts.END: _end,
}


def _reaches_main_context(event: Event) -> bool:
    """A subagent has a context of its own: a reminder spent there would never reach the main one."""
    return event.heard and not event.agent_id


def _capture(session: Session, event: Event, *, ended: bool = False) -> None:
    is_vast = event.happening is not None and event.happening.has_chars(_MASKED_IN_PASSING)
    if not is_vast or any(map(os.path.isfile, event.transcripts)):
        _capture_now(session, event, ended=ended)
        return
    from stillroom_events.wire import late_captures

    if late_captures.split_off(session.home):
        try:
            _capture_now(session, event, ended=ended)
        except Exception as error:  # noqa: BLE001 - the hook's entry, for its child
            log_failure(session.home, "capture", session.id, type(error).__name__, {})
        finally:
            os._exit(0)


def _capture_now(session: Session, event: Event, *, ended: bool) -> None:
    from stillroom_hooks.actions.capture import capture

    capture(
        session,
        [event.happening] if event.happening and not event.left_to_transcript else [],
        transcripts=event.transcripts,
        agent_id=event.agent_id,
        ended=ended,
        cwd=event.cwd,
        headless=event.headless,
    )


def _look_for_compaction(session: Session, transcript: str, mark: bytes) -> None:
    """Search what the transcript has gained since the last prompt."""
    from stillroom_hooks.actions.interject import note_compaction

    with open(transcript, "rb") as chat, open(session.home.context_file(session.id, "seen"), "a+b") as seen:
        seen.seek(0)
        size, before = os.fstat(chat.fileno()).st_size, seen.read()
        chat.seek(int(before) if before.isdigit() else size)
        if any(mark in line for line in chat):
            note_compaction(session)
            open(session.home.context_file(session.id, "unbriefed"), "wb").close()
        seen.truncate(0)
        seen.write(b"%d" % size)


def _owed_briefing(session: Session) -> str:
    try:
        os.unlink(session.home.context_file(session.id, "unbriefed"))
    except FileNotFoundError:
        return ""
    from stillroom_hooks.actions.briefing import briefing

    return briefing(session)


def _fitted(context: str, most_bytes: int | None) -> str:
    """Drop lines from the end, and close a fence that this leaves open."""
    if most_bytes is None or len(raw := context.encode(errors="replace")) <= most_bytes:
        return context
    from stillroom_events.wire.fence import CLOSING, OPENING

    kept = raw[: most_bytes - len(CLOSING)].rpartition(b"\n")[0].decode()
    return f"{kept}\n{CLOSING}" if kept.rfind(OPENING) > kept.rfind(CLOSING) else kept


def _news_of_damage(session: Session) -> str:
    """Once in a session."""
    if not os.path.exists(session.home.join("damaged")):
        return ""
    from stillroom_events.home import palace_mark

    told = session.home.context_file(session.id, "damage")
    if not palace_mark.damage(session.home) or os.path.exists(told):
        return ""
    open(told, "wb").close()
    return f"Stillroom warning: {palace_mark.DAMAGED}."
