"""A host's JSON settings, edited without disturbing the rest of the file."""

import codecs
import json
import re
from pathlib import Path
from typing import Any, NoReturn

from stillroom_events.errors import StillroomError
from stillroom_events.home import write_atomically

Settings = dict[str, Any]


class SettingsFile:
    """A settings file that is written back in the style it was found in, so that its diff stays small."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._raw = path.read_bytes()
        except FileNotFoundError:
            self._raw = b""
        except OSError as error:
            raise StillroomError(f"cannot read {path}: {error.strerror}") from error
        try:
            self._text = self._raw.decode("utf-8-sig")
            self.settings: Settings = json.loads(self._text) if self._text.strip() else {}
        except ValueError as error:
            self.refuse(f"is not valid JSON ({error})")
        if not isinstance(self.settings, dict):
            self.refuse("does not hold a JSON object")

    def save(self, settings: Settings) -> bool:
        """Write `settings` if they differ from the file's, and say whether they did."""
        if settings == self.settings:
            return False
        try:
            # Dotfile managers link this file: replace the link's target, never the link.
            _replace(self.path.resolve(), self._encode(settings))
        except OSError as error:
            raise StillroomError(f"cannot write {self.path}: {error.strerror}") from error
        return True

    def _encode(self, settings: Settings) -> bytes:
        indent = re.search(r'^([ \t]+)"', self._text, re.MULTILINE)
        text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False)
        if not self._text or self._text.endswith("\n"):
            text += "\n"
        if "\r\n" in self._text:
            text = text.replace("\n", "\r\n")
        mark = codecs.BOM_UTF8 if self._raw.startswith(codecs.BOM_UTF8) else b""
        # A lone surrogate can only have come from a JSON escape, and goes back as one.
        return mark + text.encode("utf-8", "backslashreplace")

    def refuse(self, problem: str) -> NoReturn:
        raise StillroomError(f"{self.path} {problem}; it was left untouched")


def _replace(path: Path, content: bytes) -> None:
    """Swap the file in whole: a running host reloads its settings whenever they change."""
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(str(path), content, durable=True, like=path.stat() if path.exists() else None)
