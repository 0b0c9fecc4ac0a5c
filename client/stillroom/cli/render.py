"""Results as a person reads them in a terminal."""

import json
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

Result = dict[str, Any]

# Stored text must not be able to move the cursor or retitle the window.
_CONTROL = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def render(name: str, result: Result) -> str:
    return printable("\n".join(_RENDERERS[name](result)))


def printable(text: str) -> str:
    return _CONTROL.sub("", text)


def event_line(event: Result) -> str:
    data = event.get("data")
    details = [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in (data or {}).items()]
    preview = [f"| {event['preview']}"] if event.get("preview") else []
    heading = f"{_when(event['ts'], '%m-%d %H:%M:%S')}  {str(event.get('sid'))[:8]:8}  {event.get('event')}"
    return printable(" ".join([heading, *details, *preview]))


def _when(moment: str, form: str = "%Y-%m-%d %H:%M") -> str:
    return datetime.fromisoformat(moment).astimezone().strftime(form)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _drawer(drawer: Result, mark: str = "") -> Iterator[str]:
    who = (
        f"{drawer['role']} {drawer['kind']}" if drawer["kind"] not in ("message", "note") else drawer["role"]
    )
    place = f"{drawer['wing']}/{drawer['room']}"
    yield f"{mark}{_when(drawer['authored_at'])}  {who}  {place}  [{drawer['drawer_id']}]"
    yield from (f"    {line}".rstrip() for line in drawer["text"].strip("\n").split("\n"))
    yield ""


def _search(result: Result) -> Iterator[str]:
    for rank, hit in enumerate(result["results"], 1):
        yield from _drawer(hit, f"{rank}. ")
        if hit["why"]:
            parts = ", ".join(f"{stage} {part:+.2f}" for stage, part in hit["why"].items() if part)
            yield f"    Score {hit['score']:.2f}, matched via {hit['matched_via']}: {parts}\n"
    yield f"{_count(len(result['results']), 'result')} from {_count(result['available_in_scope'], 'drawer')}."


def _get(result: Result) -> Iterator[str]:
    for drawer in [*result["before"], result["drawer"], *result["after"]]:
        yield from _drawer(drawer, "> " if drawer is result["drawer"] else "  ")


def _wake_up(result: Result) -> Iterator[str]:
    yield result["text"] or "Nothing is remembered about this project yet."


def _interject(result: Result) -> Iterator[str]:
    score = "" if result["top_score"] is None else f" (confidence {result['top_score']:.2f})"
    yield result["text"] or f"No reminder: {result['reason'].replace('_', ' ')}{score}."
    if not result["text"] and result["candidate_ids"]:
        yield f"Closest: {', '.join(result['candidate_ids'])}"


def _remember(result: Result) -> Iterator[str]:
    verb = "Already filed" if result["already_stored"] else "Filed"
    yield f"{verb} in {result['wing']}/{result['room']} as {result['drawer_id']}."


def _mine(result: Result) -> Iterator[str]:
    yield f"Read {_count(result['records'], 'record')} in {_count(result['files'], 'file')}."
    yield f"{result['stored']:>9,} stored, in {_count(result['drawers_added'], 'new drawer')}"
    for reason, count in result["skipped"].items():
        yield f"{count:>9,} skipped: {reason.replace('_', ' ')}"
    if result["pending"]:
        yield f"{result['pending']:>9,} pending: still being written"
    for reason, count in result["skipped_files"].items():
        yield f"Passed over {_count(count, 'file')}: {reason.replace('_', ' ')}."
    for failed in result["failed_files"]:
        yield f"Failed: {failed['path']}: {failed['reason']}"


def _status(result: Result) -> Iterator[str]:
    queue = result["queue"]
    waiting = f", the oldest for {queue['oldest_s']:g} s" if queue["pending"] else ""
    yield f"Worker   pid {result['worker']['pid']}, version {result['worker']['version']}"
    yield f"Queue    {queue['backend']}: {queue['pending']:,} pending{waiting}, {queue['dead']:,} dead"
    drawers = _count(result["drawers"], "drawer")
    yield f"Palace   {drawers}, {result['vectors_pending']:,} waiting for a vector"
    yield from (f"{count:>15,}  {wing}" for wing, count in result["wings"].items())


def _dead_letters(result: Result) -> Iterator[str]:
    for job in result["jobs"]:
        yield f"{job['job_id']}  {_when(job['failed_at'])}  {job['actor']}  {job['error']}"
    yield "`stillroom retry` runs them again." if result["jobs"] else "No job has failed."


def _demo(result: Result) -> Iterator[str]:
    from stillroom import demo

    yield demo.render(result)


def _install(result: Result) -> Iterator[str]:
    verb = "Installed" if result["changed"] else "Already installed"
    yield f"{verb} in {result['settings_file']}. New sessions are captured and briefed."


def _uninstall(result: Result) -> Iterator[str]:
    yield f"{'Removed from' if result['changed'] else 'Not installed in'} {result['settings_file']}."


def _pause_state(result: Result) -> Iterator[str]:
    yield "Capture is paused." if result["paused"] else "Capture is on."


_RENDERERS: dict[str, Callable[[Result], Iterator[str] | list[str]]] = {
    "search": _search,
    "get": _get,
    "wake-up": _wake_up,
    "interject": _interject,
    "remember": _remember,
    "mine": _mine,
    "status": _status,
    "drain": _status,
    "dead-letters": _dead_letters,
    "retry": lambda result: [f"Queued {_count(result['retried'], 'job')} again."],
    "events": lambda result: [event_line(event) for event in result["events"]] or ["No events."],
    "pause": _pause_state,
    "resume": _pause_state,
    "stop": lambda result: [
        f"Stopped worker {result['pid']}." if result["stopped"] else "No worker was running."
    ],
    "install": _install,
    "uninstall": _uninstall,
    "demo": _demo,
}
