"""Setting up."""

import textwrap
from collections.abc import Iterator

from stillroom.render.lessons import lessons
from stillroom.render.text import Result, counted, renders
from stillroom.render.upkeep import timeline


@renders("demo")
def demo(result: Result) -> Iterator[str]:
    parts = [
        "Session one. The dialogue is scripted; the hooks that record it are real.",
        _turns(result["first_session"]),
        "Session two makes the same mistake.",
        _turns(result["second_session"]),
        "Session three starts with an empty context. The SessionStart hook tells the agent:",
        textwrap.indent(result["briefing"].strip(), "  | ", lambda _: True),
        _turns(result["third_session"]),
        f"Queue: {result['queue_backend']}. The demo's palace has been removed.\n"
        "For your own sessions, run: stillroom install",
    ]
    yield "\n\n".join(parts)


def _turns(turns: list[dict[str, str]]) -> str:
    return "\n".join(
        textwrap.fill(
            line, 100, initial_indent=f"  {'' if n else turn['role']:<11}", subsequent_indent=" " * 13
        )
        for turn in turns
        for n, line in enumerate(filter(None, turn["text"].splitlines()))
    )


@renders("install")
def install(result: Result) -> Iterator[str]:
    if not result["host"]:
        yield from _installed(result) if result["done"] else _plan(result["hosts"])
        return
    verb = "Installed" if result["changed"] else "Already installed"
    effect = (
        f"To switch it on, run:\n  {result['run']}"
        if result["run"]
        else result["step"] or "New sessions are recorded and briefed."
    )
    yield f"{verb} in {result['settings_file']}. {effect}"


def _plan(hosts: list[Result]) -> Iterator[str]:
    yield "Stillroom will add its hooks and MCP server to these agents, and keep your own settings:"
    for host in hosts:
        yield f"\n  {host['title']}, with {counted(host['sessions'], 'past session')}"
        if host["error"]:
            yield f"    cannot be connected: {host['error']}"
        elif host["plugin"]:
            yield "    needs no change: it has the plugin"
        yield from (f"    {file}" for file in host["files"])
    yield "\nThen it will import their history, and any of Amplifier and Aider. All of it stays on this machine."
    yield "`stillroom uninstall` disconnects them again."


def _installed(result: Result) -> Iterator[str]:
    for host in result["hosts"]:
        yield _outcome(host, "connected" if host["changed"] else "already connected")
    if mined := result["mined"]:
        yield f"Imported {counted(mined['stored'], 'new record')} from {counted(mined['files'], 'history file')}."
        yield from (f"Failed: {failed['path']}: {failed['reason']}" for failed in mined["failed_files"])
    if (past := result["past"]) and past["lessons"]:
        yield f"\nThis keeps coming back in {past['wing']}, and new sessions there will know:\n"
        yield from lessons({**past, "markdown": None})
    elif past and past["recent"]:
        yield "\nYour latest work:\n"
        yield from timeline({"items": past["recent"], "more": False})
    if past:
        yield '\nAsk your memory with: stillroom search "..."'
    if steps := [f"  {host['title']}: {host['step']}" for host in result["hosts"] if host["step"]]:
        yield from ("\nLeft for you to do:", *steps)


def _outcome(host: Result, success: str) -> str:
    return f"{host['title']}: " + (f"FAILED: {host['error']}" if host["error"] else f"{success}.")


@renders("uninstall")
def uninstall(result: Result) -> Iterator[str]:
    if result["host"]:
        yield f"{'Removed from' if result['changed'] else 'Not installed in'} {result['settings_file']}."
    elif not result["hosts"]:
        yield "Not installed in any host."
    for host in result["hosts"]:
        yield _outcome(host, "its plugin is left for you to remove" if host["plugin"] else "removed")
        yield from [f"  {host['step']}"] if host["step"] else []
    if result["stopped"]:
        yield "The worker has stopped. Your memory stays, with any jobs that were waiting."
    if result["run"]:
        yield f"To switch it off at once, run:\n  {result['run']}"
