"""Add Stillroom's hooks to Claude Code's user settings, and take them out again."""

import codecs
import copy
import json
import os
import re
import shlex
import shutil
import tempfile
from pathlib import Path
from typing import Any, NoReturn

from stillroom.hosts import installed_command
from stillroom_events.errors import StillroomError

HOST = "claude-code"
HOOK_COMMAND = "stillroom-hook"

# Event: seconds before the host cancels the hook. Left unset, SessionEnd would get only 1.5.
EVENTS = {
    "SessionStart": 10,
    "UserPromptSubmit": 10,
    "PreToolUse": 10,
    "PostToolUse": 10,
    "PostToolUseFailure": 10,
    "SubagentStop": 10,
    "Stop": 10,
    "PreCompact": 10,
    "SessionEnd": 10,
}

Settings = dict[str, Any]


def install() -> dict[str, Any]:
    """Run this installation's hook on every event, in place of any earlier installation's."""
    file = SettingsFile(_settings_path())
    settings = copy.deepcopy(file.settings)
    command = _hook_command()
    wanted = {
        event: {"type": "command", "command": command, "timeout": seconds}
        for event, seconds in EVENTS.items()
    }
    hooks = settings.setdefault("hooks", {})
    for event in dict.fromkeys([*hooks, *wanted]):
        ours = [hook for group in _groups(hooks, event) for hook in group["hooks"] if _is_ours(hook)]
        if event not in wanted:
            _remove_ours(hooks, event)
        elif ours != [wanted[event]]:
            _remove_ours(hooks, event)
            hooks.setdefault(event, []).append({"hooks": [wanted[event]]})
    warnings = []
    if settings.get("disableAllHooks"):
        warnings.append(f"disableAllHooks is set in {file.path}: nothing is captured until you remove it")
    return _report(file, file.save(settings), warnings)


def uninstall() -> dict[str, Any]:
    """Remove the hooks of any Stillroom installation. The palace is left as it is."""
    file = SettingsFile(_settings_path())
    settings = copy.deepcopy(file.settings)
    if hooks := settings.get("hooks"):
        for event in list(hooks):
            _remove_ours(hooks, event)
        if not hooks:
            del settings["hooks"]
    return _report(file, file.save(settings), [])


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
            self._refuse(f"is not valid JSON ({error})")
        if not isinstance(self.settings, dict):
            self._refuse("does not hold a JSON object")
        hooks = self.settings.get("hooks", {})
        if not isinstance(hooks, dict):
            self._refuse('has a "hooks" that is not an object')
        for event in EVENTS:
            if not isinstance(hooks.get(event, []), list):
                self._refuse(f'has a "hooks.{event}" that is not a list')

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

    def _refuse(self, problem: str) -> NoReturn:
        raise StillroomError(f"{self.path} {problem}; it was left untouched")


def _settings_path() -> Path:
    folder = os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude"
    return Path(folder, "settings.json").expanduser().absolute()


def _hook_command() -> str:
    command = shlex.join([str(installed_command(HOOK_COMMAND)), HOST])
    if home := os.environ.get("STILLROOM_HOME"):
        # The host may be started from a shell or an editor that lacks the variable.
        return f"STILLROOM_HOME={shlex.quote(os.path.abspath(os.path.expanduser(home)))} {command}"
    return command


def _is_ours(hook: object) -> bool:
    """Whether `install` wrote this entry. A command of the user's that wraps ours is theirs."""
    command = hook.get("command") if isinstance(hook, dict) else None
    if not isinstance(command, str):
        return False
    try:
        words = shlex.split(command)
    except ValueError:
        return False
    if words and words[0].startswith("STILLROOM_HOME="):
        del words[0]
    return words[1:] == [HOST] and os.path.basename(words[0]) == HOOK_COMMAND


def _groups(hooks: Settings, event: str) -> list[Settings]:
    """The event's matcher groups. Entries of any other shape cannot be ours, and are left alone."""
    entries = hooks.get(event)
    if not isinstance(entries, list):
        return []
    return [entry for entry in entries if isinstance(entry, dict) and isinstance(entry.get("hooks"), list)]


def _remove_ours(hooks: Settings, event: str) -> None:
    """Take out our entries, and any group or event that held nothing else."""
    for group in _groups(hooks, event):
        theirs = [hook for hook in group["hooks"] if not _is_ours(hook)]
        if theirs or not group["hooks"]:
            group["hooks"] = theirs
            continue
        hooks[event].remove(group)
        if not hooks[event]:
            del hooks[event]


def _replace(path: Path, content: bytes) -> None:
    """Swap the file in whole: a running host reloads its settings whenever they change."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(descriptor)
        if path.exists():
            shutil.copymode(path, draft)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _report(file: SettingsFile, changed: bool, warnings: list[str]) -> dict[str, Any]:
    return {"host": HOST, "settings_file": str(file.path), "changed": changed, "warnings": warnings}
