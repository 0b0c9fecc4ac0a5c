"""The worker, its queue and its log."""

import json
from collections.abc import Iterator
from itertools import chain, repeat

from stillroom.render.text import Result, counted, printable, renders, when
from stillroom_events import times


@renders("status", "drain")
def status(result: Result) -> Iterator[str]:
    queue = result["queue"]
    waiting = f", the oldest for {queue['oldest_s']:g} s" if queue["pending"] else ""
    yield f"Worker   pid {result['worker']['pid']}, version {result['worker']['version']}"
    yield f"Queue    {queue['backend']}: {queue['pending']:,} pending{waiting}, {queue['dead']:,} failed"
    if sharing := result.get("sharing"):
        out = "read-only" if sharing["read_only"] else f"{sharing['to_push']:,} to push"
        back = f"{sharing['to_pull']:,} to pull" if sharing["connected"] else "offline"
        yield f"Sharing  {', '.join(sharing['wings']) or 'no wing yet'}: {out}, {back}"
    for heading, (task, runs) in zip(chain(["Upkeep"], repeat("")), result["upkeep"].items(), strict=False):
        last = f"last ran {when(runs['last_run'])}" if runs["last_run"] else "has not run yet"
        upcoming = f"next {when(runs['next_run'])}" if runs["next_run"] else "not scheduled"
        yield f"{heading:9}{task} {last}, {upcoming}"
    drawers = counted(result["drawers"], "drawer")
    helping = f", {counted(result['embedders'], 'embedder')} running" if result["embedders"] else ""
    yield f"Palace   {drawers}, {result['vectors_pending']:,} waiting for a vector{helping}"
    yield from (f"{count:>15,}  {wing}" for wing, count in result["wings"].items())


@renders("dead-letters")
def dead_letters(result: Result) -> Iterator[str]:
    for job in result["jobs"]:
        yield f"{job['job_id']}  {when(job['failed_at'])}  {job['actor']}  {job['error']}"
    yield "`stillroom retry` runs them again." if result["jobs"] else "No job has failed."


def event_line(event: Result) -> str:
    data = event.get("data")
    details = [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in (data or {}).items()]
    preview = [f"| {event['preview']}"] if event.get("preview") else []
    heading = f"{times.shown(event['ts'], seconds=True)}  {str(event.get('sid'))[:8]:8}  {event.get('event')}"
    return printable(" ".join([heading, *details, *preview]))


@renders("pause", "resume")
def pause(result: Result) -> Iterator[str]:
    yield "Recording is paused." if result["paused"] else "Recording is on."


@renders("retry")
def retry(result: Result) -> Iterator[str]:
    yield f"Queued {counted(result['retried'], 'job')} again."


@renders("events", "feed")
def events(result: Result) -> Iterator[str]:
    yield from [event_line(event) for event in result["events"]] or ["No events."]


@renders("stop")
def stop(result: Result) -> Iterator[str]:
    yield f"Stopped worker {result['pid']}." if result["stopped"] else "No worker was running."
