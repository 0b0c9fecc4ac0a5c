"""Readers for the formats that can be mined."""

from collections.abc import Iterable
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

from stillroom_events.settings import Settings
from stillroom_palace.transfer.agents.aider import Aider
from stillroom_palace.transfer.agents.amplifier import Amplifier
from stillroom_palace.transfer.agents.claude_code import ClaudeCode
from stillroom_palace.transfer.agents.claude_code_notes import ClaudeCodeNotes
from stillroom_palace.transfer.agents.codex import Codex
from stillroom_palace.transfer.agents.copilot import Copilot
from stillroom_palace.transfer.agents.cursor import CursorAgent
from stillroom_palace.transfer.agents.gemini import Gemini
from stillroom_palace.transfer.agents.opencode import OpenCode
from stillroom_palace.transfer.files.source import ProjectFiles
from stillroom_palace.transfer.jsonl.source import JsonlExport
from stillroom_palace.transfer.markdown.source import MarkdownPalace
from stillroom_palace.transfer.mempalace.source import MemPalace
from stillroom_palace.transfer.reading.base import Source
from stillroom_palace.transfer.third_party import checked

PLUGIN_GROUP = "stillroom.sources"

# The first source that recognises a path reads it.
_FORMATS: list[type[Source]] = [
    ClaudeCodeNotes,
    JsonlExport,
    MarkdownPalace,
    ClaudeCode,
    MemPalace,
    Codex,
    Copilot,
    Gemini,
    CursorAgent,
    Amplifier,
    OpenCode,
    Aider,
]


def _in_order(formats: Iterable[type[Source]], settings: Settings | None = None) -> dict[str, Source]:
    """Project files take almost anything, so they are asked last."""
    files = ProjectFiles(settings)
    files.others = [source(settings) for source in formats]
    return {source.name: source for source in (*files.others, files)}


# The built-in sources, with default settings.
SOURCES = _in_order(_FORMATS)


def available(settings: Settings) -> tuple[dict[str, Source], list[str]]:
    """Return every source in the order of detection, and a warning for each broken plugin."""
    plugins, warnings = _plugins()
    return _in_order([*_FORMATS, *plugins], settings), list(warnings)


def detect(path: Path, among: Iterable[Source] = SOURCES.values()) -> Source | None:
    return next((source for source in among if source.recognises(path)), None)


@cache
def _plugins() -> tuple[list[type[Source]], list[str]]:
    plugins: dict[str, type[Source]] = {}
    warnings = []
    for entry in sorted(entry_points(group=PLUGIN_GROUP), key=lambda entry: entry.name):
        try:
            source = entry.load()
            if not (isinstance(source, type) and issubclass(source, Source)):
                raise TypeError("it is not a subclass of Source")
            if (name := source(Settings.model_validate({})).name) in SOURCES or name in plugins:
                raise ValueError(f"the name {name} is taken")
            plugins[name] = checked(source)
        except (Exception, SystemExit) as error:  # noqa: BLE001 - a third party's code
            warnings.append(f"the source plugin {entry.name} was left out: {error}")
    return list(plugins.values()), warnings
