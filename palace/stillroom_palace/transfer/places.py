"""Where each agent usually keeps its history."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from stillroom_palace.transfer.agents.aider import HISTORY


@dataclass(frozen=True)
class Place:
    source: str
    folder: Path
    pattern: str

    def files(self) -> list[Path]:
        return sorted(path.resolve() for path in self.folder.glob(self.pattern))


def usual(projects: Iterable[str]) -> Iterator[Place]:
    """Aider has no folder of its own, so its file is looked for in the given projects."""
    codex, data = _folder("CODEX_HOME", ".codex"), _folder("XDG_DATA_HOME", ".local/share")
    yield Place("claude-code", _folder("CLAUDE_CONFIG_DIR", ".claude") / "projects", "**/*.jsonl")
    yield Place(
        "amplifier", _folder("AMPLIFIER_HOME", ".amplifier") / "projects", "*/sessions/*/transcript.jsonl"
    )
    yield Place("codex", codex / "sessions", "**/rollout-*.jsonl*")
    yield Place("codex", codex / "archived_sessions", "**/rollout-*.jsonl*")
    # The second is used inside its macOS sandbox.
    for chats in (".gemini/tmp", ".cache/.gemini/tmp"):
        yield Place("gemini", _folder("GEMINI_CLI_HOME", "") / chats, "*/chats/**/*.json*")
    yield Place("copilot", _folder("COPILOT_HOME", ".copilot") / "session-state", "*/events.jsonl")
    yield Place("cursor", Path.home() / ".cursor" / "projects", "*/agent-transcripts/**/*.jsonl")
    yield Place("opencode", data / "opencode", "opencode*.db")
    for project in sorted({str(Path.home()), *filter(os.path.isabs, projects)}):
        yield Place("aider", Path(project), HISTORY)


def _folder(variable: str, below_home: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / below_home).expanduser()
