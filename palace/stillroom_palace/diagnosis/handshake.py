"""Handshake, as the event log shows it: were real sessions briefed, did their calls work, was memory used?"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import islice
from pathlib import Path

from stillroom_events.home.config import Config
from stillroom_events.log import WORKER_LOG, reader
from stillroom_events.log.reader import Event
from stillroom_events.operations.diagnosis import Category, Reading
from stillroom_events.readings import category, reading, share
from stillroom_palace.diagnosis.examination import Examination
from stillroom_palace.diagnosis.uptake import Injection, Uptake, uptake
from stillroom_palace.store.queries.turns import has_session

_MOST_BYTES, _MOST_BYTES_A_LOG = 40_000_000, 8_000_000
_FEWEST_SESSIONS, _FEWEST_CALLS, _FEWEST_INJECTIONS, _ENOUGH_TO_JUDGE = 5, 10, 5, 50
_OF_INTEREST = (b'"briefing_', b'"memory_surfaced"', b'"interject_skipped"', b'"tool_called"')
_NO_BRIEFING_DUE = ("no_content", "disabled", "excluded")

Sessions = dict[str, list[Event]]


def handshake(exam: Examination) -> Category:
    sessions: Sessions = defaultdict(list)
    for event in _events(exam):
        sessions[str(event.get("sid"))].append({**event, "data": event.get("data") or {}})
    if exam.wing:
        with exam.palace.database.reading() as db:
            sessions = {s: own for s, own in sessions.items() if has_session(db, s, exam.wing)}
    briefed, unbriefed = _briefed(exam, sessions)
    calls, failures = _tool_calls(sessions)
    readings = [briefed, *calls, *_used(exam, sessions)]
    return category(
        "handshake", readings, [*failures, *unbriefed] if calls[1].weak else [*unbriefed, *failures]
    )


def _events(exam: Examination) -> Iterator[Event]:
    """Yield the events that matter here, from the logs written last."""
    logs, room = [], _MOST_BYTES
    for path in Path(exam.home.events).glob("*.jsonl"):
        with suppress(FileNotFoundError):  # The worker prunes them meanwhile.
            logs.append((path.stat().st_mtime, path))
    for _, path in sorted(logs, reverse=True):
        with suppress(FileNotFoundError), path.open("rb") as file:
            # A session's briefing is at the start of its log. The worker's own log has no start that matters.
            if path.stem == WORKER_LOG:
                file.seek(max(0, path.stat().st_size - _MOST_BYTES_A_LOG))
            end = file.tell() + _MOST_BYTES_A_LOG
            while room > 0 and file.tell() < end and (lines := file.readlines(200_000)):
                exam.step()
                room -= sum(map(len, lines))
                wanted = (line for line in lines if any(mark in line for mark in _OF_INTEREST))
                yield from filter(None, map(reader.parse, wanted))


def _briefed(exam: Examination, sessions: Sessions) -> tuple[Reading, list[str]]:
    outcomes = {session: _briefing(events) for session, events in sessions.items()}
    due = {session: outcome for session, outcome in outcomes.items() if outcome}
    reason = f"it takes {_FEWEST_SESSIONS} live sessions in the event log, with something to be told"
    if not Config(exam.home).emits("briefing"):
        due, reason = {}, "the settings silence the briefing's events"
    missed = {session: outcome for session, outcome in due.items() if outcome != "briefed"}
    found = share(
        "sessions_briefed",
        "Sessions that were briefed",
        len(due) - len(missed),
        len(due),
        reason=reason,
        fewest=_FEWEST_SESSIONS,
        threshold=0.9,
        next_step="run `stillroom doctor --fix`; `stillroom events --hook briefing` gives each cause",
    )
    return found, [f"Session {session} was not briefed: {why}" for session, why in missed.items()]


def _briefing(events: list[Event]) -> str | None:
    """Return `briefed`, or why not. None if no briefing was due, as in a mined or a capture-only session."""
    names = {str(event.get("event")) for event in events}
    reasons = [
        str(event["data"].get("reason"))
        for event in events
        if event.get("event") in ("briefing_skipped", "briefing_failed")
    ]
    # The worker also logs a briefing that the hook had stopped waiting for.
    if faults := [reason for reason in reasons if reason not in _NO_BRIEFING_DUE]:
        return faults[0]
    if "briefing_assembled" in names:
        return "briefed"
    return (
        "no hook ran at its start"
        if not reasons and names & {"memory_surfaced", "interject_skipped"}
        else None
    )


def _tool_calls(sessions: Sessions) -> tuple[list[Reading], list[str]]:
    calls = [event for events in sessions.values() for event in events if event.get("event") == "tool_called"]
    failures = Counter(
        "{} through {}: {}".format(*(call["data"].get(key) for key in ("operation", "surface", "reason")))
        for call in calls
        if not call.get("ok")
    )
    made = reading(
        "tool_calls",
        "Memory tool calls made",
        len(calls) if sessions else None,
        unit="count",
        sample=len(calls),
        reason="the event log holds no live session or call",
    )
    failed = share(
        "tool_calls_failed",
        "Memory tool calls that failed",
        failures.total(),
        len(calls),
        reason=f"it takes {_FEWEST_CALLS} calls in the event log",
        fewest=_FEWEST_CALLS,
        better="lower",
        threshold=0.2,
        next_step="see `stillroom events --event tool_called`; for `unavailable`, run `stillroom doctor --fix`",
    )
    return [made, failed], [f"Failed {count}×: {failure}" for failure, count in failures.most_common()]


def _used(exam: Examination, sessions: Sessions) -> list[Reading]:
    injections = [found for session, events in sessions.items() for found in _injections(session, events)]
    ever_shown = defaultdict[str, list[str]](list)
    for injection in injections:
        ever_shown[injection.session] += injection.drawer_ids
    drawers, most = sum(exam.palace.catalog.wing_sizes().values()), exam.request.sample

    def outcomes(chosen: Iterable[Injection]) -> Iterator[Uptake]:
        # More are drawn than needed, since some have no turn after them.
        for injection in exam.draw(chosen, count=3 * most):
            exam.step()
            with exam.palace.database.reading() as db:
                outcome = uptake(db, injection, ever_shown[injection.session], drawers)
            if outcome:
                yield outcome

    reminders = list(islice(outcomes(each for each in injections if each.trigger), most))
    briefings = list(islice(outcomes(each for each in injections if not each.trigger), most))
    # A briefing is background for the whole session, so its first turn owes it nothing.
    judged = len(reminders) >= _ENOUGH_TO_JUDGE
    return [*_echoes("reminders", reminders, judged=judged), *_echoes("briefings", briefings, judged=False)]


def _echoes(sort: str, outcomes: list[Uptake], *, judged: bool) -> list[Reading]:
    used, chance = sum(each.used for each in outcomes), sum(each.decoy_used for each in outcomes)
    of_all = partial(
        share,
        whole=len(outcomes),
        reason=f"it takes {_FEWEST_INJECTIONS} {sort} with a stored turn after them",
        fewest=_FEWEST_INJECTIONS,
        sampled=True,
    )
    return [
        of_all(
            f"{sort}_used",
            f"{sort.capitalize()} that the next turn used",
            used,
            threshold=min(1, (chance + 1) / len(outcomes)) if judged else None,
            next_step="look at the reminders in the viewer's Events; raise `interject_threshold` if they stray",
        ),
        of_all(f"{sort}_baseline", f"The same for {sort}' stand-ins, never shown", chance, better=None),
    ]


def _injections(session: str, events: list[Event]) -> Iterator[Injection]:
    for event in events:
        ids = event["data"].get("memory_ids")
        if event.get("event") in ("briefing_assembled", "memory_surfaced") and isinstance(ids, list) and ids:
            at = datetime.fromisoformat(event["ts"]).timestamp()
            yield Injection(session, at, str(event["data"].get("trigger", "")), tuple(map(str, ids)))
