"""A host's JSON settings, edited without disturbing the rest of the file."""

import codecs
import json
import re
from pathlib import Path
from typing import Any, NoReturn

from stillroom.hosts import commented_json
from stillroom_events.errors import StillroomError
from stillroom_events.home import write_atomically

Settings = dict[str, Any]


class SettingsFile:
    """A settings file that is written back in the style it was found in, so that its diff stays small."""

    def __init__(self, path: Path, *, comments: bool = False) -> None:
        """`comments` allows them, and trailing commas. Most hosts would ignore such a file."""
        self.path = path
        try:
            self._raw = path.read_bytes()
        except FileNotFoundError:
            self._raw = b""
        except OSError as error:
            raise StillroomError(f"cannot read {path}: {error.strerror}") from error
        try:
            self._text = self._raw.decode("utf-8-sig")
            self._plain = commented_json.plain(self._text) if comments else self._text
            self.settings: Settings = json.loads(self._plain) if self._plain.strip() else {}
        except ValueError as error:
            self.refuse(f"is not valid JSON ({error})")
        if not isinstance(self.settings, dict):
            self.refuse("does not hold a JSON object")

    def save(self, settings: Settings) -> bool:
        """Write `settings` if they differ from the file's, and say whether they did."""
        if settings == self.settings:
            return False
        replace_file(self.path, self._encode(settings))
        return True

    def _encode(self, settings: Settings) -> bytes:
        found = re.search(r'^([ \t]+)"', self._text, re.MULTILINE)
        indent = found[1] if found else "  "
        if self._plain == self._text:
            text = json.dumps(settings, indent=indent, ensure_ascii=False)
            text += "\n" if not self._text or self._text.endswith("\n") else ""
        else:
            text = self._text.replace("\r\n", "\n")
            text = text if self._plain.strip() else text.rstrip() + "\n{}\n"
            text = commented_json.edited(text, settings, indent)
        if "\r\n" in self._text:
            text = text.replace("\n", "\r\n")
        mark = codecs.BOM_UTF8 if self._raw.startswith(codecs.BOM_UTF8) else b""
        # A lone surrogate can only have come from a JSON escape, and goes back as one.
        return mark + text.encode("utf-8", "backslashreplace")

    def refuse(self, problem: str) -> NoReturn:
        raise StillroomError(f"{self.path} {problem}; it was left untouched")


def replace_file(path: Path, content: bytes) -> None:
    """Swap the file in whole: a running host reloads its settings whenever they change."""
    # Dotfile managers link this file: replace the link's target, never the link.
    target = path.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(str(target), content, durable=True, like=target.stat() if target.exists() else None)
    except OSError as error:
        raise StillroomError(f"cannot write {path}: {error.strerror}") from error
