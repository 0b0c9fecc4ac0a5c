"""Readers for the formats that can be mined."""

from pathlib import Path

from stillroom_palace.sources.base import Source
from stillroom_palace.sources.claude_code import ClaudeCode

SOURCES: dict[str, Source] = {source.name: source for source in (ClaudeCode(),)}


def detect(path: Path) -> Source | None:
    return next((source for source in SOURCES.values() if source.recognises(path)), None)
