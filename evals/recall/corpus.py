"""A set of questions with the transcripts that answer them."""

import json
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

TUNING, HELD_OUT = "tuning", "held out"


@dataclass(frozen=True)
class Question:
    id: str
    query: str
    kind: str
    split: str
    wing: str | None = None
    project: str | None = None
    asked_at: str | None = None
    evidence: tuple[str, ...] = ()
    sessions: tuple[str, ...] = ()

    @property
    def answerable(self) -> bool:
        return bool(self.evidence or self.sessions)


@dataclass(frozen=True)
class Corpus:
    name: str
    questions: list[Question]
    # Each folder of transcripts by its wing. Under None, every project gets its own wing.
    folders: Mapping[str | None, Path]
    settings: Mapping[str, str] = field(default_factory=dict)


def opaque_id(*parts: object) -> str:
    """The same in every run, and with no trace of a label such as `answer_`."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, repr(parts)))


def write_transcript(folder: Path, session: str, turns: Iterable[tuple[datetime, str, str]]) -> None:
    """Write (session's date, role, text) turns as Claude Code does, a second apart."""
    lines, parent = [], None
    for number, (started, role, text) in enumerate(turns):
        content = text if role == "user" else [{"type": "text", "text": text}]
        row = {
            "type": role,
            "uuid": opaque_id(session, number),
            "parentUuid": parent,
            "sessionId": session,
            "timestamp": (started + timedelta(seconds=number)).astimezone().isoformat(),
            "message": {"role": role, "content": content},
        }
        lines.append(json.dumps(row) + "\n")
        parent = row["uuid"]
    path, written = folder / f"{session}.jsonl", "".join(lines).encode()
    # An untouched file is not mined again.
    if not path.exists() or path.read_bytes() != written:
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(written)


def project_of(directory: str) -> str:
    """A worktree belongs to the project that holds it."""
    return directory.partition("/.claude/worktrees/")[0].partition("/.worktrees/")[0]


def files_by_project(folder: Path) -> dict[str, list[Path]]:
    projects: dict[str, list[Path]] = {}
    for path in sorted(folder.rglob("*.jsonl")):
        projects.setdefault(project_of(_first_directory(path)), []).append(path)
    return projects


def _first_directory(path: Path) -> str:
    with path.open("rb") as lines:
        for line in lines:
            try:
                row = json.loads(line)
            except ValueError:
                continue  # Real transcripts have torn lines.
            if isinstance(row, dict) and row.get("cwd"):
                return str(row["cwd"])
    return ""
