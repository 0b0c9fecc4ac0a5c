"""Writing the same dialogue in each built-in format."""

import json
from collections.abc import Callable
from contextlib import closing
from itertools import chain
from pathlib import Path

import chromadb

from evals.readers.dialogue import Sessions, Turn, in_runs
from evals.readers.miner import transactions
from evals.recall.corpus import write_transcript
from stillroom_events.home import Home
from stillroom_palace.model import passages
from stillroom_palace.palace import Palace
from stillroom_palace.transfer.exporting import export
from stillroom_palace.transfer.reading.projects import slug
from tests.palace import histories
from tests.palace.histories import lines, write

BASELINE = "claude-code"
_PROJECT = "/code/kiln"
# About 10 kB, as a source file or a page of documentation is.
_FILE_TURNS = 10


def _parts(text: str) -> list[dict[str, str]]:
    return [{"type": "text", "text": text}]


def claude_code(out: Path, sessions: Sessions) -> None:
    for name, turns in sessions.items():
        write_transcript(out, name, [(turn.at, turn.role, turn.text) for turn in turns])


def amplifier(out: Path, sessions: Sessions) -> None:
    for name, turns in sessions.items():
        write(out / name / "metadata.json", json.dumps({"working_dir": _PROJECT}))
        rows = (
            {"role": turn.role, "content": _parts(turn.text), "metadata": {"timestamp": turn.at.isoformat()}}
            for turn in turns
        )
        lines(out / name / "transcript.jsonl", *rows)


def codex(out: Path, sessions: Sessions) -> None:
    for name, turns in sessions.items():
        header = {"type": "session_meta", "payload": {"id": name, "cwd": _PROJECT}}
        rows = (
            histories.codex_message(turn.role, turn.text) | {"timestamp": turn.at.isoformat()}
            for turn in turns
        )
        lines(out / f"rollout-{name}.jsonl", header, *rows)


def _gemini_message(turn: Turn) -> dict[str, str]:
    speaker = "user" if turn.role == "user" else "gemini"
    return {"id": turn.id, "timestamp": turn.at.isoformat(), "type": speaker, "content": turn.text}


def gemini(out: Path, sessions: Sessions) -> None:
    """Without a `.project_root`, as old chats are: the reader has to look for the project in them."""
    for name, turns in sessions.items():
        chat = {"sessionId": name, "projectHash": "0", "startTime": turns[0].at.isoformat()}
        messages = list(map(_gemini_message, turns))
        write(out / f"chats/session-{name}.json", json.dumps(chat | {"messages": messages}, indent=2))


def gemini_lines(out: Path, sessions: Sessions) -> None:
    write(out / ".project_root", _PROJECT)
    for name, turns in sessions.items():
        header = {"sessionId": name, "projectHash": "0"}
        lines(out / f"chats/session-{name}.jsonl", header, *map(_gemini_message, turns))


def cursor(out: Path, sessions: Sessions) -> None:
    def written(turn: Turn) -> str:
        when = f"<timestamp>{turn.at:%A, %b %d, %Y, %I:%M %p} (UTC)</timestamp>"
        return f"{when}\n<user_query>\n{turn.text}\n</user_query>" if turn.role == "user" else turn.text

    for name, turns in sessions.items():
        rows = ({"role": turn.role, "message": {"content": _parts(written(turn))}} for turn in turns)
        lines(out / slug(_PROJECT) / "agent-transcripts" / name / f"{name}.jsonl", *rows)


def _opencode_message(turn: Turn) -> dict[str, object]:
    info = {"id": turn.id, "role": turn.role, "time": {"created": int(turn.at.timestamp() * 1000)}}
    return {"info": info, "parts": _parts(turn.text)}


def opencode(out: Path, sessions: Sessions) -> None:
    histories.opencode(
        out, _PROJECT, {name: map(_opencode_message, turns) for name, turns in sessions.items()}
    )


def opencode_export(out: Path, sessions: Sessions) -> None:
    for name, turns in sessions.items():
        histories.opencode_export(out / name, _PROJECT, list(map(_opencode_message, turns)))


def aider(out: Path, sessions: Sessions) -> None:
    chats = (
        f"\n# aider chat started at {turns[0].at:%Y-%m-%d %H:%M:%S}\n"
        + "".join(histories.typed(turn.text) if turn.role == "user" else f"\n{turn.text}\n" for turn in turns)
        for turns in sessions.values()
    )
    # Under its usual hidden name, the folder around it would be mined as a project too.
    write(out / "history.md", "".join(chats))


def project_files(out: Path, sessions: Sessions) -> None:
    (out / ".git").mkdir(parents=True)
    write(out / ".gitignore", "*.pyc\nbuild/\n")
    for number, turns in enumerate(in_runs(list(chain(*sessions.values())), _FILE_TURNS)):
        page = out / "docs" / f"part-{number // 20}" / f"page-{number}.md"
        write(page, "\n\n".join(turn.text for turn in turns))


def mempalace(out: Path, sessions: Sessions) -> None:
    """In real Chroma. MemPalace files each passage of a conversation as a drawer with particulars of its own."""
    drawers = [
        (f"drawer_{turn.id}_{part}", text, f"/chats/{name}.jsonl", turn.at.isoformat())
        for name, turns in sessions.items()
        for turn in turns
        for part, text in enumerate(passages.split(turn.text))
    ]
    shared = {"wing": "kiln", "room": "general", "ingest_mode": "convos", "added_by": "mempalace"}
    with chromadb.PersistentClient(out / "palace", chromadb.Settings(anonymized_telemetry=False)) as client:
        collection = client.create_collection("mempalace_drawers", embedding_function=None)
        for start in range(0, len(drawers), most := client.get_max_batch_size()):
            ids, texts, files, times = map(list, zip(*drawers[start : start + most], strict=True))
            particulars = [
                shared | {"source_file": file, "authored_at": at, "filed_at": at}
                for file, at in zip(files, times, strict=True)
            ]
            collection.add(ids, [[float(start + n)] for n in range(len(ids))], particulars, texts)


_WRITERS: dict[str, Callable[[Path, Sessions], None]] = {
    BASELINE: claude_code,
    "amplifier": amplifier,
    "codex": codex,
    "gemini.json": gemini,
    "gemini.jsonl": gemini_lines,
    "cursor": cursor,
    "opencode.db": opencode,
    "opencode.json": opencode_export,
    "aider": aider,
    "project-files": project_files,
    "mempalace": mempalace,
}
_EXPORTS = {"markdown-palace": "markdown", "jsonl-export": "jsonl"}
# Each is its source's name, and after a dot which of that source's forms it is.
FORMATS = [*_WRITERS, *_EXPORTS]


def write_all(out: Path, sessions: Sessions) -> None:
    """Write a folder for each format, named after it."""
    for name, writer in _WRITERS.items():
        writer(out / name, sessions)
    with closing(Palace(Home(out / "exported"))) as palace:
        for _ in transactions(palace, out / BASELINE):
            pass
        for name, format in _EXPORTS.items():
            export(palace, out / name, format)
