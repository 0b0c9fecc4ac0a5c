"""A command's text, read from standard input where `-` stands in its place."""

import sys
from typing import Any

from stillroom.cli.commands import Command
from stillroom_events.errors import StillroomError

_MOST_BYTES_A_CHARACTER = 4


def filled(command: Command, arguments: dict[str, Any]) -> dict[str, Any]:
    return arguments | {
        argument["name"]: _read(argument["longest"])
        for argument in command["arguments"]
        if argument.get("piped") and arguments.get(argument["name"]) == "-"
    }


def _read(longest: int | None) -> str:
    """Return the input without its last line break. Endless input is not waited for."""
    most = longest * _MOST_BYTES_A_CHARACTER + len(b"\r\n") if longest else sys.maxsize
    try:
        data = sys.stdin.buffer.read(most + 1 if longest else -1) if sys.stdin else b""
        if len(data) > most:
            raise StillroomError(f"standard input holds more than {longest:,} characters")
        text = data.decode("utf-8")
    except UnicodeDecodeError:
        raise StillroomError("standard input is not UTF-8") from None
    except OSError as error:
        raise StillroomError(f"standard input: {error.strerror or error}") from None
    if not (text := text.removesuffix("\n").removesuffix("\r")):
        raise StillroomError("`-` reads standard input, which is empty")
    return text
