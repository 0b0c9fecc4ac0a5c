"""Setting up."""

from collections.abc import Iterator

from stillroom.cli.render.text import Result


def demo(result: Result) -> Iterator[str]:
    from stillroom import demo

    yield demo.render(result)


def install(result: Result) -> Iterator[str]:
    verb = "Installed" if result["changed"] else "Already installed"
    yield f"{verb} in {result['settings_file']}. New sessions are captured and briefed."


def uninstall(result: Result) -> Iterator[str]:
    yield f"{'Removed from' if result['changed'] else 'Not installed in'} {result['settings_file']}."
