"""Setting up."""

from collections.abc import Iterator

from stillroom.render.text import Result


def demo(result: Result) -> Iterator[str]:
    from stillroom.local import demo

    yield demo.render(result)


def install(result: Result) -> Iterator[str]:
    verb = "Installed" if result["changed"] else "Already installed"
    effect = (
        f"To switch it on, run:\n  {result['run']}"
        if result["run"]
        else "New sessions are captured and briefed."
    )
    yield f"{verb} in {result['settings_file']}. {effect}"


def uninstall(result: Result) -> Iterator[str]:
    yield f"{'Removed from' if result['changed'] else 'Not installed in'} {result['settings_file']}."
    if result["stopped"]:
        yield "The worker has stopped. Your memory stays, with any jobs that were waiting."
    if result["run"]:
        yield f"To switch it off at once, run:\n  {result['run']}"
