"""Where each agent usually keeps its history."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from stillroom_palace.transfer.agents.aider import HISTORY


@dataclass(frozen=True)
class Place:
    source: str
    folder: Path
    pattern: str
    # The names of histories. Anything else that the pattern finds may be another program's.
    names: str = r".*\.(?:jsonl?|zst|db|vscdb|md)"

    def holds_history(self, path: Path) -> bool:
        return re.fullmatch(self.names, path.name) is not None

    def barred(self) -> Iterator[OSError]:
        """Yield the error of each folder on the way that cannot be listed, which `files` takes for empty."""
        parts = self.pattern.split("/")
        # A project that is closed to us need not hold a history at all.
        for depth in range(0 if self.pattern == HISTORY else len(parts)):
            for folder in self.folder.glob("/".join(parts[:depth])) if depth else [self.folder]:
                try:
                    os.scandir(folder).close()
                except (FileNotFoundError, NotADirectoryError):
                    continue
                except OSError as error:
                    yield error

    def files(self) -> list[Path]:
        return sorted(path.resolve() for path in self.folder.glob(self.pattern))


def usual(projects: Iterable[str]) -> Iterator[Place]:
    """Aider has no folder of its own, so its file is looked for in the given projects."""
    codex, data = _folder("CODEX_HOME", ".codex"), _folder("XDG_DATA_HOME", ".local/share")
    claude = _folder("CLAUDE_CONFIG_DIR", ".claude") / "projects"
    yield Place("claude-code", claude, "**/*.jsonl", r"(?:[\da-f-]{36}|agent-.+)\.jsonl")
    yield Place("claude-code-memory", claude, "*/memory")
    yield Place(
        "amplifier", _folder("AMPLIFIER_HOME", ".amplifier") / "projects", "*/sessions/*/transcript.jsonl"
    )
    yield Place("codex", codex / "sessions", "**/rollout-*.jsonl*")
    yield Place("codex", codex / "archived_sessions", "**/rollout-*.jsonl*")
    # The second is used inside its macOS sandbox.
    for chats in (".gemini/tmp", ".cache/.gemini/tmp"):
        yield Place("gemini", _folder("GEMINI_CLI_HOME", "") / chats, "*/chats/**/*.json*")
    yield Place("copilot", _folder("COPILOT_HOME", ".copilot") / "session-state", "*/events.jsonl")
    # The fullest record of a chat comes first.
    yield Place("cursor", Path.home() / ".cursor" / "chats", "**/store.db")
    for settings in (_folder("XDG_CONFIG_HOME", ".config"), Path.home() / "Library" / "Application Support"):
        yield Place("cursor", settings / "Cursor" / "User" / "globalStorage", "state.vscdb")
    yield Place("cursor", Path.home() / ".cursor" / "projects", "*/agent-transcripts/**/*.jsonl")
    yield Place("opencode", data / "opencode", "opencode*.db")
    for project in sorted({str(Path.home()), *filter(os.path.isabs, projects)}):
        yield Place("aider", Path(project), HISTORY)


def _folder(variable: str, below_home: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / below_home).expanduser()
