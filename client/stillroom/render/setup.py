"""Setting up."""

import textwrap
from collections.abc import Iterator

from stillroom.render.text import Result, renders


@renders("demo")
def demo(result: Result) -> Iterator[str]:
    parts = [
        "Session one. The dialogue is scripted; the hooks that capture it are real.",
        _turns(result["first_session"]),
        "Session two makes the same mistake.",
        _turns(result["second_session"]),
        "Session three starts with an empty context. The SessionStart hook tells the agent:",
        textwrap.indent(result["briefing"].strip(), "  | ", lambda _: True),
        _turns(result["third_session"]),
        f"Queue: {result['queue_backend']}. The demo's palace has been removed.\n"
        "For your own sessions, run: stillroom install claude-code",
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
    verb = "Installed" if result["changed"] else "Already installed"
    effect = (
        f"To switch it on, run:\n  {result['run']}"
        if result["run"]
        else result["step"] or "New sessions are captured and briefed."
    )
    yield f"{verb} in {result['settings_file']}. {effect}"


@renders("uninstall")
def uninstall(result: Result) -> Iterator[str]:
    yield f"{'Removed from' if result['changed'] else 'Not installed in'} {result['settings_file']}."
    if result["stopped"]:
        yield "The worker has stopped. Your memory stays, with any jobs that were waiting."
    if result["run"]:
        yield f"To switch it off at once, run:\n  {result['run']}"
